/* Keeps each thread's stack of held locks, in rows that a reader of a live or dead run can see. */
#include "rt/core/probe/threads.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/store.h"
#include "rt/families/locks/locks.h"
#include "rt/os/clock.h"

_Thread_local struct pp_own_locks pp_own __attribute__((tls_model("initial-exec")));

void pp_own_locks_are(const struct pp_thread_locks *locks) {
  pp_own.caches = locks->caches;
  PP_FENCE();
  pp_own.deepest = locks->caches ? locks->deepest : NULL;
}

struct pp_thread_locks *pp_thread_locks_of(struct pp_thread *thread) {
  struct pp_thread_locks *locks = thread->family[PROFPASS_FAMILY_LOCKS];
  if (locks)
    return locks;
  struct pp_awaited_locks_row *awaited = PP_LIVE_ROW(thread, awaited_locks, 0, 0, 0);
  locks = (void *)awaited == thread->spare_row ? NULL : pp_thread_alloc(thread, sizeof *locks);
  if (!locks)
    return NULL;
  locks->deepest = locks->holds;
  locks->holds->row.lock = PP_ABSENT; /* no lock has that address */
  locks->thread = thread;
  locks->awaited = awaited;
  locks->next = __atomic_load_n(&pp_locks_process->threads, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(&pp_locks_process->threads, &locks->next, locks, true,
                                      __ATOMIC_RELEASE, __ATOMIC_RELAXED))
    ;
  PP_PUBLISH(thread->family[PROFPASS_FAMILY_LOCKS], locks);
  pp_own = (struct pp_own_locks){.top = locks->holds};
  return locks;
}

struct pp_hold *pp_find_hold(struct pp_thread_locks *locks, const void *lock) {
  for (struct pp_hold *hold = locks->holds + 1; hold <= pp_own.top; hold++)
    if (hold->row.lock == (intptr_t)lock)
      return hold;
  return NULL;
}

/* Rows keep their places, so it is their values that move down. */
void pp_remove_hold(struct pp_hold *hold) {
  for (const struct pp_hold *top = pp_own.top; hold < top; hold++) {
    hold->row.lock = PP_ABSENT;
    PP_FENCE();
    hold->row.site = hold[1].row.site;
    hold->row.shared = hold[1].row.shared;
    PP_FENCE();
    hold->row.lock = hold[1].row.lock;
    hold->origin = hold[1].origin;
    hold->stamp = hold[1].stamp;
    if (pp_hold_flags(hold) & PP_HOLD_TIMED)
      hold->timed = hold[1].timed;
  }
  hold->row.lock = hold->row.site = hold->row.shared = PP_ABSENT;
  pp_own.top = hold - 1;
}

struct pp_hold *pp_push_hold(struct pp_thread *thread, const void *lock, uint32_t id, bool shared) {
  struct pp_thread_locks *locks = thread->family[PROFPASS_FAMILY_LOCKS];
  /* The oldest is the likeliest to have been released by code that has no probes. */
  if (pp_own.top == locks->holds + PP_MAX_HOLDS)
    pp_remove_hold(locks->holds + 1);
  struct pp_hold *hold = pp_own.top + 1;
  if (hold > locks->deepest) {
    if (!pp_place_row(thread, (struct pp_live_row *)hold, PP_TABLE_held_locks,
                      (const int64_t[]){0, 0, 0, pp_own.top - locks->holds}))
      return NULL;
    PP_PUBLISH(locks->deepest, hold);
    pp_own_locks_are(locks);
  }
  pp_own.top = hold;
  hold->origin = (struct pp_origin){0};
  hold->stamp = pp_latest_look();
  hold->row.site = id;
  hold->row.shared = shared ? true : PP_ABSENT;
  hold->row.lock = (intptr_t)lock;
  return hold;
}

/* Some programs release a lock on another thread than took it. If that thread's row stayed, its
 * next wait for the lock would look like a deadlock. */
