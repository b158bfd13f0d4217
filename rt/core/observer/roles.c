/* Gives each thread a role: first from what it shows itself, then from what the others do. */
#include "rt/core/observer/roles.h"

#include "rt/base/buffer.h"
#include "rt/base/value.h"
#include "rt/core/observer/fights.h"
#include "rt/core/observer/places.h"
#include "rt/core/store/sites.h"

#include <string.h>

/* Each thread is held against this many others, so that a look takes linear time. */
enum { MOST_COMPARED = 64, LINE_BYTES = 64 };

static void lose(struct pp_role *role, enum pp_cause cause) {
  role->kind = PP_ROLE_LOSES;
  role->cause = cause;
}

static const char *callee_at(const struct pp_code_place *place) {
  return place->callee ? pp_site_key((uint32_t)place->callee)->name : "";
}

/* A library's own mutex sleeps on a futex that looks like a condition's. Only its name tells. */
static bool takes_lock(const char *callee) {
  const char *at = strstr(callee, "lock");
  return (strstr(callee, "Lock") || (at && (at == callee || !strchr("bBcC", at[-1])))) &&
         !strstr(callee, "ait");
}

static struct pp_blockage blockage_of(struct pp_watched *thread) {
  if (!thread->has_blockage)
    thread->blockage = pp_blockage_of(thread->tid, &thread->files);
  thread->has_blockage = true;
  return thread->blockage;
}

static void blocked_outside_waits(struct pp_watch *watch, struct pp_watched *thread) {
  struct pp_role *role = &thread->role;
  int what = blockage_of(thread).what;
  if (what == PP_ON_THREAD && takes_lock(callee_at(role->place)))
    what = PP_ON_LOCK;
  if ((what == PP_ON_UNKNOWN || what == PP_ON_NOTHING) &&
      pp_has_activity(role->place, PROFPASS_ACTIVITY_IO))
    what = PP_ON_DISK;
  if (what == PP_ON_NOTHING && pp_is_fought_over(watch, role->place->callee))
    what = PP_ON_LOCK;
  if (what == PP_ON_LOCK && role->place->callee)
    pp_note_fight(watch, role->place->callee);
  if (what == PP_ON_LOCK || what == PP_ON_DISK)
    lose(role, what == PP_ON_LOCK ? PP_LOST_library : PP_LOST_io);
  else
    role->kind = what == PP_ON_PIPE      ? PP_ROLE_FOR_PIPE
                 : what == PP_ON_CLOCK   ? PP_ROLE_FOR_CLOCK
                 : what == PP_ON_REQUEST ? PP_ROLE_FOR_REQUEST
                                         : PP_ROLE_FOR_THREAD;
}

/* A call of MPI's that is no site. Those that start or end MPI may be known only by name. */
static bool is_in_mpi(const struct pp_doing *doing, const char *callee) {
  if (!doing->has_joined)
    return doing->is_in_mpi || pp_starts_with(callee, "MPI_") || pp_starts_with(callee, "mpi_") ||
           strstr(callee, "mpi::");
  return doing->is_in_mpi &&
         !(doing->mpi_caller && pp_site_key(doing->mpi_caller)->api == PROFPASS_API_MPI);
}

/* This call of the pool's does the work itself, on every thread. */
static bool sorts_in_pool(const char *callee) {
  return pp_starts_with(callee, "tbb::") && strstr(callee, "parallel_sort");
}

/* Such a call runs the user's code, which has places of its own, and looks for more to run. */
static bool is_pools(const char *callee) {
  return pp_starts_with(callee, "tbb::") && !sorts_in_pool(callee) &&
         (strstr(callee, "parallel_") || strstr(callee, "wait") || strstr(callee, "execute"));
}

static void outside_waits(struct pp_watch *watch, struct pp_watched *thread) {
  struct pp_role *role = &thread->role;
  const char *callee = callee_at(role->place);
  bool is_outside = !thread->said.marks.place && !thread->doing.construct;
  watch->has_library_pool |= pp_starts_with(callee, "tbb::");
  if (is_in_mpi(&thread->doing, callee))
    lose(role, thread->doing.has_joined ? PP_LOST_message : PP_LOST_mpi_startup);
  else if (pp_has_activity(role->place, PROFPASS_ACTIVITY_SPIN))
    lose(role, PP_LOST_spin);
  else if (is_pools(callee) || (is_outside && watch->has_library_pool))
    role->kind = pp_is_ready(thread) ? PP_ROLE_IN_POOL : PP_ROLE_FOR_THREAD;
  else if (is_outside && pp_is_ready(thread))
    lose(role, PP_LOST_unseen);
  else if (is_outside)
    role->kind = PP_ROLE_FOR_THREAD;
  else if (pp_starts_with(callee, "__kmpc_omp_task") && (role->site = thread->doing.construct))
    lose(role, PP_LOST_scheduling);
  else if (!pp_is_ready(thread))
    blocked_outside_waits(watch, thread);
  else if (takes_lock(callee) && pp_is_fought_over(watch, role->place->callee))
    lose(role, PP_LOST_library);
  else
    role->kind = PP_ROLE_WORKS;
}

