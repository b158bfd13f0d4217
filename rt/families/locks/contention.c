/* Shares each wait out among the sites that held the lock meanwhile.
 *
 * While a lock has waiters, each release adds the time since the last one to its site's tally on
 * the lock's record of contention. A waiter compares the tallies before and after. Nothing here is
 * locked: a race, or two busy locks in one record, can only leave a wait with no holder or shift a
 * little of it. */
#include "rt/core/store/rows.h"
#include "rt/families/locks/locks.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

void pp_contention_arrive(struct pp_waiter *waiter, const void *lock, uint64_t now) {
  struct pp_contention *record = pp_contention_of(lock);
  pp_prefetch_to_write(record);
  waiter->lock = lock;
  waiter->releases = LOAD(record->releases);
  waiter->exclusive_releases = LOAD(record->exclusive_releases);
  bool first = __atomic_fetch_add(&record->waiters, 1, __ATOMIC_RELAXED) == 0;
  if (first) {
    STORE(record->lock, lock);
    STORE(record->since, now);
  }
  for (unsigned i = 0; i < PP_TALLIES; i++) {
    /* Tallies only grow, so a new holder can take over an old one's. */
    waiter->ticks[i] = LOAD(record->tallies[i].ticks);
    if (first && LOAD(record->tallies[i].holder))
      STORE(record->tallies[i].holder, 0);
  }
}

uint64_t pp_contention_release(const void *lock, uint32_t holder, bool shared, uint64_t taken,
                               uint64_t now) {
  struct pp_contention *record = pp_contention_of(lock);
  STORE(record->released, (uint32_t)(uintptr_t)lock);
  STORE(record->releases, LOAD(record->releases) + 1);
  if (!shared)
    STORE(record->exclusive_releases, LOAD(record->exclusive_releases) + 1);
  if (LOAD(record->lock) != lock)
    return 0;
  uint64_t since = LOAD(record->since);
  int64_t ticks = (int64_t)(now - (taken > since ? taken : since));
  STORE(record->since, now);
  for (unsigned i = 0; i < PP_TALLIES; i++) {
    uint32_t tallied = LOAD(record->tallies[i].holder);
    if (tallied && tallied != holder)
      continue;
    STORE(record->tallies[i].holder, holder);
    /* With no clock, each release counts as one. */
    STORE(record->tallies[i].ticks,
          LOAD(record->tallies[i].ticks) + (ticks > 0 ? (uint64_t)ticks : 1));
    break;
  }
  return ticks > 0 ? (uint64_t)ticks : 0;
}

bool pp_contention_saw_release(const struct pp_waiter *waiter, bool shared) {
  const struct pp_contention *record = pp_contention_of(waiter->lock);
  return LOAD(record->released) == (uint32_t)(uintptr_t)waiter->lock &&
         (shared ? LOAD(record->exclusive_releases) != waiter->exclusive_releases
                 : LOAD(record->releases) != waiter->releases);
}

void pp_contention_blame(struct pp_thread *thread, const struct pp_waiter *waiter,
                         struct pp_lock_use *use, uint64_t ticks) {
  const struct pp_contention *record = pp_contention_of(waiter->lock);
  if (LOAD(record->lock) != waiter->lock)
    return;
  uint64_t gained[PP_TALLIES];
  uint64_t total = 0;
  for (unsigned i = 0; i < PP_TALLIES; i++)
    total += gained[i] = LOAD(record->tallies[i].ticks) - waiter->ticks[i];
  for (unsigned i = 0; i < PP_TALLIES; i++) {
    uint32_t holder = LOAD(record->tallies[i].holder);
    if (!gained[i] || !holder || !total)
      continue;
    struct pp_lock_holders_row *row = use->holder;
    if (!row || (void *)row == thread->spare_row || row->holder != holder)
      row = use->holder =
          PP_LIVE_ROW(thread, lock_holders, 0, 0, (intptr_t)use->lock, use->id, holder);
    pp_add(&row->waits, 1);
    pp_add(&row->wait_ns,
           (int64_t)(gained[i] == total ? ticks : (unsigned __int128)ticks * gained[i] / total));
  }
}

void pp_contention_leave(const struct pp_waiter *waiter) {
  struct pp_contention *record = pp_contention_of(waiter->lock);
  /* A fork during the wait has wiped the record. */
  if (LOAD(record->waiters))
    __atomic_fetch_sub(&record->waiters, 1, __ATOMIC_RELAXED);
}
