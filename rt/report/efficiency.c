/* Gathers, scales and sums the losses. */
#include "rt/report/efficiency.h"

#include "rt/profile/meaning.h"
#include "rt/profile/tables/code.h"
#include "rt/rules/frames.h"

#include <string.h>

#define MOST ((int64_t)1 << 60)

const char *pp_cause_key(enum pp_cause cause) {
  static const char keys[][24] = {PP_CAUSES(PP_CAUSE_KEY) PP_USEFUL_KEY};
  return keys[cause];
}

const char *pp_cause_words(enum pp_cause cause) {
#define WORDS(name, key, words) words,
  static const char words[][24] = {PP_CAUSES(WORDS) "useful work"};
  return words[cause];
}

int64_t pp_share(int64_t value, int64_t part, int64_t whole) {
  __int128 result = value > 0 && part > 0 && whole > 0 ? (__int128)value * part / whole : 0;
  return result < MOST ? (int64_t)result : MOST;
}

static void add(struct pp_report *report, struct pp_lost loss) {
  struct pp_lost *added =
      loss.ns > 0 ? pp_vector_grow(&report->efficiency.losses, sizeof loss) : NULL;
  report->out.failed |= loss.ns > 0 && !added;
  if (added)
    *added = loss;
}

void pp_add_loss(struct pp_report *report, enum pp_cause cause, struct pp_place place, int64_t site,
                 int64_t ns) {
  add(report, (struct pp_lost){cause, place, PP_ABSENT, site, ns, PP_ABSENT});
}

int64_t pp_lost_to(const struct pp_report *report, enum pp_cause cause) {
  int64_t ns = 0;
  PP_EACH_LOSS (report, loss)
    pp_add(&ns, loss->cause == cause ? loss->ns : 0);
  return ns;
}

int64_t pp_limit_losses(struct pp_report *report, enum pp_cause cause, int64_t most_ns) {
  int64_t all_ns = pp_lost_to(report, cause);
  PP_EACH_LOSS (report, loss)
    if (loss->cause == cause && all_ns > most_ns)
      loss->ns = pp_share(loss->ns, most_ns, all_ns);
  return all_ns - pp_lost_to(report, cause);
}

enum pp_cause pp_cause_of(const char *key) {
  enum pp_cause cause = 0;
  while (cause < PP_CAUSE_COUNT && strcmp(pp_cause_key(cause), key) != 0)
    cause++;
  return cause < PP_CAUSE_COUNT ? cause : PP_LOST_unexplained;
}

static void add_sampled(struct pp_report *report, const struct pp_lost_time_row *row,
                        int64_t number, int64_t ns) {
  struct pp_lost loss = {pp_cause_of(pp_string(report, row->cause)),
                         {row->function, row->file, row->line},
                         row->callee,
                         row->site,
                         ns,
                         number};
  bool is_constructs = loss.cause == PP_LOST_uneven_loop || loss.cause == PP_LOST_scheduling ||
                       loss.cause == PP_LOST_binding;
  bool is_nowhere =
      !pp_has(row->file) || loss.cause == PP_LOST_idle || loss.cause == PP_LOST_profiler;
  /* A library's directive, such as Kokkos's, runs all of the user's loops. */
  const char *file = pp_string(report, pp_site_place(report, row->site).file);
  bool is_users = pp_has(row->site) && (is_nowhere || !pp_is_system_frame("", file, ""));
  if (is_constructs ? is_users : is_nowhere) {
    loss.place = loss.cause == PP_LOST_idle ? PP_NOWHERE : pp_site_place(report, row->site);
    loss.callee = PP_ABSENT;
  }
  add(report, loss);
}

/* Forked workers come and go, and each knows only its own cores. Without OpenMP's events, its waits
 * cannot be told from its work. */
static bool is_sampled(const struct pp_report *report, const struct pp_core_time_row *all) {
  const struct pp_run_row *run = &report->run;
  PP_EACH_ROW (report->profile, workspan_totals, totals)
    if (totals->openmp_unseen > 0)
      return false;
  return all && all->cores > 0 && all->cores <= INT32_MAX && all->useful_ns >= 0 &&
         run->wall_ns > 0 && all->available_ns > 0 && all->looks >= PP_LEAST_LOOKS &&
         (run->ranks > 1 || report->processes_at_work <= 1);
}