static void in_message(struct pp_watched *thread, enum profpass_api api) {
  struct pp_role *role = &thread->role;
  if (api == PROFPASS_API_MPI && thread->doing.is_rank)
    lose(role, PP_LOST_mpi);
  else if (api == PROFPASS_API_MPI)
    role->kind = PP_ROLE_AT_BARRIER;
  else if (api == PROFPASS_API_NCCL || api == PROFPASS_API_SHMEM)
    lose(role, PP_LOST_message);
  else
    role->kind = pp_is_ready(thread)           ? PP_ROLE_WORKS
                 : api == PROFPASS_API_SOCKETS ? PP_ROLE_FOR_REQUEST
                                               : PP_ROLE_FOR_THREAD;
}

/* A condition's waiter that has been woken may be blocked again, at the mutex. */
static void in_idle_wait(struct pp_watched *thread) {
  if (!pp_is_ready(thread) && blockage_of(thread).what == PP_ON_LOCK) {
    thread->doing.awaited = thread->blockage.address;
    lose(&thread->role, PP_LOST_lock);
  } else {
    thread->role.kind = thread->doing.part == PP_IN_JOIN ? PP_ROLE_NONE : PP_ROLE_FOR_THREAD;
  }
}

static void assign_own_role(struct pp_watch *watch, struct pp_watched *thread) {
  static const struct pp_site_key no_site;
  struct pp_role *role = &thread->role;
  const struct pp_site_key *site = thread->site ? pp_site_key(thread->site) : &no_site;
  enum profpass_activity activity = site->activity;
  bool in_openmp = site->api == PROFPASS_API_OPENMP || site->api == PROFPASS_API_OPENMP_TASKS;
  int part = thread->doing.part;
  /* OpenMP's waits run tasks, and its first thread has none while it starts or ends a region. */
  if (in_openmp && activity != PROFPASS_ACTIVITY_LOCK && (part == PP_IN_TEAM || part == PP_IN_SOLO))
    activity = PROFPASS_ACTIVITY_WORKING;
  role->site = thread->site;
  if (thread->in_runtime && thread->is_fair) {
    role->site = 0;
    lose(role, PP_LOST_profiler);
  } else if (part == PP_IN_SPAWN || part == PP_IN_SCHEDULER || (in_openmp && part == PP_IN_JOIN)) {
    role->site = thread->doing.construct ? thread->doing.construct : thread->site;
    role->kind = PP_ROLE_IN_OPENMP;
    if (part == PP_IN_SPAWN)
      lose(role, PP_LOST_scheduling);
  } else if (site->api == PROFPASS_API_MPI || site->api == PROFPASS_API_NCCL ||
             site->api == PROFPASS_API_SHMEM || site->api == PROFPASS_API_SOCKETS ||
             activity == PROFPASS_ACTIVITY_MESSAGE) {
    in_message(thread, site->api);
  } else if (activity == PROFPASS_ACTIVITY_LOCK &&
             !pp_has_activity(role->place, PROFPASS_ACTIVITY_SPIN)) {
    lose(role, PP_LOST_lock);
  } else if (activity == PROFPASS_ACTIVITY_DEVICE) {
    lose(role, PP_LOST_device);
  } else if (activity == PROFPASS_ACTIVITY_BARRIER) {
    role->kind = PP_ROLE_AT_BARRIER;
  } else if (activity == PROFPASS_ACTIVITY_IDLE) {
    in_idle_wait(thread);
  } else {
    role->site = 0;
    outside_waits(watch, thread);
  }
}

static struct pp_watched *next_of(const struct pp_watch *watch, struct pp_watched *thread) {
  return (char *)(thread + 1) < (char *)watch->threads.data + watch->threads.size
             ? thread + 1
             : watch->threads.data;
}

typedef bool relation(const struct pp_watched *thread, const struct pp_watched *other);

static struct pp_watched *find_other(const struct pp_watch *watch, struct pp_watched *thread,
                                     relation *is_related) {
  struct pp_watched *other = next_of(watch, thread);
  for (int i = 0; i < MOST_COMPARED && other != thread; i++, other = next_of(watch, other))
    if (other->table && other->role.place && is_related(thread, other))
      return other;
  return NULL;
}

static uint32_t site_of_hold(const struct pp_watched *holder, uintptr_t lock) {
  for (unsigned i = 0; lock && i < PP_NOTED_HOLDS; i++)
    if (holder->doing.holds[i].lock == lock)
      return holder->doing.holds[i].site;
  return 0;
}

static bool holds_its_lock(const struct pp_watched *thread, const struct pp_watched *other) {
  return site_of_hold(other, thread->doing.awaited);
}

static bool works(const struct pp_watched *thread, const struct pp_watched *other) {
  (void)thread;
  return other->role.kind == PP_ROLE_WORKS;
}

