/* Shows work, span, the speedup to expect and the sites that limit it. */
#include "rt/profile/meaning.h"
#include "rt/report/efficiency.h"
#include "rt/report/places.h"
#include "rt/report/views/workspan/view.h"

/* Three figures: 1.73, 10.8, 190. */
static struct pp_word spell_ratio(int64_t hundredths) {
  if (!pp_has(hundredths))
    return (struct pp_word){""};
  return pp_spell_decimal((double)hundredths / 100, hundredths < 1000 ? 2 : hundredths < 10000);
}
#define ratio(hundredths) (spell_ratio(hundredths).text)

/* Where more workers could raise it, parallelism is no upper bound. */
static const char *qualifier(const struct pp_workspan_facts *facts) {
  return (facts->upper_bound || facts->uneven) && !facts->limit ? "at most "
         : facts->lacks_turns                                   ? "~"
                                                                : "";
}

#define span_of(report, of, facts)                                                                 \
  pp_time_about((of)->span, pp_estimated(report, (facts)->lacks_turns))

static void show_figures(struct pp_report *report, const char *title, const struct pp_workspan *of,
                         const struct pp_workspan_facts *facts) {
  pp_print_line(report, "%swork %s | span %s | parallelism %s%s, burdened %s", title,
                pp_time(of->work), span_of(report, of, facts), qualifier(facts),
                ratio(pp_hundredths(of->work, of->span)),
                ratio(pp_hundredths(of->work, of->burdened_span)));
}

/* After `lead`, "at most 2.00 / 4.00 / 4.00 x on 2 / 8 / 64 cores", or those of them that hold. */
static void show_speedups(struct pp_report *report, const struct pp_workspan_facts *facts,
                          const char *lead) {
  static const int64_t usual[] = {2, 8, 64};
  struct pp_text bounds = {0}, cores = {0};
  for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
    int64_t most = pp_most_speedup(facts, &facts->whole, usual[i]);
    if (!pp_has(most))
      break;
    pp_print(&bounds, "%s%s", i ? " / " : "", ratio(most));
    pp_print(&cores, "%s%ld", i ? " / " : "", usual[i]);
  }
  if (*pp_text_string(&bounds))
    pp_print_line(report, "%s: at most %s x on %s cores", lead, pp_text_string(&bounds),
                  pp_text_string(&cores));
  report->out.failed |= bounds.failed || cores.failed;
  pp_vector_free(&bounds.bytes);
  pp_vector_free(&cores.bytes);
}

/* One line, or none where no bound holds. */
static void show_headline(struct pp_report *report, const struct pp_workspan_facts *facts) {
  if (pp_has_contention(report))
    return;
  const struct pp_workspan *whole = &facts->whole;
  struct pp_text lead = {0};
  pp_print(&lead, "work %s | span %s | parallelism %s%s", pp_time(whole->work),
           span_of(report, whole, facts), facts->lacks_turns ? "~" : "",
           ratio(pp_hundredths(whole->work, whole->span)));
  show_speedups(report, facts, pp_text_string(&lead));
  report->out.failed |= lead.failed;
  pp_vector_free(&lead.bytes);
}

/* Behind a wrapper, its chief caller. */
static struct pp_place users_place(struct pp_report *report, int64_t site) {
  size_t count = 0;
  const struct pp_caller *caller = pp_callers_of(report, site, &count);
  return caller && count && caller->wrapped && caller->place.line > 0 ? caller->place
                                                                      : pp_site_place(report, site);
}

static void show_unfollowed(struct pp_report *report, const struct pp_unfollowed_row *row,
                            const char *lead) {
  bool placed = pp_has(row->site);
  pp_print_line(report, "%s the span does not follow %.*s%s.", lead, 60,
                placed ? pp_site_name(report, row->site) : pp_string(report, row->what),
                placed ? pp_where(report, users_place(report, row->site)) : "");
}

static void show_limit(struct pp_report *report, const struct pp_workspan_facts *facts) {
  int64_t bounded = facts->workers;
  pp_raise(&bounded, pp_has(pp_most_speedup(facts, &facts->whole, 2)) ? 2 : 1);
  switch (facts->limit) {
  case PP_LIMIT_NONE:
    if (facts->unfollowed)
      show_unfollowed(report, facts->unfollowed, "Parallelism is an upper bound:");
    break;
  case PP_LIMIT_workers:
    pp_print_line(report,
                  "No bound beyond %s core%s: the span is a thread's own work, which more threads "
                  "might share.",
                  pp_count(bounded), pp_plural(bounded));
    break;
  case PP_LIMIT_queues:
    show_unfollowed(report, facts->unfollowed, "No bound on the speedup:");
    break;
  case PP_LIMIT_unseen_threads:
    pp_print_line(report,
                  "No bound on the speedup: the work leaves out %s on threads that a library "
                  "started.",
                  pp_time(facts->totals.unseen_ns));
    break;
  case PP_LIMIT_processes:
    pp_print_line(report, "No bound on the speedup: the span does not follow what passes between "
                          "processes.");
    break;
  }
}