static void open_unsampled(struct pp_report *report) {
  struct pp_efficiency *efficiency = &report->efficiency;
  const struct pp_run_row *run = &report->run;
  int64_t ranks = (int64_t)PP_COUNT(report->profile, mpi_ranks);
  int64_t busy_ns = pp_share(run->thread_ns, 1, 1);
  pp_add(&busy_ns, -pp_share(report->account.all.ns[PP_SPENT_idle], 1, 1));
  efficiency->cores = ranks > 1 ? ranks : (pp_share(busy_ns, 2, run->wall_ns) + 1) / 2;
  pp_raise(&efficiency->cores, run->threads > 1 ? 2 : 1);
  efficiency->available_ns = pp_share(run->wall_ns, efficiency->cores, 1);
  pp_add_loss(report, PP_LOST_no_cpu, PP_NOWHERE, PP_ABSENT,
              pp_share(efficiency->available_ns, report->account.delay_ns, run->thread_ns));
}

/* A function that stages or jobs of several kinds run is no one's own code. */
static bool is_common(const struct pp_profile *profile, const struct pp_lost_time_row *lost) {
  PP_EACH_ROW (profile, code_threads, row) {
    const struct pp_thread_entries_row *entry =
        row->function == lost->function
            ? PP_FIND(profile, thread_entries, row->rank, row->pid, row->thread)
            : NULL;
    if (entry && (entry->function != lost->other_function || entry->has_others > 0))
      return true;
  }
  return false;
}

/* Any of a pool's threads may run its slowest stage, the first one too. Where its code is common,
 * the stage goes by the function in which it began. */
static void place_slowest_stage(struct pp_report *report) {
  enum { MOST_TIMES = 4 };
  struct pp_lost top = {.row = PP_ABSENT};
  PP_EACH_LOSS (report, loss)
    if (loss->cause == PP_LOST_stage && loss->ns > top.ns)
      top = *loss;
  const struct pp_lost_time_row *first = PP_AT(report->profile, lost_time, top.row);
  bool by_entry = first && pp_has(first->other_file) && is_common(report->profile, first);
  PP_EACH_LOSS (report, loss) {
    const struct pp_lost_time_row *row = PP_AT(report->profile, lost_time, loss->row);
    if (!first || row->function != first->function || row->file != first->file ||
        (loss->cause != PP_LOST_stage && loss->cause != PP_LOST_serial &&
         loss->cause != PP_LOST_uneven_threads) ||
        loss->ns > top.ns * MOST_TIMES)
      continue;
    loss->cause = PP_LOST_stage;
    row = pp_has(row->other_file) ? row : first;
    if (by_entry) {
      loss->place = (struct pp_place){row->other_function, row->other_file, row->other_line};
      loss->callee = PP_ABSENT;
    }
  }
}

/* As sqlite3_exec and sqlite3_step are, or two losses with no callee. */
static bool are_of_one_library(const struct pp_report *report, int64_t first, int64_t second) {
  const char *name = pp_string(report, first);
  return strncmp(name, pp_string(report, second), strcspn(name, "_:") + 1) == 0;
}

/* For a cause that one fix ends at all of its places. */
static void gather_at_largest(struct pp_report *report, enum pp_cause cause) {
  struct pp_lost top = {0};
  PP_EACH_LOSS (report, loss)
    if (loss->cause == cause && loss->ns > top.ns)
      top = *loss;
  PP_EACH_LOSS (report, loss)
    if (loss->cause == cause && are_of_one_library(report, loss->callee, top.callee))
      loss->place = top.place;
}

void pp_efficiency_open(struct pp_report *report) {
  struct pp_efficiency *efficiency = &report->efficiency;
  const struct pp_core_time_row *all = PP_AT(report->profile, core_time, 0);
  if (!(efficiency->sampled = is_sampled(report, all)))
    return open_unsampled(report);
  int64_t wall_ns = report->run.wall_ns;
  efficiency->cores = all->cores;
  /* A helper that was forked for a moment has counted a core of its own. */
  if (report->run.ranks <= 1 && report->run.processes > 1 && all->available_ns > wall_ns / 2)
    pp_lower(&efficiency->cores, (pp_share(all->available_ns, 2, wall_ns) + 1) / 2);
  efficiency->available_ns = pp_share(wall_ns, efficiency->cores, 1);
  int64_t seen_ns = all->useful_ns;
  PP_EACH_ROW (report->profile, lost_time, row)
    pp_add(&seen_ns, row->lost_ns > 0 ? row->lost_ns : 0);
  pp_raise(&seen_ns, efficiency->available_ns);
  efficiency->useful_ns = pp_share(all->useful_ns, efficiency->available_ns, seen_ns);
  PP_EACH_ROW (report->profile, lost_time, row)
    add_sampled(report, row, row - row_first,
                pp_share(row->lost_ns, efficiency->available_ns, seen_ns));
  place_slowest_stage(report);
  gather_at_largest(report, PP_LOST_binding);
  gather_at_largest(report, PP_LOST_library);
}