static bool works_with_its_word(const struct pp_watched *thread, const struct pp_watched *other) {
  uintptr_t word = thread->said.shared_word;
  return works(thread, other) && (other->said.shared_word == word || site_of_hold(other, word));
}

/* The other need not be at its atomic now: a line that it wrote last has to come from its cache. */
static bool shares_its_line(const struct pp_watched *thread, const struct pp_watched *other) {
  return pp_wants_core(other) && pp_is_ready(other) &&
         other->said.shared_word / LINE_BYTES == thread->said.shared_word / LINE_BYTES;
}

static bool works_in_library(const struct pp_watched *thread, const struct pp_watched *other) {
  return works(thread, other) && other->role.place->callee;
}

static bool gives_pool_work(const struct pp_watched *thread, const struct pp_watched *other) {
  return works(thread, other) && sorts_in_pool(callee_at(other->role.place));
}

/* Such as sqlite3_exec and sqlite3_step. */
static bool works_in_its_library(const struct pp_watched *thread, const struct pp_watched *other) {
  enum { SHORTEST_PREFIX = 3 };
  const char *callee = callee_at(thread->role.place);
  size_t length = strcspn(callee, "_:");
  return works(thread, other) && length >= SHORTEST_PREFIX && callee[length] &&
         strncmp(callee, callee_at(other->role.place), length + 1) == 0;
}

/* A holder that sleeps loses its own core to the lock too. */
static void find_holder(struct pp_watch *watch, struct pp_watched *thread) {
  struct pp_watched *holder = find_other(watch, thread, holds_its_lock);
  if (!holder) {
    thread->role.place = pp_place_of(0);
    return;
  }
  thread->role.place = holder->role.place;
  thread->role.holder = site_of_hold(holder, thread->doing.awaited);
  if (!pp_is_ready(holder) && !(pp_wants_core(holder) && holder->role.cause == PP_LOST_lock))
    holder->role = thread->role;
}

static void hold_against_others(struct pp_watch *watch, struct pp_watched *thread) {
  struct pp_role *role = &thread->role;
  const struct pp_watched *other = NULL;
  if (role->kind == PP_ROLE_LOSES && role->cause == PP_LOST_lock && !role->holder) {
    find_holder(watch, thread);
  } else if (role->kind == PP_ROLE_LOSES && role->cause == PP_LOST_spin) {
    if ((other = find_other(watch, thread, works_with_its_word)) ||
        (other = find_other(watch, thread, works)))
      role->other = other->role.place;
  } else if (role->kind == PP_ROLE_FOR_CLOCK && role->place->callee &&
             !pp_has_activity(role->place, PROFPASS_ACTIVITY_SLEEP)) {
    /* A library may sleep between its tries at a lock. */
    if (find_other(watch, thread, works_in_its_library))
      pp_note_fight(watch, role->place->callee);
    if (pp_is_fought_over(watch, role->place->callee) && find_other(watch, thread, works))
      lose(role, PP_LOST_library);
  } else if (role->kind == PP_ROLE_IN_POOL) {
    if ((other = find_other(watch, thread, gives_pool_work)))
      *role = other->role;
  } else if (role->kind != PP_ROLE_WORKS) {
    return;
  } else if (pp_has_activity(role->place, PROFPASS_ACTIVITY_ATOMIC)) {
    if (thread->said.shared_word && (other = find_other(watch, thread, shares_its_line)))
      lose(role, other->said.shared_word == thread->said.shared_word ? PP_LOST_atomic
                                                                     : PP_LOST_false_sharing);
  } else if (pp_is_in_fight(watch, thread)) {
    /* The kernel's time is lost, and so is that of all but one of the threads in the call. */
    other = find_other(watch, thread, works_in_library);
    if (other ? pp_is_fought_over(watch, other->role.place->callee)
              : thread->stretch.unblamed_ns > 0 && find_other(watch, thread, works)) {
      thread->stretch.unblamed_ns -= thread->used_ns;
      lose(role, PP_LOST_library);
    }
  }
}

void pp_assign_roles(struct pp_watch *watch) {
  enum { AVERAGED_LOOKS = 32 };
  PP_EACH_WATCHED (watch, thread) {
    bool wanted_core = pp_wants_core(thread);
    bool is_known = thread->table && !thread->table->live.finished;
    thread->role = (struct pp_role){.place = pp_place_of(is_known ? thread->said.marks.place : 0)};
    if (is_known && thread->role.place)
      assign_own_role(watch, thread);
    else if (thread->role.place && pp_is_ready(thread) && thread->used_ns && !thread->table)
      lose(&thread->role, PP_LOST_unseen);
    thread->spells += pp_wants_core(thread) && !wanted_core;
    thread->recent_activity +=
        (pp_wants_core(thread) * PP_WHOLE - thread->recent_activity) / AVERAGED_LOOKS;
  }
  PP_EACH_WATCHED (watch, thread)
    hold_against_others(watch, thread);
}
