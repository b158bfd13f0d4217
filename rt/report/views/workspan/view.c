/* Derives parallelism, expected speedups and what-ifs from work and span, and writes them as JSON.
 */
#include "rt/report/views/workspan/view.h"

#include "rt/profile/meaning.h"
#include "rt/report/code.h"
#include "rt/report/view.h"

#include <string.h>

enum { DEFAULT_FASTER = 2, LEAST_WAIT_SHARE = 20 };

bool pp_part_is(const struct pp_report *report, const struct pp_workspan_parts_row *row,
                const char *part) {
  return strcmp(pp_string(report, row->part), part) == 0;
}

bool pp_part_is_serial(const struct pp_report *report, const struct pp_workspan_parts_row *row) {
  return pp_part_is(report, row, "before") || pp_part_is(report, row, "after");
}

int64_t pp_median_size(const struct pp_workspan_facts *facts,
                       const struct pp_workspan_parts_row *row) {
  if (row->tasks <= 0 || row->site == INT64_MAX)
    return PP_ABSENT;
  size_t first = pp_ranking_seek(&facts->sizes, row->site);
  size_t end = pp_ranking_seek(&facts->sizes, row->site + 1);
  int64_t median =
      first < end ? pp_percentile(facts->sizes.at + first, end - first, 50) : PP_ABSENT;
  if (pp_has(median)) {
    pp_raise(&median, row->min_ns);
    pp_lower(&median, row->max_ns);
  }
  return median;
}

/* A bound: once the critical path has shrunk, another path may be the longest. */
static int64_t parallelism_if_faster(const struct pp_workspan_facts *facts,
                                     const struct pp_workspan_parts_row *row) {
  double saved = 1 - 1 / (double)facts->faster;
  double share = facts->totals.path_ns > 0
                     ? (double)pp_or_zero(row->critical_ns) / (double)facts->totals.path_ns
                     : 0;
  double work = (double)facts->whole.work - (double)row->work_ns * saved;
  double span = (double)facts->whole.span * (1 - share * saved);
  return span > 0 && work >= 0 && work < span * 1e15 ? (int64_t)(work * 100 / span + 0.5)
                                                     : PP_ABSENT;
}

/* A lock orders little unless threads wait for it much, and so does a call that blocks. */
static bool counts_by_time(const struct pp_report *report, const struct pp_unfollowed_row *row) {
  return pp_has(row->site) ? pp_site_kind(report->profile, row->site) == PROFPASS_KIND_LOCK
                           : pp_has(row->wait_ns);
}

static const struct pp_unfollowed_row *worst_unfollowed(const struct pp_report *report,
                                                        int64_t work) {
  const struct pp_unfollowed_row *worst = NULL;
  PP_EACH_ROW (report->profile, unfollowed, row)
    if ((!counts_by_time(report, row) || row->wait_ns > work / LEAST_WAIT_SHARE) &&
        (!worst || row->wait_ns > worst->wait_ns))
      worst = row;
  return worst;
}

/* A strand counts when it ends. In a run that is live or died, the samples show how much is open.
 */
static bool lacks_open_strands(const struct pp_report *report, int64_t work_ns) {
  int64_t running_ns = 0;
  PP_EACH_ROW (report->profile, code, row)
    if (pp_has(row->file) && !pp_is_waiting_place(report->profile, &PP_PLACE_OF(row)))
      pp_add(&running_ns, row->running_ns);
  return report->run.complete == 0 && work_ns < running_ns / 4 * 3;
}

/* Only a long call of an annotated function ends a strand, so short ones add nothing to its row. */
static bool lacks_short_calls(const struct pp_report *report,
                              const struct pp_workspan_parts_row *row) {
  const struct pp_sites_row *site = PP_AT(report->profile, sites, row->site);
  int64_t median_ns = pp_site_facts(report, row->site).p50_ns;
  return site && pp_part_is(report, row, "function") && pp_has(median_ns) &&
         median_ns < PP_LONG_CALL_NS && row->work_ns < site->self_ns / 4 * 3;
}

