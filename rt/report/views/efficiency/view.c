/* The verdict on a run, and the table of what its cores were lost to. */
#include "rt/report/view.h"

#include "rt/report/efficiency.h"
#include "rt/report/grid.h"
#include "rt/report/over_time.h"
#include "rt/report/views/efficiency/explain.h"
#include "rt/report/views/efficiency/phases.h"

/* What the verdict must add, as no line of the program's is to blame. */
static void put_remark(const struct pp_report *report, struct pp_text *out) {
  enum { PARTS = 10 };
  static const struct {
    uint8_t cause;
    char words[60];
  } remarks[] = {{PP_LOST_no_cpu, "to waiting for a CPU: the machine is busy, or too small"},
                 {PP_LOST_idle, "by while it slept, had no input or was stopped"},
                 {PP_LOST_unseen, "to code built without the flag, which it cannot see"},
                 {PP_LOST_unexplained, "to waits that profpass cannot explain"}};
  int64_t available_ns = report->efficiency.available_ns;
  for (unsigned i = 0; i < sizeof remarks / sizeof *remarks; i++) {
    int64_t ns = pp_lost_to(report, remarks[i].cause);
    if (ns >= available_ns / PARTS)
      pp_print(out, " %s went %s.", pp_percent(ns, available_ns), remarks[i].words);
  }
}

static void header(struct pp_report *report) {
  const struct pp_efficiency *efficiency = &report->efficiency;
  if (!pp_has_verdict(report))
    return;
  int64_t unknown_ns = pp_lost_to(report, PP_LOST_unseen);
  pp_add(&unknown_ns, pp_lost_to(report, PP_LOST_unexplained));
  int64_t demand_ns = pp_demand_ns(report);
  bool is_well = !report->finding_count && efficiency->useful_ns >= demand_ns / 5 * 4;
  bool wishes = pp_has_finding(report, "too-few-cores") && report->run.ranks > 1;
  struct pp_text text = {0};
  put_remark(report, &text);
  if (is_well)
    pp_print(&text, " Nothing %s holds it back.", text.bytes.size ? "else" : "here");
  else if (!report->finding_count && unknown_ns < demand_ns / 10)
    pp_print(&text, " No one cause stands out.");
  pp_print_line(report, "It kept ~%s of %s %s cores%s at useful work (%s).%s",
                pp_decimal((double)efficiency->useful_ns / (double)report->run.wall_ns, 1),
                wishes ? "the" : "its", pp_count(efficiency->cores),
                wishes ? " that it asked for" : "",
                pp_percent(efficiency->useful_ns, efficiency->available_ns), pp_text_string(&text));
  if (is_well && efficiency->useful_ns >= efficiency->available_ns / 2)
    pp_print_line(report,
                  "Busy cores can still wait for memory: compare with a run on one %s, by "
                  "profpass diff.",
                  report->run.ranks > 1 ? "rank" : "thread");
  report->marked_sample = true;
  report->out.failed |= text.failed;
  pp_vector_free(&text.bytes);
  const double well = 0.9;
  struct pp_openmp_factors factors;
  if (pp_openmp_factors(report, &factors) && (!report->brief || factors.product < well))
    pp_print_line(
        report, "OpenMP efficiency %s%% = serial %s%% x load balance %s%% x scheduling %s%%",
        pp_decimal(100 * factors.product, 0), pp_decimal(100 * factors.serial, 0),
        pp_decimal(100 * factors.load_balance, 0), pp_decimal(100 * factors.scheduling, 0));
}

static void show_losses(struct pp_report *report) {
  enum { BRIEF_ROWS = 4, BRIEF_PARTS = 40, PARTS = 200 };
  const struct pp_efficiency *efficiency = &report->efficiency;
  const struct pp_lost *losses = efficiency->losses.data;
  size_t all = efficiency->losses.size / sizeof *losses;
  size_t count = 0;
  int64_t least_ns = efficiency->available_ns / (report->brief ? BRIEF_PARTS : PARTS);
  while (count < all && (report->options.level > 1 || losses[count].ns >= least_ns))
    count++;
  if (!pp_has_verdict(report) || !count)
    return;
  size_t shown = !report->brief       ? pp_rows_to_show(report, count)
                 : count < BRIEF_ROWS ? count
                                      : BRIEF_ROWS;
  int64_t rest_ns = efficiency->available_ns - efficiency->useful_ns;
  struct pp_grid grid;
  pp_grid_begin(&grid, report, "<lost to|share|<caused by|[at");
  for (size_t i = 0; i < shown; i++) {
    struct pp_text *name = pp_fresh_scratch(report);
    struct pp_word share = pp_spell_percent(losses[i].ns, efficiency->available_ns);
    pp_put_loss_name(report, name, &losses[i]);
    pp_cell_text(&grid, pp_cause_words(losses[i].cause));
    pp_cell(&grid, "%s%s", *share.text == '<' ? "" : "~", share.text);
    pp_cell_text(&grid, pp_text_string(name));
    if (pp_has(losses[i].place.file) && losses[i].place.line > 0)
      pp_cell_place(&grid, losses[i].place);
    else
      pp_cell_text(&grid, "");
    pp_add(&rest_ns, -losses[i].ns);
  }
  if (shown < all && rest_ns >= efficiency->available_ns / PARTS) {
    pp_cell(&grid, "%zu smaller cause%s", all - shown, pp_plural((int64_t)(all - shown)));
    pp_cell(&grid, "~%s", pp_percent(rest_ns, efficiency->available_ns));
    pp_cell_text(&grid, "");
    pp_cell_text(&grid, "");
  }
  pp_grid_end(&grid);
}

static void section(struct pp_report *report) {
  show_losses(report);
  if (!report->brief)
    pp_show_phases(report);
}

static void json(struct pp_report *report, struct pp_json *json) {
  const struct pp_efficiency *efficiency = &report->efficiency;
  if (!efficiency->sampled)
    return;
  pp_json_open(json, "efficiency", '{');
  pp_json_integer(json, "cores", efficiency->cores);
  pp_json_integer(json, "available_ns", efficiency->available_ns);
  pp_json_integer(json, "useful_ns", efficiency->useful_ns);
  pp_json_bool(json, "estimated", true);
  struct pp_openmp_factors factors;
  if (pp_openmp_factors(report, &factors)) {
    pp_json_open(json, "openmp", '{');
    pp_json_decimal(json, "parallel_efficiency", factors.product, 4);
    pp_json_decimal(json, "serial_efficiency", factors.serial, 4);
    pp_json_decimal(json, "load_balance", factors.load_balance, 4);
    pp_json_decimal(json, "scheduling_efficiency", factors.scheduling, 4);
    pp_json_close(json, '}');
  }
  pp_json_open(json, "lost", '[');
  PP_EACH_LOSS (report, loss)
    pp_json_loss(report, json, NULL, loss);
  pp_json_close(json, ']');
  pp_json_over_time(report, json);
  pp_json_close(json, '}');
}

const struct pp_view pp_efficiency_view = {.normalise = pp_fold_intervals,
                                           .explain = pp_explain_threads,
                                           .header = header,
                                           .section = section,
                                           .json = json};