static void show_caveats(struct pp_report *report, const struct pp_workspan_facts *facts) {
  const struct pp_workspan_totals_row *totals = &facts->totals;
  show_limit(report, facts);
  if (facts->uneven)
    pp_print_line(report,
                  "Uneven static loops left threads idle for %s, and may hold one long iteration.",
                  pp_time(totals->uneven_ns));
  if (totals->blocked_ns > facts->whole.work / 10)
    pp_print_line(report, "The work includes %s of being blocked, as in I/O.",
                  pp_time(totals->blocked_ns));
  if (totals->off_cpu_ns > facts->whole.work / 10)
    pp_print_line(report, "The work leaves out %s in which threads waited or had no CPU.",
                  pp_time(totals->off_cpu_ns));
}

void pp_workspan_header(struct pp_report *report) {
  const struct pp_workspan_facts *facts = pp_workspan_facts(report);
  if (!facts)
    return;
  const struct pp_workspan_totals_row *totals = &facts->totals;
  bool detailed = report->options.level > 1;
  if (totals->openmp_unseen > 0) {
    pp_print_line(report,
                  "No work or span: OpenMP sent profpass no events. Another OMPT tool has them, "
                  "or OMP_TOOL is disabled, or OpenMP started first.");
    return;
  }
  if (facts->timed && report->brief)
    return show_headline(report, facts);
  if (facts->timed) {
    show_figures(report, "", &facts->whole, facts);
    if (facts->parallel.span && (detailed || facts->parallel.span < facts->whole.span / 10 * 9))
      show_figures(report, "parallel parts alone: ", &facts->parallel, facts);
    if (!detailed)
      show_speedups(report, facts, "speedup");
  }
  int64_t strands = pp_strands(totals);
  if (detailed || (!facts->timed && !pp_is_window(report)))
    pp_print_line(
        report, "spawns %s | syncs %s | regions %s | barriers %s | frames %s | strands %s%s%s%s%s",
        pp_count(pp_or_zero(totals->spawns)), pp_count(pp_or_zero(totals->syncs)),
        pp_count(pp_or_zero(totals->regions)), pp_count(pp_or_zero(totals->barriers)),
        pp_count(pp_or_zero(totals->frames)), pp_count(strands), facts->timed ? ", mean " : "",
        pp_time(facts->timed && strands > 0 ? totals->work_ns / strands : PP_ABSENT),
        pp_has(totals->atomics) ? " | atomics " : "", pp_count(totals->atomics));
  if (facts->timed)
    show_caveats(report, facts);
}

/* Threads go by the functions in which they began, where the observer saw those. */
static void cell_of_name(const struct pp_report *report, struct pp_grid *grid, int64_t site,
                         bool serial) {
  int64_t function = PP_ABSENT;
  bool others = false;
  PP_EACH_ROW (report->profile, spawned_threads, row) {
    const struct pp_thread_entries_row *entry =
        row->site == site
            ? PP_FIND(report->profile, thread_entries, row->rank, row->pid, row->thread)
            : NULL;
    others |= entry && pp_has(function) && entry->function != function;
    function = entry && !pp_has(function) ? entry->function : function;
  }
  if (pp_has(function))
    pp_cell(grid, "%s%s%s", serial ? "main, up to starting " : "", pp_string(report, function),
            others ? " and others" : "");
  else
    pp_cell(grid, "%s%s", serial ? "main, up to " : "", pp_site_name(report, site));
}

static void show_part(struct pp_report *report, struct pp_grid *grid,
                      const struct pp_workspan_facts *facts, const struct pp_ranked *ranked) {
  const struct pp_workspan_parts_row *row = PP_AT(report->profile, workspan_parts, ranked->row);
  bool serial = pp_part_is_serial(report, row);
  if (pp_has(row->site)) {
    cell_of_name(report, grid, row->site, serial);
    pp_cell_site_place(grid, row->site);
  } else {
    pp_cell_text(grid, pp_part_is(report, row, "after") ? "main, after the last sync"
                       : serial                         ? "main, up to unknown code"
                                                        : "code without probes");
    pp_cell_text(grid, "");
  }
  pp_cell_count(grid, row->tasks);
  pp_cell_time(grid, row->work_ns, false);
  pp_cell_time(grid, pp_median_size(facts, row), false);
  pp_cell_time(grid, row->max_ns, false);
  pp_cell_percent(grid, pp_or_zero(row->critical_ns), facts->totals.path_ns);
  pp_cell_text(grid, ratio(ranked->cost));
  /* This table does not say how long the call itself took. */
  if (!serial && pp_site_kind(report->profile, row->site) == PROFPASS_KIND_SPAWN &&
      PP_AT(report->profile, sites, row->site)->total_ns < report->run.thread_ns / 100)
    pp_claim(report, row->site);
}

