/* What a report says of locks: their figures by site and by lock. */
#include "rt/report/views/locks/view.h"

#include "rt/report/view.h"
#include "rt/report/views/locks/losses.h"
#include "rt/report/views/locks/sums.h"

static void rank_sums(const struct pp_report *report, bool sites, struct pp_ranking *ranking) {
  for (int64_t sum = 0; pp_lock_sum(report, sum); sum++) {
    const struct pp_lock_sites_row *row = pp_lock_sum(report, sum);
    /* Those that nobody waited for come last, by their acquisitions. */
    int64_t cost = row->wait_ns > 0        ? row->wait_ns
                   : row->contended > 0    ? row->contended
                   : row->acquisitions > 0 ? PP_ABSENT + row->acquisitions
                                           : PP_ABSENT;
    if (pp_lock_facts(report, sum)->is_site == sites)
      pp_ranking_add(ranking, 0, cost, sum);
  }
  pp_ranking_sort(ranking);
}

static void find(struct pp_report *report) {
  if (!pp_locks_state(report))
    return;
  pp_find_deadlocks(report);
  pp_find_saturated_locks(report);
}

/* Callers' lines are wide. On one screen they get the room of the call, and then of the worst wait.
 */
static bool has_wrappers(const struct pp_report *report) {
  return report->options.level == 1 && PP_COUNT(report->profile, holder_stacks);
}

static void show_sum(struct pp_grid *grid, int64_t sum) {
  struct pp_report *report = grid->report;
  const struct pp_lock_sites_row *row = pp_lock_sum(report, sum);
  const struct pp_lock_facts *facts = pp_lock_facts(report, sum);
  bool lacking = facts->pooled && !facts->is_site;
  bool waited = row->contended > 0;
  if (facts->is_site) {
    pp_cell_text(grid, has_wrappers(report) ? "" : pp_site_name(report, row->site));
    pp_cell_site_place(grid, row->site);
    pp_cell_text(grid,
                 !facts->several && pp_lock_symbol(report, sum) ? pp_lock_name(report, sum) : "");
  } else {
    pp_cell_text(grid, pp_lock_name(report, sum));
  }
  pp_cell(grid, "%s%s", lacking ? ">=" : "", pp_count(row->acquisitions));
  pp_cell_count(grid, row->contended);
  pp_cell_time(grid, waited ? row->wait_ns : PP_ABSENT, false);
  pp_cell_time(grid, row->max_wait_ns, false);
  pp_cell_time(grid, row->held_ns,
               pp_has(row->held_ns) && pp_estimated(report, row->held_estimated > 0 || lacking));
  pp_cell_text(grid, pp_has(facts->holder) ? pp_at(report, pp_usual_holder(report, facts)) : "");
}

#define FIGURES(mark) "acquired|contended|wait|" mark "max wait|held|[held meanwhile by"
#define SITE "?<call|[lock taken at|<lock|"

static void show_sums(struct pp_report *report, bool sites) {
  struct pp_ranking sums = {0};
  rank_sums(report, sites, &sums);
  size_t shown = pp_rows_to_show(report, sums.count);
  int64_t rest_ns = PP_ABSENT;
  struct pp_grid grid;
  pp_gap(report);
  pp_grid_begin(&grid, report,
                !sites                 ? "<lock|" FIGURES("")
                : has_wrappers(report) ? SITE FIGURES("?")
                                       : SITE FIGURES(""));
  for (size_t i = 0; i < sums.count; i++) {
    const struct pp_lock_sites_row *row = pp_lock_sum(report, sums.at[i].row);
    pp_claim(report, row->site);
    if (i < shown)
      show_sum(&grid, sums.at[i].row);
    else
      pp_add(&rest_ns, row->wait_ns);
  }
  pp_grid_end(&grid);
  pp_more_rows(report, sums.count - shown, rest_ns);
  report->out.failed |= !pp_ranking_free(&sums);
}

static void section(struct pp_report *report) {
  if (!pp_locks_state(report))
    return;
  show_sums(report, true);
  if (report->options.level > 1)
    show_sums(report, false);
  pp_show_waits(report);
}

static void write_place(struct pp_report *report, struct pp_json *json, const char *key,
                        struct pp_place place) {
  if (!pp_is_somewhere(place))
    return;
  pp_json_open(json, key, '{');
  pp_json_place(json, report->profile, place);
  pp_json_close(json, '}');
}

/* What a site's own columns lack. */
static void write_figures(struct pp_report *report, struct pp_json *json, int64_t sum) {
  const struct pp_lock_sites_row *row = pp_lock_sum(report, sum);
  pp_json_integer(json, "acquisitions", row->acquisitions);
  pp_json_integer(json, "max_wait_ns", row->max_wait_ns);
  pp_json_integer(json, "held_ns", row->held_ns);
  pp_json_bool(json, "held_estimated", pp_has(row->held_ns) ? row->held_estimated > 0 : PP_ABSENT);
  write_place(report, json, "holder", pp_usual_holder(report, pp_lock_facts(report, sum)));
}

static void write_site(struct pp_report *report, struct pp_json *json, int64_t site) {
  int64_t sum = pp_lock_sum_of_site(report, site);
  if (pp_has(sum))
    write_figures(report, json, sum);
}

static void write_locks(struct pp_report *report, struct pp_json *json) {
  if (!pp_locks_state(report))
    return;
  struct pp_ranking locks = {0};
  rank_sums(report, false, &locks);
  pp_json_open(json, "locks", '[');
  for (size_t i = 0; i < locks.count; i++) {
    int64_t sum = locks.at[i].row;
    const struct pp_lock_facts *facts = pp_lock_facts(report, sum);
    pp_json_open(json, NULL, '{');
    pp_json_string(json, "name", pp_lock_name(report, sum));
    write_place(report, json, "first_taken",
                pp_site_place(report, pp_lock_source(report, facts->source)->site));
    pp_json_bool(json, "partial", facts->pooled);
    pp_json_integer(json, "contended", pp_lock_sum(report, sum)->contended);
    pp_json_integer(json, "wait_ns", pp_lock_sum(report, sum)->wait_ns);
    write_figures(report, json, sum);
    pp_json_close(json, '}');
  }
  pp_json_close(json, ']');
  report->out.failed |= !pp_ranking_free(&locks);
}

const struct pp_view pp_locks_view = {.prepare = pp_sum_locks,
                                      .release = pp_free_lock_sums,
                                      .losses = pp_place_lock_losses,
                                      .explain = pp_explain_lock,
                                      .findings = find,
                                      .section = section,
                                      .json = write_locks,
                                      .json_site = write_site};
