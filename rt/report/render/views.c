/* Prepares the views, gathers their findings, and releases them. */
#include "rt/report/render/views.h"

#include "rt/report/account.h"
#include "rt/report/callers.h"
#include "rt/report/efficiency.h"
#include "rt/report/parked.h"
#include "rt/report/render/findings.h"

#include <string.h>

enum { DEFAULT_WIDTH = 100, LEAST_WIDTH = 40 };

const struct pp_view *const pp_views[PP_VIEW_COUNT] = {
#define PP_VIEW(name) &pp_##name##_view,
    PP_VIEWS(PP_VIEW)
#undef PP_VIEW
};

void pp_profile_normalise(struct pp_profile *profile) {
  PP_CALL_VIEWS(normalise, profile);
}

#define OVERHEAD_ID "profiler-overhead"

/* The profiler's own cost goes away with the flag, so it has to be far larger to come first. */
static int64_t weight_of(const struct pp_report *report, const struct pp_finding *finding) {
  enum { OWN_PARTS = 3 };
  bool is_own = strcmp(pp_finding_string(report, finding->id), OVERHEAD_ID) == 0;
  return is_own ? finding->at_stake_ns / OWN_PARTS : finding->at_stake_ns;
}

static bool matters_more(const void *first, const void *second, const void *report) {
  const struct pp_finding *a = first;
  const struct pp_finding *b = second;
  int64_t a_ns = weight_of(report, a);
  int64_t b_ns = weight_of(report, b);
  return a_ns != b_ns ? a_ns > b_ns : a->id < b->id;
}

/* A run too short to be worth tuning is left alone, and so is one with no times to distort. */
static void find_overhead(struct pp_report *report) {
  enum { LEAST_NS = 20 * 1000 * 1000, LEAST_SHARE = 10, LEAST_CALLS = 1000 };
  const struct pp_run_row *run = &report->run;
  int64_t ran_ns = pp_ran_ns(report);
  if (run->overhead_ns < LEAST_NS || ran_ns <= 0 || run->overhead_ns < ran_ns / LEAST_SHARE)
    return;
  const struct pp_sites_row *busiest = NULL;
  int64_t calls = 0;
  PP_EACH_ROW (report->profile, sites, row) {
    if (!pp_has(row->self_ns))
      continue;
    pp_add(&calls, row->calls);
    if (row->calls > (busiest ? busiest->calls : 0))
      busiest = row;
  }
  if (!busiest || busiest->calls < LEAST_CALLS)
    return;
  int64_t site = busiest - PP_AT(report->profile, sites, 0);
  bool exact = strcmp(pp_string(report, run->mode), "exact") == 0;
  pp_add_finding(
      report, OVERHEAD_ID, pp_site_place(report, site),
      pp_share(run->wall_ns, run->overhead_ns, ran_ns),
      exact ? "Run with PROFPASS_MODE=auto, which times such calls by sample."
      : busiest->calls > calls / 3
          ? "Switch it off with a skip rule in PROFPASS_FILTER."
          : "The calls are spread over many sites: switch the busiest off with skip rules in "
            "PROFPASS_FILTER.",
      "profiling took about %s of the time, which distorts these figures; %.*s has the "
      "most calls, %s.",
      pp_percent(run->overhead_ns, ran_ns), 80, pp_site_name(report, site),
      pp_count(busiest->calls));
}

/* Whatever else a stuck program loses follows from that. */
static void keep_deadlocks_alone(struct pp_report *report) {
  size_t count = 0;
  for (size_t i = 0; i < report->finding_count; i++)
    if (strcmp(pp_finding_string(report, report->findings[i].id), "deadlock") == 0)
      report->findings[count++] = report->findings[i];
  report->finding_count = count ? count : report->finding_count;
}

/* A helper that a program forks for a moment does not make it a run of several processes. */
static int64_t count_processes_at_work(const struct pp_report *report) {
  enum { LEAST_SHARE = 20 };
  int64_t longest_ns = 0;
  int64_t total_ns = 0;
  PP_EACH_ROW (report->profile, processes, row) {
    int64_t ns = row->wall_ns;
    pp_raise(&ns, row->pid ? 0 : row->cpu_ns);
    pp_raise(&longest_ns, ns);
    pp_add(&total_ns, ns < 0 ? 0 : ns);
  }
  bool alone = report->run.ranks <= 1 && total_ns - longest_ns < longest_ns / LEAST_SHARE;
  return alone ? 1 : report->run.processes;
}

bool pp_report_open(struct pp_report *report, const struct pp_profile *profile,
                    const struct pp_summary_options *options) {
  *report = (struct pp_report){.profile = profile};
  if (options)
    report->options = *options;
  if (report->options.level < 1)
    report->options.level = 1;
  if (report->options.width < LEAST_WIDTH)
    report->options.width = report->options.width > 0 ? LEAST_WIDTH : DEFAULT_WIDTH;
  report->row_limit = report->options.top ? report->options.top : SIZE_MAX;

  int64_t run[PP_MAX_COLUMNS];
  for (unsigned i = 0; i < PP_MAX_COLUMNS; i++)
    run[i] = PP_ABSENT;
  const void *stored = PP_AT(profile, run, 0);
  memcpy(&report->run, stored ? stored : run, sizeof report->run);

  report->processes_at_work = count_processes_at_work(report);
  report->out.failed = !pp_derive_percentiles(report) || profile->failed;
  pp_find_parking_sites(report);
  pp_split_callers(report);
  pp_account_open(report);
  PP_CALL_VIEWS(prepare, report);
  pp_efficiency_open(report);
  PP_CALL_VIEWS(losses, report);
  pp_efficiency_close(report);
  pp_find_losses(report, pp_views);
  PP_CALL_VIEWS(findings, report);
  find_overhead(report);
  keep_deadlocks_alone(report);
  pp_sort(report->findings, report->finding_count, sizeof *report->findings / sizeof(int64_t),
          matters_more, report);
  return !report->out.failed;
}

bool pp_report_close(struct pp_report *report) {
  PP_CALL_VIEWS(release, report);
  for (unsigned view = 0; view < PP_VIEW_COUNT; view++)
    pp_vector_free(&report->state[view]);
  pp_vector_free(&report->callers);
  pp_vector_free(&report->efficiency.losses);
  pp_vector_free(&report->efficiency.parts);
  pp_vector_free(&report->account.threads);
  pp_vector_free(&report->facts);
  pp_vector_free(&report->finding_rows);
  pp_vector_free(&report->finding_text.bytes);
  pp_vector_free(&report->scratch.bytes);
  pp_vector_free(&report->out.bytes);
  return !report->out.failed && !report->finding_text.failed && !report->scratch.failed;
}