/* On one screen, a part is worth a line if it holds 1% of the work or of the critical path. */
static bool is_worth_a_line(const struct pp_report *report, const struct pp_workspan_facts *facts,
                            size_t rank) {
  const struct pp_workspan_parts_row *row =
      PP_AT(report->profile, workspan_parts, facts->parts.at[rank].row);
  return report->options.level > 1 || row->work_ns > facts->whole.work / 100 ||
         row->critical_ns > facts->totals.path_ns / 100;
}

static void show_parts(struct pp_report *report, const struct pp_workspan_facts *facts) {
  size_t count = 0;
  for (size_t i = 0; i < facts->parts.count; i++)
    count += is_worth_a_line(report, facts, i);
  size_t shown = pp_rows_to_show(report, count);
  struct pp_text *headings = pp_fresh_scratch(report);
  pp_print(headings, "<work of|[at|tasks|work|?median|?max|on the span|if %ldx faster*",
           facts->faster);
  struct pp_grid grid;
  pp_grid_begin(&grid, report, pp_text_string(headings));
  for (size_t i = 0, left = shown; left; i++) {
    if (!is_worth_a_line(report, facts, i))
      continue;
    show_part(report, &grid, facts, &facts->parts.at[i]);
    left--;
  }
  pp_grid_end(&grid);
  pp_more_rows(report, count - shown, PP_ABSENT);
  if (shown)
    pp_print_line(report, "* the most parallelism that the program could then have");
}

static void show_predictions(struct pp_report *report, const struct pp_workspan_facts *facts) {
  if (!pp_has(pp_most_speedup(facts, &facts->whole, 2)))
    return;
  struct pp_grid grid;
  pp_gap(report);
  pp_grid_begin(&grid, report, "cores|speedup at most|at least, by trials|parallel parts at most");
  for (int64_t cores = 2; cores <= PP_MOST_CORES; cores *= 2) {
    int64_t most = pp_most_speedup(facts, &facts->whole, cores);
    if (!pp_has(most))
      break;
    pp_cell_count(&grid, cores);
    pp_cell_text(&grid, ratio(most));
    pp_cell_text(&grid, ratio(pp_least_speedup(report, cores)));
    pp_cell_text(&grid, ratio(pp_most_speedup(facts, &facts->parallel, cores)));
  }
  pp_grid_end(&grid);
}

static void show_intervals(struct pp_report *report) {
  size_t count = PP_COUNT(report->profile, workspan_intervals);
  size_t shown = pp_rows_to_show(report, count);
  struct pp_grid grid;
  pp_gap(report);
  pp_grid_begin(&grid, report, "<interval|reports|work|span|parallelism|burdened");
  for (size_t i = 0; i < shown; i++) {
    const struct pp_workspan_intervals_row *row =
        PP_AT(report->profile, workspan_intervals, (int64_t)i);
    pp_cell_text(&grid, pp_string(report, row->label));
    pp_cell_count(&grid, row->reports);
    pp_cell_time(&grid, row->work_ns, false);
    pp_cell_time(&grid, row->span_ns, false);
    pp_cell_text(&grid, ratio(pp_hundredths(row->work_ns, row->span_ns)));
    pp_cell_text(&grid, ratio(pp_hundredths(row->work_ns, row->burdened_span_ns)));
  }
  pp_grid_end(&grid);
  pp_more_rows(report, count - shown, PP_ABSENT);
}

static void show_trials(struct pp_report *report) {
  struct pp_grid grid;
  pp_gap(report);
  pp_grid_begin(&grid, report, "<trial|workers|runs|best|speedup|expected at least|at most|<");
  PP_EACH_ROW (report->profile, trials, row) {
    struct pp_trial_facts trial = pp_trial_facts(report, row);
    pp_cell_text(&grid, pp_string(report, row->label));
    pp_cell_count(&grid, row->workers);
    pp_cell_count(&grid, row->runs);
    pp_cell_time(&grid, row->best_ns, false);
    pp_cell_text(&grid, ratio(trial.speedup));
    pp_cell_text(&grid, ratio(trial.at_least));
    pp_cell_text(&grid, ratio(trial.at_most));
    pp_cell_text(&grid, !pp_has(trial.speedup) || !pp_has(trial.at_most) ? ""
                        : trial.speedup < trial.at_least                 ? "below the range"
                        : trial.speedup > trial.at_most                  ? "above the range"
                                                                         : "");
  }
  pp_grid_end(&grid);
}

void pp_workspan_section(struct pp_report *report) {
  const struct pp_workspan_facts *facts = pp_workspan_facts(report);
  if (facts && facts->timed) {
    show_parts(report, facts);
    if (report->options.level > 1)
      show_predictions(report, facts);
  }
  if (PP_COUNT(report->profile, workspan_intervals))
    show_intervals(report);
  if (PP_COUNT(report->profile, trials))
    show_trials(report);
}
