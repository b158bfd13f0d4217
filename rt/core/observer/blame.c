/* Fills core_time and lost_time, and hands the same to the history.
 *
 * At an instant, each thread at work has a core, and so has each that loses one for a reason of its
 * own, such as a lock. The other cores are idle, and that is the fault of whatever goes on
 * meanwhile: the threads at work share the blame, or else those that the program is stuck at. */
#include "rt/core/observer/blame.h"

#include "rt/base/value.h"
#include "rt/core/observer/cores.h"
#include "rt/core/observer/places.h"
#include "rt/core/observer/rank.h"
#include "rt/core/observer/steps.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/os/clock.h"

/* The amounts are of cores. */
struct census {
  int64_t ns, ticks;
  int64_t threads[PP_ROLE_COUNT];
  double running, queued, losing;
  bool is_bound;
};

/* The cause may be PP_USEFUL, which only the history has by place. */
static void charge(struct pp_watch *watch, const struct pp_role *role, double lost_ticks,
                   double per_core_ticks) {
  static const char *const keys[] = {PP_CAUSES(PP_CAUSE_KEY) PP_USEFUL_KEY};
  static uint32_t ids[PP_USEFUL + 1];
  static const struct pp_code_place nowhere = {.line = PP_ABSENT};
  if (lost_ticks < 1 && per_core_ticks < 1)
    return;
  if (!ids[role->cause])
    ids[role->cause] = pp_intern_text(keys[role->cause]);
  const struct pp_code_place *place = role->place ? role->place : &nowhere;
  const struct pp_code_place *other = role->other ? role->other : &nowhere;
  struct pp_intervals_row part = {
      PP_PLACE_KEYS(*place), ids[role->cause],          role->site,
      role->holder,          other->function,           other->file,
      other->line,           .ns = (int64_t)lost_ticks, .per_core_ns = (int64_t)per_core_ticks};
  pp_history_add(&watch->history, role->cause, &part);
  if (role->cause == PP_USEFUL)
    return;
  struct pp_lost_time_row *row = pp_row(watch->table, PP_TABLE_lost_time, &part.function);
  pp_add(&row->lost_ns, part.ns);
  pp_add(&row->per_core_ns, part.per_core_ns > 0 ? part.per_core_ns : PP_ABSENT);
}

/* Cores that the program asks for late have been idle all along. */
static void add_cores(struct pp_watch *watch, struct pp_core_time_row *all, int64_t cores) {
  int64_t more = cores - watch->cores;
  for (struct pp_live_row *row = watch->table->live.rows; more && row; row = row->next) {
    struct pp_lost_time_row *lost = (struct pp_lost_time_row *)row->values;
    struct pp_intervals_row *part = (struct pp_intervals_row *)row->values;
    if (row->table == PP_TABLE_lost_time)
      pp_add(&lost->lost_ns, more * pp_or_zero(lost->per_core_ns));
    if (row->table == PP_TABLE_intervals && part->per_core_ns > 0)
      pp_add(&part->ns, more * part->per_core_ns);
  }
  if (watch->cores && more)
    all->available_ns = pp_or_zero(all->available_ns) / watch->cores * cores;
  all->cores = watch->cores = cores;
}

/* The share of its wish for a CPU that a thread is granted. The kernel tells of time in the queue
 * only once it is over, so that is a mean, over the thread's waits too. One that often queues is
 * judged by the instant, unless the observer itself is in its way. */
static double granted(const struct pp_watched *thread) {
  enum { OFTEN_PARTS = 4 };
  int64_t wanted_ns = thread->recent_used_ns + thread->recent_queued_ns;
  if (thread->recent_queued_ns <= 0 || thread->recent_used_ns < 0)
    return 1;
  return thread->state != PP_THREAD_DISPLACED && thread->recent_queued_ns > wanted_ns / OFTEN_PARTS
             ? thread->state == PP_THREAD_RUNNING
             : (double)thread->recent_used_ns / (double)wanted_ns;
}

static bool is_first(const struct pp_watched *thread) {
  return thread->tid == pp_process->pid;
}

/* One that has never been seen to want a core is parked, and nothing waits for it. */
static bool takes_part(const struct pp_watched *thread) {
  enum { FIRST_RUNS = 2 };
  if (thread->spells > 1 || thread->recent_activity > PP_WHOLE / 16 || is_first(thread))
    return true;
  return thread->role.kind == PP_ROLE_FOR_THREAD ? thread->runs > FIRST_RUNS
                                                 : thread->role.kind != PP_ROLE_FOR_PIPE;
}

static bool is_set_back(const struct pp_watched *thread) {
  return thread->role.kind == PP_ROLE_LOSES &&
         (thread->role.cause == PP_LOST_lock || thread->role.cause == PP_LOST_spin ||
          thread->role.cause == PP_LOST_library);
}