int64_t pp_line_that_counts(const struct pp_lost *loss) {
  bool by_function = loss->cause == PP_LOST_serial || loss->cause == PP_LOST_stage ||
                     loss->cause == PP_LOST_uneven_threads || loss->cause == PP_LOST_uneven_ranks ||
                     loss->cause == PP_LOST_late_sender || loss->cause == PP_USEFUL;
  return by_function ? PP_ABSENT : loss->place.line;
}

static int compare_places(const struct pp_lost *a, const struct pp_lost *b) {
  const int64_t first[] = {a->cause, a->place.function, a->place.file, pp_line_that_counts(a)};
  const int64_t second[] = {b->cause, b->place.function, b->place.file, pp_line_that_counts(b)};
  for (unsigned i = 0; i < sizeof first / sizeof *first; i++)
    if (first[i] != second[i])
      return first[i] < second[i] ? -1 : 1;
  return 0;
}

static bool by_place(const void *first, const void *second, const void *context) {
  (void)context;
  const struct pp_lost *a = first;
  const struct pp_lost *b = second;
  int order = compare_places(a, b);
  return order ? order < 0 : a->ns != b->ns ? a->ns > b->ns : a->row < b->row;
}

static bool by_size(const void *first, const void *second, const void *context) {
  (void)context;
  const struct pp_lost *a = first;
  const struct pp_lost *b = second;
  return a->ns != b->ns ? a->ns > b->ns : compare_places(a, b) < 0;
}

static void sort_losses(struct pp_report *report, pp_before *before) {
  struct pp_vector *losses = &report->efficiency.losses;
  pp_sort(losses->data, losses->size / sizeof(struct pp_lost),
          sizeof(struct pp_lost) / sizeof(int64_t), before, NULL);
}

/* What a construct's threads lose because the same ones always have more to do. */
static int64_t lasting_imbalance(const struct pp_profile *profile, int64_t site) {
  const struct pp_workspan_totals_row *totals = PP_AT(profile, workspan_totals, 0);
  int64_t most_ns = 0;
  int64_t all_ns = 0;
  int64_t threads = 0;
  PP_EACH_ROW (profile, construct_threads, row) {
    if (row->site != site)
      continue;
    pp_raise(&most_ns, row->busy_ns);
    pp_add(&all_ns, row->busy_ns > 0 ? row->busy_ns : 0);
    threads++;
  }
  const struct pp_core_time_row *all = PP_AT(profile, core_time, 0);
  pp_raise(&threads, totals ? totals->largest_team : 0);
  pp_raise(&threads, all->cores);
  return pp_share(most_ns, threads, 1) - all_ns;
}

/* A thread that lacks a CPU holds up its team, which then seems uneven or slow to schedule. */
static void blame_delays(struct pp_report *report) {
  enum { LEAST_PARTS = 10, LEAST_LOSS_PARTS = 200 };
  const struct pp_efficiency *efficiency = &report->efficiency;
  int64_t delay_ns = report->account.delay_ns;
  if (!efficiency->sampled || delay_ns < efficiency->available_ns / LEAST_PARTS)
    return;
  int64_t most_ns =
      pp_share(delay_ns, efficiency->cores, report->run.ranks > 1 ? report->run.ranks : 1);
  pp_add(&most_ns, -pp_lost_to(report, PP_LOST_no_cpu));
  int64_t moved_ns = 0;
  PP_EACH_LOSS (report, loss) {
    int64_t ns =
        loss->cause == PP_LOST_scheduling || loss->cause == PP_LOST_uneven_loop ? loss->ns : 0;
    if (loss->cause == PP_LOST_uneven_loop && ns >= efficiency->available_ns / LEAST_LOSS_PARTS)
      ns -= lasting_imbalance(report->profile, loss->site);
    pp_lower(&ns, most_ns - moved_ns);
    loss->ns -= ns > 0 ? ns : 0;
    moved_ns += ns > 0 ? ns : 0;
  }
  pp_add_loss(report, PP_LOST_no_cpu, PP_NOWHERE, PP_ABSENT, moved_ns);
}

