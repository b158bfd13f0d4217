/* Decides which differences between two runs are real. docs/reference/diff.md states the rules. */
#include "utils/profpass/compare/compare.h"
#include "utils/profpass/cli/cli.h"
#include "utils/profpass/compare/match.h"

#include <stdlib.h>
#include <string.h>

enum {
  SITE_NOISE_NS = 5000000,
  WALL_NOISE_NS = 50000000, /* starting a process varies by this much on a busy machine */
  NOISE_PERCENT_OF_WALL = 2,
  CALLS_TO_HAVE_AN_OUTLIER = 20,
  /* In standard errors. Many functions are tried at once, and samples differ in weight. */
  ERRORS_OF_A_CHANGE = 4,
  ERRORS_PAST_THE_LIMIT = 2
};

int64_t pp_metric_of(const struct pp_sites_row *site, enum pp_metric metric) {
  if (!site)
    return PP_ABSENT;
  int64_t bytes = site->bytes_sent;
  pp_add(&bytes, site->bytes_received);
  int64_t value = metric == PP_METRIC_TIME    ? site->total_ns
                  : metric == PP_METRIC_CALLS ? site->calls
                                              : bytes;
  return value < 0 ? PP_ABSENT : value;
}

/* Counts are exact, so only time has noise. A site's time is a sum over the threads that ran it. */
static double noise_of(const struct pp_comparison *comparison, const struct pp_diff_run *run,
                       int64_t threads) {
  if (comparison->metric != PP_METRIC_TIME)
    return 0;
  if (pp_has(comparison->noise_ns))
    return (double)comparison->noise_ns;
  threads = threads ? threads : run->report.run.ranks;
  double share = (double)pp_or_zero(comparison->before->report.run.wall_ns) *
                 (double)(threads > 1 ? threads : 1) * NOISE_PERCENT_OF_WALL / 100;
  return share > SITE_NOISE_NS ? share : SITE_NOISE_NS;
}

static enum pp_verdict judge(double before, double after, double percent, double noise) {
  double size = after > before ? after - before : before - after;
  if (size * 100 <= before * percent)
    return PP_VERDICT_SAME;
  return size <= noise ? PP_VERDICT_NOISE : after > before ? PP_VERDICT_WORSE : PP_VERDICT_BETTER;
}

/* A thread that loses its CPU once makes one long call. */
static bool is_outlier(const struct pp_sites_row *before, const struct pp_sites_row *after,
                       double percent, double noise) {
  if (after->calls < CALLS_TO_HAVE_AN_OUTLIER || before->max_ns < 0 ||
      after->max_ns <= before->max_ns)
    return false;
  double without = (double)after->total_ns - (double)(after->max_ns - before->max_ns);
  return judge((double)before->total_ns, without, percent, noise) != PP_VERDICT_WORSE;
}

/* Threads are parked for longer when the rest of the program gets faster. */
static void set_aside(struct pp_change *change) {
  change->parks = true;
  if (change->matters)
    change->verdict = PP_VERDICT_IDLE;
  change->matters = false;
}

/* A new site may be only a new annotation on old work, and a new function only a new name for it,
 * so alone neither is a regression. */
static bool is_regression(const struct pp_comparison *comparison, const struct pp_change *change) {
  return comparison->gated && (change->verdict == PP_VERDICT_WORSE ||
                               (change->verdict == PP_VERDICT_NEW && change->matters &&
                                comparison->whole_run_regressed));
}

