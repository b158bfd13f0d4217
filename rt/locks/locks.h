/* What the files of the locks family share with each other, by the file that defines it. */
#ifndef PP_LOCKS_H
#define PP_LOCKS_H

#include "rt/holders.h"
#include "rt/locks/operations.h"

enum { PP_USE_BITS = 8, PP_MAX_HOLDS = 48 };

/* One thread's use of one lock at one site. */
struct pp_lock_use {
  const void *lock; /* null in a site's pool, which stands for the locks past the limits */
  uint32_t id;
  uint32_t siblings; /* in a pool: how many locks have a use of their own at the site */
  struct pp_lock_sites_row *row;
  /* Acquisitions below this number need no clock. A reset makes the row's count absent, which is
   * above any unsigned limit. */
  uint64_t until;
  struct pp_node *cursor, *node; /* the latest caller's context, and the site's under it */
  struct pp_lock_use *next;

  uint64_t counted; /* the acquisitions that have been timed, or that a sample stands for */
  uint64_t sampled_at, quiet_at, window_at, window_start;
  uint32_t period;
  uint32_t least_ticks; /* of an uncontended call, + 1; 0 if none was timed */
  uint32_t symbol;      /* see pp_name_static */
};

/* A place in a thread's stack of held locks. The lock and the site are in the row, for readers. */
struct pp_hold {
  struct pp_held_locks_row *row; /* null until the stack first gets so deep */
  struct pp_origin origin;
  uint64_t flags; /* enum pp_hold_flag; the rest counts only while it is TIMED */
  struct pp_lock_use *use;
  uint64_t start;
  bool is_sample; /* its acquisition was not contended */
  uint64_t skipped,
      skipped_ticks; /* the holds that it stands for, and the most they can have taken */
};

enum pp_hold_flag {
  PP_HOLD_TIMED = 1,
  PP_HOLD_WATCHED = 2 /* the lock's own word may not tell of waiters */
};

struct pp_locker {
  struct pp_hold *top;
  struct pp_lock_use *uses[1 << PP_USE_BITS]; /* chains, which end in a use that matches nothing */
  struct pp_hold holds[PP_MAX_HOLDS + 2];     /* the first and the last are never used */
  struct pp_awaited_locks_row *awaited;
  const struct pp_thread *thread;
  uint32_t use_count;
  uint64_t random;
  struct pp_locker *next;
};

/* A record of one lock's waiters, which only they and those who release to them write. */
enum { PP_TALLIES = 6, PP_BOARD_BITS = 9 };
struct pp_board {
  _Alignas(128) uint32_t waiters;
  uint32_t releases, exclusive_releases;
  const void *lock, *released;
  uint64_t since;
  uint32_t holders[PP_TALLIES];
  uint64_t ticks[PP_TALLIES];
};

struct pp_barrier {
  _Alignas(64) const void *address;
  uint64_t arrivals; /* the round in the high half */
  uint64_t first_at[2];
  uint32_t size[2];
};

/* family.c. A forked child finds all of it zero. */
enum { PP_BARRIERS = 256 };
struct pp_locks_process {
  struct pp_board boards[1 << PP_BOARD_BITS];
  struct pp_barrier barriers[PP_BARRIERS];
  struct pp_locker *lockers;
  int64_t uses;
};
extern struct pp_locks_process *pp_locks_process __attribute__((visibility("hidden")));

static inline uint64_t pp_spread(uintptr_t key, unsigned bits) {
  return (uint32_t)key * 0x9e3779b1U >> (32 - bits);
}

static inline struct pp_board *pp_board_of(const void *lock) {
  return &pp_locks_process->boards[pp_spread((uintptr_t)lock, PP_BOARD_BITS)];
}

static inline bool pp_board_has_waiters(const void *lock) {
  return __atomic_load_n(&pp_board_of(lock)->waiters, __ATOMIC_RELAXED);
}

/* wrappers.c: what stands in for a call of an operation. */
const void *pp_lock_wrapper(const struct pp_lock_operation *operation, const char *symbol);

/* acquire.c: every case that the wrappers leave. */
struct pp_attempt {
  struct profpass_site *site;
  void *frame;
  pp_lock_call *callee;
  void *lock;
  void *arguments[4];
  bool found_busy; /* a try has failed already */
  struct pp_origin origin;
};
long pp_acquire(const struct pp_attempt *attempt);