static void sum_by_place(struct pp_report *report) {
  struct pp_vector *losses = &report->efficiency.losses;
  sort_losses(report, by_place);
  struct pp_lost *sums = losses->data;
  size_t count = 0;
  PP_EACH_LOSS (report, loss) {
    if (count && !compare_places(&sums[count - 1], loss))
      pp_add(&sums[count - 1].ns, loss->ns);
    else if (loss->ns > 0)
      sums[count++] = *loss;
  }
  losses->size = count * sizeof *sums;
  sort_losses(report, by_size);
}

void pp_efficiency_close(struct pp_report *report) {
  struct pp_efficiency *efficiency = &report->efficiency;
  int64_t left_ns = efficiency->available_ns;
  pp_add(&left_ns, -efficiency->useful_ns);
  PP_EACH_LOSS (report, loss) {
    struct pp_lost *part =
        pp_has(loss->row) ? pp_vector_grow(&efficiency->parts, sizeof *part) : NULL;
    if (part)
      *part = *loss;
    pp_add(&left_ns, -loss->ns);
  }
  if (efficiency->sampled)
    pp_add_loss(report, PP_LOST_unsampled, PP_NOWHERE, PP_ABSENT, left_ns);
  sum_by_place(report);
  blame_delays(report);
  sum_by_place(report);
}

int64_t pp_demand_ns(const struct pp_report *report) {
  static const uint8_t aside[] = {PP_LOST_idle, PP_LOST_no_cpu, PP_LOST_mpi_startup,
                                  PP_LOST_profiler, PP_LOST_unsampled};
  int64_t ns = report->efficiency.available_ns;
  for (unsigned i = 0; i < sizeof aside; i++)
    pp_add(&ns, -pp_lost_to(report, aside[i]));
  return ns;
}

bool pp_has_contention(const struct pp_report *report) {
  enum { PARTS = 10 };
  int64_t ns = 0;
  for (enum pp_cause cause = PP_LOST_lock; cause <= PP_LOST_library; cause++)
    pp_add(&ns, pp_lost_to(report, cause));
  return ns >= report->efficiency.available_ns / PARTS;
}

bool pp_openmp_factors(const struct pp_report *report, struct pp_openmp_factors *factors) {
  const struct pp_efficiency *efficiency = &report->efficiency;
  int64_t ranks = report->run.ranks > 1 ? report->run.ranks : 1;
  const struct pp_workspan_totals_row *totals = PP_AT(report->profile, workspan_totals, 0);
  if (!efficiency->sampled || efficiency->cores <= ranks || !totals || totals->regions <= 0)
    return false;
  double serial = (double)pp_lost_to(report, PP_LOST_serial);
  double uneven = (double)pp_lost_to(report, PP_LOST_uneven_loop);
  double scheduling = (double)pp_lost_to(report, PP_LOST_scheduling) +
                      (double)pp_lost_to(report, PP_LOST_small_regions) +
                      (double)pp_lost_to(report, PP_LOST_small_tasks);
  /* As POP has it, a thread is at work whenever it is outside OpenMP and MPI. */
  double work = (double)efficiency->useful_ns;
  PP_EACH_LOSS (report, loss)
    if (loss->cause >= PP_LOST_spin && loss->cause <= PP_LOST_io)
      work += (double)loss->ns;
  scheduling += (double)pp_lost_to(report, PP_LOST_lock);
  double all = work + scheduling + uneven + serial;
  *factors = (struct pp_openmp_factors){(all - serial) / all, (work + scheduling) / (all - serial),
                                        work / (work + scheduling), work / all};
  return work > 0;
}

void pp_put_loss_name(const struct pp_report *report, struct pp_text *out,
                      const struct pp_lost *loss) {
  enum { LONGEST = 60 };
  bool is_call = pp_has(loss->site) && !pp_has(loss->callee) &&
                 pp_site_kind(report->profile, loss->site) != PROFPASS_KIND_FUNCTION &&
                 pp_site_place(report, loss->site).line == loss->place.line &&
                 pp_site_place(report, loss->site).file == loss->place.file;
  const char *callee = is_call ? pp_site_name(report, loss->site) : pp_string(report, loss->callee);
  const char *function = pp_string(report, loss->place.function);
  pp_print(out, "%.*s%s%.*s", LONGEST, callee, *callee && *function ? " in " : "", LONGEST,
           function);
}
