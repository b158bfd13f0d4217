/* Shares each wait out among the sites that held the lock meanwhile.
 *
 * While a lock has waiters, each release adds the time since the last one to its site's tally on
 * the lock's board. A waiter compares the tallies before and after. Nothing here is locked: a race,
 * or two busy locks on one board, can only leave a wait with no holder or shift a little of it. */
#include "rt/locks/locks.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

void pp_board_arrive(struct pp_waiter *waiter, const void *lock, uint64_t now) {
  struct pp_board *board = pp_board_of(lock);
  waiter->lock = lock;
  waiter->releases = LOAD(board->releases);
  waiter->exclusive_releases = LOAD(board->exclusive_releases);
  bool first = __atomic_fetch_add(&board->waiters, 1, __ATOMIC_RELAXED) == 0;
  if (first) {
    STORE(board->lock, lock);
    STORE(board->since, now);
  }
  for (unsigned i = 0; i < PP_TALLIES; i++) {
    /* Tallies only grow, so a new holder can take over an old one's. */
    waiter->ticks[i] = LOAD(board->ticks[i]);
    if (first)
      STORE(board->holders[i], 0);
  }
}

uint64_t pp_board_release(const void *lock, uint32_t holder, bool shared, uint64_t taken,
                          uint64_t now) {
  struct pp_board *board = pp_board_of(lock);
  STORE(board->released, lock);
  STORE(board->releases, LOAD(board->releases) + 1);
  if (!shared)
    STORE(board->exclusive_releases, LOAD(board->exclusive_releases) + 1);
  if (LOAD(board->lock) != lock)
    return 0;
  uint64_t since = LOAD(board->since);
  int64_t ticks = (int64_t)(now - (taken > since ? taken : since));
  STORE(board->since, now);
  for (unsigned i = 0; i < PP_TALLIES; i++) {
    uint32_t tallied = LOAD(board->holders[i]);
    if (tallied && tallied != holder)
      continue;
    STORE(board->holders[i], holder);
    /* With no clock, each release counts as one. */
    STORE(board->ticks[i], LOAD(board->ticks[i]) + (ticks > 0 ? (uint64_t)ticks : 1));
    break;
  }
  return ticks > 0 ? (uint64_t)ticks : 0;
}

bool pp_board_saw_release(const struct pp_waiter *waiter, bool shared) {
  const struct pp_board *board = pp_board_of(waiter->lock);
  return LOAD(board->released) == waiter->lock &&
         (shared ? LOAD(board->exclusive_releases) != waiter->exclusive_releases
                 : LOAD(board->releases) != waiter->releases);
}

void pp_board_blame(struct pp_thread *thread, const struct pp_waiter *waiter,
                    const struct pp_lock_use *use, uint64_t ticks) {
  const struct pp_board *board = pp_board_of(waiter->lock);
  if (LOAD(board->lock) != waiter->lock)
    return;
  uint64_t gained[PP_TALLIES];
  uint64_t total = 0;
  for (unsigned i = 0; i < PP_TALLIES; i++)
    total += gained[i] = LOAD(board->ticks[i]) - waiter->ticks[i];
  for (unsigned i = 0; i < PP_TALLIES; i++) {
    uint32_t holder = LOAD(board->holders[i]);
    if (!gained[i] || !holder || !total)
      continue;
    struct pp_lock_holders_row *row =
        PP_LIVE_ROW(thread, lock_holders, 0, 0, (intptr_t)use->lock, use->id, holder);
    pp_add(&row->waits, 1);
    pp_add(&row->wait_ns, (int64_t)((unsigned __int128)ticks * gained[i] / total));
  }
}

void pp_board_leave(const struct pp_waiter *waiter) {
  struct pp_board *board = pp_board_of(waiter->lock);
  /* A fork during the wait has wiped the board. */
  if (LOAD(board->waiters))
    __atomic_fetch_sub(&board->waiters, 1, __ATOMIC_RELAXED);
}