static void add_change(struct pp_comparison *comparison, int64_t old_site, int64_t new_site) {
  const struct pp_sites_row *before = PP_AT(&comparison->before->profile, sites, old_site);
  const struct pp_sites_row *after = PP_AT(&comparison->after->profile, sites, new_site);
  int64_t from = pp_metric_of(before, comparison->metric);
  int64_t to = pp_metric_of(after, comparison->metric);
  double noise =
      before ? noise_of(comparison, comparison->before, comparison->before->site_threads[old_site])
             : noise_of(comparison, comparison->after, comparison->after->site_threads[new_site]);
  struct pp_change change = {.before = old_site, .after = new_site};
  if (!before || !after || (pp_has(from) && pp_has(to))) {
    change.growth = pp_or_zero(to) - pp_or_zero(from);
    change.verdict =
        judge((double)pp_or_zero(from), (double)pp_or_zero(to), comparison->percent, noise);
  }
  change.matters = change.verdict == PP_VERDICT_BETTER || change.verdict == PP_VERDICT_WORSE;
  if (!before || !after)
    change.verdict = before ? PP_VERDICT_GONE : PP_VERDICT_NEW;
  else if (change.verdict == PP_VERDICT_WORSE && comparison->metric == PP_METRIC_TIME &&
           is_outlier(before, after, comparison->percent, noise))
    change.verdict = PP_VERDICT_OUTLIER;
  if (comparison->metric == PP_METRIC_TIME &&
      (!before || pp_site_facts(&comparison->before->report, old_site).parks) &&
      (!after || pp_site_facts(&comparison->after->report, new_site).parks))
    set_aside(&change);
  change.regression = is_regression(comparison, &change);
  comparison->matched += before && after;
  comparison->regressions += change.regression;
  comparison->changes[comparison->count++] = change;
}

int64_t pp_own_time(const struct pp_code_row *function) {
  return function ? pp_code_time(&(struct pp_code_row){.running_ns = function->running_ns,
                                                       .blocked_ns = function->blocked_ns})
                  : PP_ABSENT;
}

static double variance_of(const struct pp_code_row *function) {
  double ns = (double)pp_or_zero(pp_own_time(function));
  return ns * ns / (double)(function && function->samples > 1 ? function->samples : 1);
}

static bool exceeds(double size, double errors, double variance) {
  return size > 0 && size * size > errors * errors * variance;
}

bool pp_could_be_sampling(double change, double variance) {
  return !exceeds(change < 0 ? -change : change, ERRORS_OF_A_CHANGE, variance);
}

static void add_code_change(struct pp_comparison *comparison, int64_t old_number,
                            int64_t new_number) {
  const struct pp_code_row *before = pp_function_row(&comparison->before->functions, old_number);
  const struct pp_code_row *after = pp_function_row(&comparison->after->functions, new_number);
  const struct pp_diff_run *run = before ? comparison->before : comparison->after;
  const struct pp_function *function = run->functions.at + (before ? old_number : new_number);
  int64_t from = pp_or_zero(pp_own_time(before));
  int64_t to = pp_or_zero(pp_own_time(after));
  double size = (double)labs(to - from);
  double variance = variance_of(before) + variance_of(after);
  struct pp_change change = {.before = old_number,
                             .after = new_number,
                             .verdict = judge((double)from, (double)to, comparison->percent,
                                              noise_of(comparison, run, function->threads)),
                             .unsure = pp_could_be_sampling(size, variance)};
  if (change.verdict != PP_VERDICT_SAME &&
      (change.unsure ||
       !exceeds(size - (double)from * comparison->percent / 100, ERRORS_PAST_THE_LIMIT, variance)))
    change.verdict = PP_VERDICT_NOISE;
  change.matters = change.verdict == PP_VERDICT_BETTER || change.verdict == PP_VERDICT_WORSE;
  /* A function that one run lacks may only have been missed there. */
  if (change.matters && (!before || !after))
    change.verdict = before ? PP_VERDICT_GONE : PP_VERDICT_NEW;
  int64_t parked_from = before ? comparison->before->functions.at[old_number].parked_ns : 0;
  int64_t parked_to = after ? comparison->after->functions.at[new_number].parked_ns : 0;
  if (change.matters ? (double)labs(to - parked_to - (from - parked_from)) < size / 4
                     : parked_from + parked_to > (from + to) / 2)
    set_aside(&change);
  change.growth = change.matters ? to - from : from > to ? from : to;
  /* A library's parked threads are there, and wait longer when the rest does less. */
  const char *name = pp_string(&run->report, function->sum.function);
  change.regression = strcmp(name, PP_OUTSIDE_CODE) != 0 && strcmp(name, PP_UNSAMPLED_CODE) != 0 &&
                      is_regression(comparison, &change);
  comparison->code_regressions += change.regression;
  comparison->code_changes[comparison->code_count++] = change;
}

