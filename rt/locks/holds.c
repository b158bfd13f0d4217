/* Keeps each thread's stack of held locks, in rows that a reader of a live or dead run can see. */
#include "rt/locks/locks.h"

/* The bottom of every stack. No lock has its address. */
static struct pp_held_locks_row no_hold = {.lock = PP_ABSENT};

_Thread_local struct pp_locker *pp_own_locker __attribute__((tls_model("initial-exec")));

struct pp_locker *pp_locker_of(struct pp_thread *thread) {
  struct pp_locker *locker = thread->family[PROFPASS_FAMILY_LOCKS];
  if (locker)
    return locker;
  struct pp_awaited_locks_row *awaited = PP_LIVE_ROW(thread, awaited_locks, 0, 0, 0);
  locker = (void *)awaited == thread->spare_row ? NULL : pp_thread_alloc(thread, sizeof *locker);
  if (!locker)
    return NULL;
  for (size_t i = 0; i < 1 << PP_USE_BITS; i++)
    locker->uses[i] = &pp_no_use;
  locker->top = locker->holds;
  locker->top->row = &no_hold;
  locker->thread = thread;
  locker->awaited = awaited;
  locker->random = thread->random;
  locker->next = __atomic_load_n(&pp_locks_process->lockers, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(&pp_locks_process->lockers, &locker->next, locker, true,
                                      __ATOMIC_RELEASE, __ATOMIC_RELAXED))
    ;
  return pp_own_locker = thread->family[PROFPASS_FAMILY_LOCKS] = locker;
}

struct pp_hold *pp_find_hold(struct pp_locker *locker, const void *lock) {
  for (struct pp_hold *hold = locker->holds + 1; hold <= locker->top; hold++)
    if (hold->row->lock == (intptr_t)lock)
      return hold;
  return NULL;
}

/* Rows keep their places, so it is their values that move down. */
static void remove_hold(struct pp_locker *locker, struct pp_hold *hold) {
  for (; hold < locker->top; hold++) {
    struct pp_held_locks_row *row = hold->row;
    row->lock = PP_ABSENT;
    PP_FENCE();
    row->site = hold[1].row->site;
    row->shared = hold[1].row->shared;
    PP_FENCE();
    row->lock = hold[1].row->lock;
    *hold = hold[1];
    hold->row = row;
  }
  hold->row->lock = hold->row->site = hold->row->shared = PP_ABSENT;
  hold->flags = 0;
  locker->top--;
}

struct pp_hold *pp_push_hold(struct pp_thread *thread, const void *lock, uint32_t id, bool shared) {
  struct pp_locker *locker = thread->family[PROFPASS_FAMILY_LOCKS];
  /* The oldest is the likeliest to have been released by code that has no probes. */
  if (locker->top == locker->holds + PP_MAX_HOLDS)
    remove_hold(locker, locker->holds + 1);
  struct pp_hold *hold = locker->top + 1;
  if (!hold->row) {
    void *row = PP_LIVE_ROW(thread, held_locks, 0, 0, 0, locker->top - locker->holds);
    if (row == thread->spare_row)
      return NULL;
    PP_PUBLISH(hold->row, row);
  }
  locker->top = hold;
  hold->origin = (struct pp_origin){0};
  hold->row->site = id;
  hold->row->shared = shared ? true : PP_ABSENT;
  hold->row->lock = (intptr_t)lock;
  return hold;
}

/* Some programs release a lock on another thread than took it. If that thread's row stayed, its
 * next wait for the lock would look like a deadlock. */
static void forget_elsewhere(const void *lock, int owner) {
  for (struct pp_locker *locker = __atomic_load_n(&pp_locks_process->lockers, __ATOMIC_ACQUIRE);
       locker && owner; locker = locker->next) {
    if (owner != PP_ANY_OWNER && owner != (int)locker->thread->live.tid)
      continue;
    const struct pp_hold *top = __atomic_load_n(&locker->top, __ATOMIC_RELAXED);
    for (const struct pp_hold *hold = locker->holds + 1; hold <= top; hold++) {
      struct pp_held_locks_row *row = __atomic_load_n(&hold->row, __ATOMIC_ACQUIRE);
      int64_t expected = (intptr_t)lock;
      if (row && row->lock == expected && !pp_has(row->shared))
        __atomic_compare_exchange_n(&row->lock, &expected, PP_ABSENT, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    }
  }
}

uint32_t pp_end_hold(struct pp_thread *thread, const void *lock, int owner, uint64_t now) {
  struct pp_locker *locker = thread->family[PROFPASS_FAMILY_LOCKS];
  const struct pp_hold *oldest = locker ? pp_find_hold(locker, lock) : NULL;
  if (!oldest) {
    if (owner != (int)thread->live.tid)
      forget_elsewhere(lock, owner);
    return 0;
  }
  struct pp_hold *hold = locker->top;
  while (hold > oldest && hold->row->lock != (intptr_t)lock)
    hold--;
  bool awaited = hold == oldest && pp_board_has_waiters(lock);
  if (!now && (awaited || (hold->flags & PP_HOLD_TIMED)))
    now = pp_now_if_timing();
  uint32_t id = (uint32_t)hold->row->site;
  uint64_t taken = hold->flags & PP_HOLD_TIMED ? hold->start : 0;
  uint64_t waited = awaited ? pp_board_release(lock, id, pp_has(hold->row->shared), taken, now) : 0;
  uint64_t held =
      (hold->flags & PP_HOLD_TIMED) && pp_recording() ? pp_use_add_hold(thread, hold, now) : 0;
  if ((waited || held) && id && pp_holders.released)
    pp_holders.released(thread, id, lock, hold->origin, waited, held);
  remove_hold(locker, hold);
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

void pp_tell_of_holds(struct pp_locker *locker, uint32_t id, struct pp_origin origin) {
  struct pp_thread *thread =
      locker->top > locker->holds && pp_holders.kept ? pp_thread_claim() : NULL;
  if (!thread)
    return;
  for (const struct pp_hold *hold = locker->holds + 1; hold <= locker->top; hold++)
    if (hold->row->site > 0)
      pp_holders.kept(thread, (uint32_t)hold->row->site, hold - locker->holds - 1, hold->origin);
  pp_holders.kept(thread, id, PP_AWAITED_DEPTH, origin);
  pp_thread_release(thread);
}

void pp_drop_holds(struct pp_locker *locker) {
  while (locker->top > locker->holds)
    remove_hold(locker, locker->top);
  struct pp_awaited_locks_row *awaited = locker->awaited;
  awaited->lock = awaited->site = awaited->shared = awaited->has_deadline = PP_ABSENT;
}