static void prepare(struct pp_report *report) {
  const struct pp_profile *profile = report->profile;
  const struct pp_workspan_totals_row *totals = PP_AT(profile, workspan_totals, 0);
  if (!totals || (totals->spawns <= 0 && totals->regions <= 0 && totals->openmp_unseen <= 0 &&
                  !PP_COUNT(profile, workspan_intervals)))
    return;
  struct pp_workspan_facts *facts = pp_vector_grow(&report->state[PP_VIEW_workspan], sizeof *facts);
  report->out.failed |= !facts;
  if (!facts)
    return;
  facts->totals = *totals;
  facts->faster = totals->faster > 0 ? totals->faster : DEFAULT_FASTER;
  facts->timed = totals->work_ns > 0 && totals->span_ns > 0 && totals->openmp_unseen <= 0 &&
                 !lacks_open_strands(report, totals->work_ns);
  if (!facts->timed)
    return;
  facts->whole = (struct pp_workspan){totals->work_ns, totals->span_ns, totals->burdened_span_ns};
  int64_t serial = totals->serial_ns > 0 ? totals->serial_ns : 0;
  if (report->processes_at_work <= 1 && serial < totals->span_ns &&
      serial < totals->burdened_span_ns)
    facts->parallel = (struct pp_workspan){totals->work_ns - serial, totals->span_ns - serial,
                                           totals->burdened_span_ns - serial};
  facts->unfollowed = worst_unfollowed(report, totals->work_ns);
  facts->lacks_turns = totals->untold_ns > totals->span_ns / LEAST_WAIT_SHARE;
  facts->upper_bound = facts->unfollowed || report->processes_at_work > 1 || facts->lacks_turns;
  pp_find_span_limit(report, facts);

  PP_EACH_ROW (profile, workspan_parts, row)
    if ((row->work_ns > 0 || (row->work_ns == 0 && row->tasks > 0)) &&
        !lacks_short_calls(report, row))
      pp_ranking_add(&facts->parts, 0, parallelism_if_faster(facts, row), row - row_first);
  PP_EACH_ROW (profile, task_sizes, row)
    if (row->tasks > 0 && row->ns >= 0)
      pp_ranking_add(&facts->sizes, row->site, row->ns, row->tasks);
  pp_ranking_sort(&facts->parts);
  pp_ranking_sort(&facts->sizes);
}

static void release(struct pp_report *report) {
  struct pp_workspan_facts *facts = report->state[PP_VIEW_workspan].data;
  if (facts) {
    report->out.failed |= !pp_ranking_free(&facts->parts);
    report->out.failed |= !pp_ranking_free(&facts->sizes);
  }
}

static void json_hundredths(struct pp_json *json, const char *key, int64_t value) {
  if (pp_has(value))
    pp_json_decimal(json, key, (double)value / 100, 2);
}

static void json_figures(struct pp_json *json, const struct pp_workspan *of) {
  pp_json_integer(json, "work_ns", of->work);
  pp_json_integer(json, "span_ns", of->span);
  pp_json_integer(json, "burdened_span_ns", of->burdened_span);
  json_hundredths(json, "parallelism", pp_hundredths(of->work, of->span));
  json_hundredths(json, "burdened_parallelism", pp_hundredths(of->work, of->burdened_span));
}

static void json_range(struct pp_json *json, int64_t at_least, int64_t at_most) {
  json_hundredths(json, "at_least", at_least);
  json_hundredths(json, "at_most", at_most);
  pp_json_close(json, '}');
}

static void json_parts(struct pp_report *report, struct pp_json *json,
                       const struct pp_workspan_facts *facts) {
  pp_json_integer(json, "faster", facts->faster);
  pp_json_open(json, "parts", '[');
  for (size_t i = 0; i < facts->parts.count; i++) {
    const struct pp_workspan_parts_row *row =
        PP_AT(report->profile, workspan_parts, facts->parts.at[i].row);
    pp_json_open(json, NULL, '{');
    pp_json_string(json, "name", pp_has(row->site) ? pp_site_name(report, row->site) : NULL);
    pp_json_place(json, report->profile, pp_site_place(report, row->site));
    pp_json_columns(json, report->profile, PP_TABLE_workspan_parts, row);
    pp_json_integer(json, "median_ns", pp_median_size(facts, row));
    json_hundredths(json, "parallelism_if_faster", facts->parts.at[i].cost);
    pp_json_close(json, '}');
  }
  pp_json_close(json, ']');
}