/* An unfair lock lets one thread finish first. The other's late end is then the lock's fault. */
static void note_setbacks(struct pp_watch *watch, int64_t ns) {
  int64_t set_back = 0;
  int64_t all = 0;
  PP_EACH_WATCHED (watch, thread) {
    set_back += is_set_back(thread);
    all += pp_wants_core(thread);
  }
  PP_EACH_WATCHED (watch, thread) {
    if (is_set_back(thread))
      thread->setback = thread->role;
    if (all > 1)
      thread->behind_ns += ns * (is_set_back(thread) * all - set_back) / (all - 1);
    if (thread->behind_ns < 0 || (!pp_wants_core(thread) && thread->role.kind != PP_ROLE_FOR_CLOCK))
      thread->behind_ns = 0;
  }
}

static struct census take_census(struct pp_watch *watch, int64_t ns) {
  const double least_queued = 0.25;
  struct census census = {.ns = ns, .ticks = (int64_t)pp_ns_to_ticks((uint64_t)ns)};
  PP_EACH_WATCHED (watch, thread) {
    census.threads[thread->role.kind] += takes_part(thread);
    census.losing += thread->role.kind == PP_ROLE_LOSES;
    if (thread->role.kind == PP_ROLE_WORKS) {
      census.running += granted(thread);
      census.queued += 1 - granted(thread);
    }
  }
  census.is_bound = (census.queued > least_queued || watch->was_bound) &&
                    census.running < (double)watch->cores - least_queued &&
                    pp_are_bound_together(watch);
  watch->was_bound = census.is_bound;
  return census;
}

/* Why cores are idle while this thread works. */
static struct pp_role fault_of_worker(const struct pp_watched *thread,
                                      const struct census *census) {
  const int64_t *threads = census->threads;
  struct pp_role role = {.place = thread->role.place};
  bool alone = threads[PP_ROLE_WORKS] == 1;
  bool is_saturated = thread->recent_activity > PP_WHOLE / 4 * 3;
  if (thread->doing.part == PP_IN_TEAM || thread->doing.part == PP_IN_SOLO) {
    role.cause = thread->doing.part == PP_IN_TEAM ? PP_LOST_uneven_loop : PP_LOST_serial;
    role.site = thread->doing.construct;
  } else if (threads[PP_ROLE_AT_BARRIER]) {
    role.cause = PP_LOST_uneven_threads;
  } else if (alone && threads[PP_ROLE_IN_OPENMP]) {
    role.cause = PP_LOST_serial;
  } else if (!is_saturated && thread->spells > 1 &&
             (threads[PP_ROLE_FOR_REQUEST] || threads[PP_ROLE_FOR_CLOCK])) {
    role = (struct pp_role){.cause = PP_LOST_idle};
  } else if (alone && is_first(thread)) {
    role.cause = PP_LOST_serial;
  } else {
    role.cause =
        threads[PP_ROLE_FOR_THREAD] || threads[PP_ROLE_FOR_PIPE] || threads[PP_ROLE_IN_POOL]
            ? PP_LOST_stage
            : PP_LOST_uneven_threads;
    role.other = thread->said.marks.entry && !is_first(thread)
                     ? pp_place_of(thread->said.marks.entry)
                     : NULL;
  }
  return role;
}

/* The role of the threads that have the blame for idle cores. */
static int culprits_of(const struct census *census) {
  const int64_t *threads = census->threads;
  bool team_waits = threads[PP_ROLE_AT_BARRIER] || threads[PP_ROLE_IN_OPENMP];
  const int order[] = {
      PP_ROLE_WORKS,     PP_ROLE_LOSES,     team_waits ? PP_ROLE_FOR_PIPE : PP_ROLE_FOR_REQUEST,
      PP_ROLE_FOR_PIPE,  PP_ROLE_FOR_CLOCK, PP_ROLE_FOR_REQUEST,
      PP_ROLE_IN_OPENMP, PP_ROLE_IN_POOL,   PP_ROLE_AT_BARRIER};
  for (unsigned i = 0; i < sizeof order / sizeof *order; i++)
    if (threads[order[i]])
      return order[i];
  return PP_ROLE_COUNT;
}

static struct pp_role fault_of(const struct pp_watched *thread, const struct census *census) {
  struct pp_role role = thread->role;
  bool in_team = thread->doing.part == PP_IN_TEAM;
  switch (role.kind) {
  case PP_ROLE_WORKS:
    return fault_of_worker(thread, census);
  case PP_ROLE_LOSES:
    return role;
  case PP_ROLE_FOR_PIPE:
    role.cause = PP_LOST_io;
    return role;
  case PP_ROLE_IN_OPENMP:
    return (struct pp_role){.cause = PP_LOST_scheduling, .site = role.site};
  case PP_ROLE_IN_POOL:
    role.cause = PP_LOST_scheduling;
    return role;
  case PP_ROLE_AT_BARRIER:
    role.cause = role.site && pp_site_key(role.site)->api == PROFPASS_API_MPI ? PP_LOST_mpi
                                                                              : PP_LOST_unexplained;
    return role;
  default:
    /* A sleep that the rest of its team waits out is as bad as work. */
    role.site = in_team ? thread->doing.construct : 0;
    role.cause = role.kind != PP_ROLE_FOR_CLOCK                  ? PP_LOST_idle
                 : in_team && census->threads[PP_ROLE_IN_OPENMP] ? PP_LOST_uneven_loop
                 : census->threads[PP_ROLE_AT_BARRIER]           ? PP_LOST_uneven_threads
                                                                 : PP_LOST_idle;
    return role;
  }
}