static void forget_elsewhere(const void *lock, int owner) {
  for (struct pp_thread_locks *locks =
           __atomic_load_n(&pp_locks_process->threads, __ATOMIC_ACQUIRE);
       locks && owner; locks = locks->next) {
    if (owner != PP_ANY_OWNER && owner != (int)locks->thread->live.tid)
      continue;
    const struct pp_hold *deepest = __atomic_load_n(&locks->deepest, __ATOMIC_ACQUIRE);
    for (struct pp_hold *hold = locks->holds + 1; hold <= deepest; hold++) {
      struct pp_held_locks_row *row = &hold->row;
      int64_t expected = (intptr_t)lock;
      if (row->lock == expected && !pp_has(row->shared))
        __atomic_compare_exchange_n(&row->lock, &expected, PP_ABSENT, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    }
  }
}

uint32_t pp_end_hold(struct pp_thread *thread, const void *lock, int owner, uint64_t now) {
  struct pp_thread_locks *locks = thread->family[PROFPASS_FAMILY_LOCKS];
  const struct pp_hold *oldest = locks ? pp_find_hold(locks, lock) : NULL;
  if (!oldest) {
    if (owner != (int)thread->live.tid)
      forget_elsewhere(lock, owner);
    return 0;
  }
  struct pp_hold *hold = pp_own.top;
  while (hold > oldest && hold->row.lock != (intptr_t)lock)
    hold--;
  bool awaited = hold == oldest && pp_contention_has_waiters(lock);
  bool timed = pp_hold_flags(hold) & PP_HOLD_TIMED;
  bool seen = hold == oldest && !pp_hold_flags(hold) && hold->stamp != pp_latest_look();
  if (!now && (awaited || timed || seen))
    now = pp_now_if_timing();
  uint32_t id = (uint32_t)hold->row.site;
  uint64_t taken = timed ? hold->timed.start : 0;
  uint64_t waited =
      awaited ? pp_contention_release(lock, id, pp_has(hold->row.shared), taken, now) : 0;
  uint64_t held = !pp_recording() ? 0
                  : timed         ? pp_add_timed_hold(&hold->timed, now)
                  : seen          ? pp_add_seen_hold(thread, hold, now)
                                  : 0;
  if ((waited || held) && id)
    PP_TELL(lock_released, thread, id, lock, hold->origin, waited, held);
  pp_remove_hold(hold);
  return id;
}

void pp_releasing(const void *lock, int owner, uint64_t now) {
  if (!pp_link->table) {
    forget_elsewhere(lock, owner);
    return;
  }
  struct pp_thread *thread = pp_thread_claim();
  if (!thread)
    return;
  pp_end_hold(thread, lock, owner, now);
  pp_thread_release(thread);
}

void pp_tell_of_holds(struct pp_thread_locks *locks, uint32_t id, struct pp_origin origin) {
  struct pp_thread *thread =
      pp_own.top > locks->holds && PP_IS_HEARD(lock_kept) ? pp_thread_claim() : NULL;
  if (!thread)
    return;
  for (const struct pp_hold *hold = locks->holds + 1; hold <= pp_own.top; hold++)
    if (hold->row.site > 0)
      PP_TELL(lock_kept, thread, (uint32_t)hold->row.site, hold - locks->holds - 1, hold->origin);
  PP_TELL(lock_kept, thread, id, PP_AWAITED_DEPTH, origin);
  pp_thread_release(thread);
}

void pp_drop_holds(struct pp_thread_locks *locks) {
  pp_own = (struct pp_own_locks){0};
  if (!locks)
    return;
  for (pp_own.top = locks->deepest; pp_own.top > locks->holds;)
    pp_remove_hold(pp_own.top);
  pp_own_locks_are(locks);
  struct pp_awaited_locks_row *awaited = locks->awaited;
  awaited->lock = awaited->site = awaited->shared = awaited->has_deadline = PP_ABSENT;
}