static void json_predictions(struct pp_report *report, struct pp_json *json,
                             const struct pp_workspan_facts *facts) {
#define LIMIT_NAME(name) [PP_LIMIT_##name] = #name,
  static const char *const limits[] = {PP_SPAN_LIMITS(LIMIT_NAME)};
  pp_json_string(json, "limited_by", limits[facts->limit]);
  pp_json_open(json, "speedup", '[');
  for (int64_t cores = 2; cores <= PP_MOST_CORES; cores *= 2) {
    int64_t at_most = pp_most_speedup(facts, &facts->whole, cores);
    if (!pp_has(at_most))
      continue;
    pp_json_open(json, NULL, '{');
    pp_json_integer(json, "cores", cores);
    json_range(json, pp_least_speedup(report, cores), at_most);
  }
  pp_json_close(json, ']');
  pp_json_open(json, "measured", '[');
  PP_EACH_ROW (report->profile, trials, trial) {
    struct pp_trial_facts predicted = pp_trial_facts(report, trial);
    pp_json_open(json, NULL, '{');
    pp_json_columns(json, report->profile, PP_TABLE_trials, trial);
    json_hundredths(json, "speedup", predicted.speedup);
    json_range(json, predicted.at_least, predicted.at_most);
  }
  pp_json_close(json, ']');
}

static void json(struct pp_report *report, struct pp_json *json) {
  const struct pp_workspan_facts *facts = pp_workspan_facts(report);
  if (!facts || facts->totals.openmp_unseen > 0)
    return;
  const struct pp_workspan_totals_row *totals = &facts->totals;
  pp_json_open(json, "workspan", '{');
  pp_json_integer(json, "spawns", pp_or_zero(totals->spawns));
  pp_json_integer(json, "syncs", pp_or_zero(totals->syncs));
  pp_json_integer(json, "regions", pp_or_zero(totals->regions));
  pp_json_integer(json, "barriers", pp_or_zero(totals->barriers));
  pp_json_integer(json, "frames", pp_or_zero(totals->frames));
  pp_json_integer(json, "atomics", totals->atomics);
  int64_t strands = pp_strands(totals);
  pp_json_integer(json, "strands", strands);
  if (facts->timed) {
    json_figures(json, &facts->whole);
    pp_json_integer(json, "mean_strand_ns", strands > 0 ? totals->work_ns / strands : PP_ABSENT);
    pp_json_integer(json, "burden_ns", totals->burden_ns);
    pp_json_integer(json, "off_cpu_ns", totals->off_cpu_ns);
    pp_json_integer(json, "blocked_ns", totals->blocked_ns);
    pp_json_integer(json, "uneven_ns", totals->uneven_ns);
    pp_json_integer(json, "untold_ns", totals->untold_ns);
    pp_json_bool(json, "upper_bound", facts->upper_bound || facts->uneven);
    if (facts->parallel.span) {
      pp_json_open(json, "parallel", '{');
      json_figures(json, &facts->parallel);
      pp_json_close(json, '}');
    }
    json_parts(report, json, facts);
    json_predictions(report, json, facts);
  }
  pp_json_close(json, '}');
}

static void json_site(struct pp_report *report, struct pp_json *json, int64_t site) {
  int64_t team_ns = pp_site_facts(report, site).team_ns;
  pp_json_integer(json, "team_ns", team_ns > 0 ? team_ns : PP_ABSENT);
}

const struct pp_view pp_workspan_view = {.json_site = json_site,
                                         .prepare = prepare,
                                         .release = release,
                                         .losses = pp_workspan_losses,
                                         .explain = pp_workspan_explain,
                                         .header = pp_workspan_header,
                                         .section = pp_workspan_section,
                                         .json = json};