/* uses.c. The thread is claimed. */
/* Null if there is no memory. The first is for a site's first locks; the second goes further. */
struct pp_lock_use *pp_use_of(struct pp_thread *thread, uint32_t id, const void *lock);
struct pp_lock_use *pp_contended_use_of(struct pp_thread *thread, uint32_t id, const void *lock);
/* Makes the site's context under the open calls the one that the wrappers count in. */
bool pp_use_find_context(struct pp_thread *thread, struct pp_lock_use *use);
/* After an uncontended call that took `ticks`: chooses the next one to time. */
void pp_use_sampled(struct pp_thread *thread, struct pp_lock_use *use, uint64_t ticks,
                    uint64_t now);
/* Returns the time that the hold stands for. */
uint64_t pp_use_add_hold(struct pp_thread *thread, const struct pp_hold *hold, uint64_t now);
extern struct pp_lock_use pp_no_use __attribute__((visibility("hidden")));

static inline struct pp_lock_use **pp_use_chain(struct pp_locker *locker, uint32_t id,
                                                const void *lock) {
  return &locker->uses[pp_spread((uintptr_t)lock ^ id, PP_USE_BITS)];
}

static inline struct pp_lock_use *pp_find_use(struct pp_locker *locker, uint32_t id,
                                              const void *lock) {
  struct pp_lock_use *use = *pp_use_chain(locker, id, lock);
  while (use && (use->lock != lock || use->id != id))
    use = use->next;
  return use;
}

/* holds.c. The thread is claimed, and has a locker. */
/* The locker in this thread's table, if it has a table. The hot path saves two dependent loads. */
extern _Thread_local struct pp_locker *pp_own_locker
    __attribute__((tls_model("initial-exec"), visibility("hidden")));
/* Null if there is none yet and no memory for one. */
struct pp_locker *pp_locker_of(struct pp_thread *thread);
/* The thread's oldest hold of a lock, or null. */
struct pp_hold *pp_find_hold(struct pp_locker *locker, const void *lock);
struct pp_hold *pp_push_hold(struct pp_thread *thread, const void *lock, uint32_t id, bool shared);
/* Ends the newest hold of a lock that is being released. Returns its site's id, or 0. `now`
 * is 0 if the clock has not been read. */
uint32_t pp_end_hold(struct pp_thread *thread, const void *lock, int owner, uint64_t now);
void pp_drop_holds(struct pp_locker *locker);
/* Before a wait that may never end, says where the locks that the thread keeps were taken, and
 * where it waits. One that keeps none is in no deadlock. The thread is not claimed. */
void pp_tell_of_holds(struct pp_locker *locker, uint32_t id, struct pp_origin origin);
/* As pp_end_hold, for a thread that is not claimed. */
void pp_releasing(const void *lock, int owner, uint64_t now);

/* The `owner` of those two: the thread whose hold this release ends if it is not the caller's. Of
 * the mutexes, only a plain one lets another thread release it; for the others this is 0. */
enum { PP_ANY_OWNER = -1 };

static inline int pp_owner_if_any_may_release(const void *mutex) {
  return pp_mutex_kind(mutex) & ~(PP_MUTEX_PROCESS_SHARED | PP_MUTEX_NOT_ELIDED)
             ? 0
             : pp_mutex_owner(mutex);
}

/* boards.c: which sites held a lock while a thread waited. */
struct pp_waiter {
  const void *lock;
  uint32_t releases, exclusive_releases;
  uint64_t ticks[PP_TALLIES];
};
void pp_board_arrive(struct pp_waiter *waiter, const void *lock, uint64_t now);
/* Whether a holder that would keep it waiting has let go since. */
bool pp_board_saw_release(const struct pp_waiter *waiter, bool shared);
void pp_board_blame(struct pp_thread *thread, const struct pp_waiter *waiter,
                    const struct pp_lock_use *use, uint64_t ticks);
void pp_board_leave(const struct pp_waiter *waiter);
/* Returns the time for which this hold has kept others waiting. `taken` is 0 if unknown. */
uint64_t pp_board_release(const void *lock, uint32_t holder, bool shared, uint64_t taken,
                          uint64_t now);

/* waits.c */
bool pp_bind_wait(const struct profpass_site *site, struct pp_hook *hook);

/* delays.c: the kernel's view of the threads. */
void pp_delays_thread_ending(struct pp_thread *thread);
void pp_delays_enrich(struct pp_profile *profile);

static inline uint64_t pp_now_if_timing(void) {
  return pp_timing() ? pp_now() : 0;
}

#endif