static int by_importance(const void *first, const void *second) {
  const struct pp_change *a = first;
  const struct pp_change *b = second;
  if (a->regression != b->regression || a->matters != b->matters)
    return a->regression != b->regression ? b->regression - a->regression : b->matters - a->matters;
  if (a->parks != b->parks)
    return a->parks - b->parks;
  if (labs(a->growth) != labs(b->growth))
    return labs(a->growth) > labs(b->growth) ? -1 : 1;
  if (a->after != b->after)
    return a->after < b->after ? -1 : 1;
  return (a->before > b->before) - (a->before < b->before);
}

static int64_t whole_of(const struct pp_diff_run *run, enum pp_metric metric) {
  if (metric == PP_METRIC_TIME)
    return run->report.run.wall_ns;
  int64_t sum = 0;
  PP_EACH_ROW (&run->profile, sites, site)
    pp_add(&sum, pp_metric_of(site, metric));
  return sum;
}

bool pp_spans_differ(const struct pp_comparison *comparison) {
  const struct pp_report *before = &comparison->before->report;
  const struct pp_report *after = &comparison->after->report;
  return pp_is_window(before) != pp_is_window(after) ||
         (pp_is_window(before) && judge((double)before->run.wall_ns, (double)after->run.wall_ns,
                                        NOISE_PERCENT_OF_WALL, 0) != PP_VERDICT_SAME);
}

static void judge_whole_run(struct pp_comparison *comparison) {
  int64_t from = comparison->whole_before = whole_of(comparison->before, comparison->metric);
  int64_t to = comparison->whole_after = whole_of(comparison->after, comparison->metric);
  double noise = comparison->metric != PP_METRIC_TIME ? 0
                 : pp_has(comparison->noise_ns)       ? (double)comparison->noise_ns
                                                      : WALL_NOISE_NS;
  bool is_chosen = comparison->metric == PP_METRIC_TIME && pp_is_window(&comparison->after->report);
  comparison->whole_run_regressed =
      comparison->gated && !is_chosen && pp_has(from) && pp_has(to) &&
      judge((double)from, (double)to, comparison->percent, noise) == PP_VERDICT_WORSE;
}

/* Frees `partners`. */
static void add_pairs(struct pp_comparison *comparison, size_t old_count, size_t new_count,
                      int64_t *partners, void add(struct pp_comparison *, int64_t, int64_t)) {
  bool *kept = pp_need(calloc(old_count + 1, sizeof *kept));
  for (size_t i = 0; i < new_count; i++) {
    add(comparison, partners[i], (int64_t)i);
    if (pp_has(partners[i]))
      kept[partners[i]] = true;
  }
  for (size_t i = 0; i < old_count; i++)
    if (!kept[i])
      add(comparison, (int64_t)i, PP_ABSENT);
  free(partners);
  free(kept);
}

static void compare_code(struct pp_comparison *comparison) {
  const struct pp_functions *before = &comparison->before->functions;
  const struct pp_functions *after = &comparison->after->functions;
  if (comparison->metric != PP_METRIC_TIME || !PP_COUNT(before->profile, code) ||
      !PP_COUNT(after->profile, code))
    return;
  comparison->code_changes =
      pp_need(calloc(before->count + after->count + 1, sizeof(struct pp_change)));
  add_pairs(comparison, before->count, after->count, pp_match_functions(before, after),
            add_code_change);
  qsort(comparison->code_changes, comparison->code_count, sizeof(struct pp_change), by_importance);
}

void pp_compare(struct pp_comparison *comparison) {
  size_t old_count = PP_COUNT(&comparison->before->profile, sites);
  size_t new_count = PP_COUNT(&comparison->after->profile, sites);
  comparison->changes = pp_need(calloc(old_count + new_count + 1, sizeof *comparison->changes));
  judge_whole_run(comparison);
  add_pairs(comparison, old_count, new_count,
            pp_match_sites(&comparison->before->profile, &comparison->after->profile), add_change);
  qsort(comparison->changes, comparison->count, sizeof *comparison->changes, by_importance);
  compare_code(comparison);
}