static struct pp_role lack_of_cpu(const struct pp_watched *thread, const struct census *census) {
  if (!census->is_bound)
    return (struct pp_role){.cause = PP_LOST_no_cpu};
  return (struct pp_role){.cause = PP_LOST_binding,
                          .place = thread->entry ? pp_place_of(thread->entry) : NULL,
                          .site = thread->doing.construct};
}

/* A thread that is slow for want of a CPU is not to blame for that part. Serial code would be
 * serial anyway. */
static void charge_idle_cores(struct pp_watch *watch, const struct census *census, double idle) {
  int culprits = culprits_of(census);
  double ticks = (double)census->ticks;
  if (culprits == PP_ROLE_COUNT)
    return charge(watch, &(struct pp_role){.cause = PP_LOST_unexplained}, idle * ticks, ticks);
  ticks /= (double)census->threads[culprits];
  bool may_grow = watch->cores < watch->allowed_cores || watch->is_rank;
  PP_EACH_WATCHED (watch, thread) {
    if ((int)thread->role.kind != culprits || !takes_part(thread))
      continue;
    struct pp_role fault = fault_of(thread, census);
    if (culprits == PP_ROLE_WORKS && thread->behind_ns > 0 && idle > 0.5) {
      thread->behind_ns -= census->ns;
      fault = thread->setback;
    }
    double own = culprits == PP_ROLE_WORKS && fault.cause != PP_LOST_serial ? granted(thread) : 1;
    if (census->is_bound && fault.cause != PP_LOST_serial)
      own = 0;
    struct pp_role lack = lack_of_cpu(thread, census);
    charge(watch, &fault, idle * ticks * own, may_grow || idle > 0.5 ? ticks * own : 0);
    charge(watch, &lack, idle * ticks * (1 - own), may_grow ? ticks * (1 - own) : 0);
    if (watch->is_rank && fault.cause != PP_LOST_mpi && fault.cause != PP_LOST_mpi_startup &&
        fault.cause != PP_LOST_profiler && culprits != PP_ROLE_IN_OPENMP)
      pp_add_to_step(watch, thread->role.place, (int64_t)(ticks * own));
  }
}

/* Takes up to `wanted` of the cores that are left, and returns the share that it got. */
static double take(double *left, double wanted) {
  double taken = wanted < *left ? wanted : *left;
  *left -= taken;
  return wanted > 0 ? taken / wanted : 0;
}

static struct pp_core_time_row *begin_stretch(struct pp_watch *watch, int64_t ns,
                                              int64_t until_ns) {
  struct pp_core_time_row *all = pp_row(watch->table, PP_TABLE_core_time, NULL);
  pp_history_turn(&watch->history, watch->table, !pp_has(all->looks), ns, until_ns);
  pp_add(&all->looks, 1);
  return all;
}

void pp_blame_stop(struct pp_watch *watch, int64_t ns, int64_t until_ns) {
  struct pp_core_time_row *all = begin_stretch(watch, ns, until_ns);
  int64_t ticks = (int64_t)pp_ns_to_ticks((uint64_t)ns);
  pp_add(&all->available_ns, watch->cores * ticks);
  charge(watch, &(struct pp_role){.cause = PP_LOST_idle}, (double)(watch->cores * ticks),
         (double)ticks);
}

void pp_blame(struct pp_watch *watch, int64_t ns, int64_t until_ns) {
  struct pp_core_time_row *all = begin_stretch(watch, ns, until_ns);
  add_cores(watch, all, pp_count_cores(watch, ns));
  pp_settle_step(watch);
  note_setbacks(watch, ns);
  struct census census = take_census(watch, ns);
  double ticks = (double)census.ticks;
  double left = (double)watch->cores;
  double useful = take(&left, census.running);
  /* With more threads than cores, one that waits costs nothing while another is ready to work. */
  double queued = take(&left, census.queued);
  double losing = take(&left, census.losing);
  pp_add(&all->available_ns, watch->cores * census.ticks);
  pp_add(&all->useful_ns, (int64_t)(useful * census.running * ticks));
  PP_EACH_WATCHED (watch, thread) {
    if (thread->role.kind == PP_ROLE_LOSES)
      charge(watch, &thread->role, losing * ticks, 0);
    if (thread->role.kind != PP_ROLE_WORKS)
      continue;
    struct pp_role work = {.cause = PP_USEFUL, .place = thread->role.place};
    struct pp_role lack = lack_of_cpu(thread, &census);
    charge(watch, &work, useful * granted(thread) * ticks, 0);
    charge(watch, &lack, queued * (1 - granted(thread)) * ticks, 0);
    if (thread->doing.construct)
      pp_add(&PP_LIVE_ROW(watch->table, construct_threads, thread->doing.construct, 0, 0,
                          thread->table->live.number + 1)
                  ->busy_ns,
             (int64_t)(granted(thread) * ticks));
  }
  charge_idle_cores(watch, &census, left);
  pp_sample_rank(watch, census.ticks);
}
