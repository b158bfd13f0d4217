/* What the files of the locks family share with each other, by the file that defines it. */
#pragma once

#include "rt/base/hash.h"
#include "rt/core/events/families.h"
#include "rt/core/probe/budget.h"
#include "rt/families/locks/mutex.h"
#include "rt/families/locks/operations.h"

enum { PP_MAX_HOLDS = 48 };

/* One thread's use of one lock at one site. */
struct pp_lock_use {
  const void *lock; /* null in a site's pool, which stands for the locks past the limits */
  uint32_t id;
  uint32_t symbol; /* see pp_name_static */
  struct pp_lock_sites_row *row;
  struct pp_lock_use *next;           /* of its site */
  struct pp_lock_holders_row *holder; /* the latest that it waited for */
};

/* What one thread knows of a site. */
struct pp_lock_site {
  struct pp_lock_use pool; /* first, so that it leads to the site */
  struct pp_site_threads_row *share;
  uint32_t siblings;    /* how many locks have a use of their own */
  uint32_t least_ticks; /* of an uncontended call, + 1; 0 if none was timed */
  uint32_t epoch;       /* of `untimed_holds` */
  bool is_crowded;      /* some lock got none */
  bool is_sampled;
  struct pp_running_estimate untimed_holds;
};

/* A site under one chain of open calls: its node's `family`. */
struct pp_lock_context {
  uint64_t until;   /* the node's calls below this number need no clock */
  uint64_t waiters; /* contended calls since the last sample whose holds were not timed */
  struct pp_lock_site *site;
  struct pp_pace pace;
  uint64_t sampled_at;
};

/* A place in a thread's stack of held locks. It begins with a live row, for readers. */
struct pp_hold {
  char row_head[sizeof(struct pp_live_row)];
  struct pp_held_locks_row row;
  struct pp_origin origin;
  uint64_t stamp;             /* enum pp_hold_flag; or with none, pp_latest_look at its start */
  struct profpass_site *site; /* what a wrapper needs if its try fails */
  void *frame;
  struct pp_timed_hold { /* counts only while it is TIMED */
    struct pp_lock_use *use;
    struct pp_lock_context *sampled; /* null unless it stands for other holds */
    uint64_t start;
    uint64_t skipped, skipped_ticks; /* those holds, and the most that they can have taken */
  } timed;
};

enum pp_hold_flag {
  PP_HOLD_TIMED = 1,
  PP_HOLD_WATCHED = 2, /* the lock's own word may not tell of waiters */
  PP_HOLD_FLAGS = 3
};

static inline unsigned pp_hold_flags(const struct pp_hold *hold) {
  return hold->stamp <= PP_HOLD_FLAGS ? (unsigned)hold->stamp : 0;
}

/* Where the wrappers count. An atomic instruction waits for all the loads before it, so what a lock
 * costs is the longest chain of them. These two direct-mapped caches need none of each other. The
 * first goes by the `number` that a site gets as it turns hot, so such sites lie side by side. */
enum { PP_CACHED_SITES = 128, PP_CACHED_USES = 512 };
struct pp_lock_caches {
  struct pp_cached_site {
    _Alignas(PP_CACHE_LINE) uint32_t id;
    bool is_crowded;
    int64_t left; /* tries that need no clock */
    const struct pp_node *cursor;
    uint64_t *calls;
    const void *callee;
    pp_unary_call *try_call;
    const void *lock;      /* its other locks are among `uses`, unless it is crowded */
    int64_t *acquisitions; /* of that lock, or of a crowded site's pool */
  } sites[PP_CACHED_SITES];
  struct pp_cached_use {
    _Alignas(PP_CACHE_LINE / 2) uint32_t id;
    const void *lock;
    int64_t *acquisitions;
  } uses[PP_CACHED_USES];
};

struct pp_thread_locks {
  struct pp_hold *deepest;       /* the last whose row is in the thread's table */
  struct pp_lock_caches *caches; /* null until a site is hot */
  struct pp_index *uses;
  struct pp_awaited_locks_row *awaited;
  const struct pp_thread *thread;
  uint32_t use_count;
  struct pp_thread_locks *next;
  struct pp_hold holds[PP_MAX_HOLDS + 1]; /* the first is never used */
};

/* A record of one lock's waiters, which only they and those who release to them write. It
 * changes hands inside the lock, so with up to two holders all writes are to one cache line. */
enum { PP_TALLIES = 6, PP_CONTENTION_BITS = 9 };
struct pp_contention {
  _Alignas(128) uint32_t waiters;
  uint32_t releases, exclusive_releases;
  uint32_t released; /* the low half of that lock's address */
  const void *lock;
  uint64_t since;
  struct {
    uint32_t holder;
    uint64_t ticks;
  } tallies[PP_TALLIES];
};

struct pp_barrier {
  const void *address;
  uint64_t arrivals; /* the round in the high half */
  uint64_t first_at[2];
  uint32_t size[2];
};

/* family.c. A forked child finds all of it zero. */
struct pp_locks_process {
  struct pp_contention contentions[1 << PP_CONTENTION_BITS];
  struct pp_index *barriers;
  struct pp_thread_locks *threads;
  int64_t uses;
};
extern struct pp_locks_process *pp_locks_process __attribute__((visibility("hidden")));

static inline struct pp_contention *pp_contention_of(const void *lock) {
  return &pp_locks_process->contentions[pp_hash_slot((uintptr_t)lock, PP_CONTENTION_BITS)];
}

static inline bool pp_contention_has_waiters(const void *lock) {
  return __atomic_load_n(&pp_contention_of(lock)->waiters, __ATOMIC_RELAXED);
}

/* Whether the hot path takes this mutex with no call of glibc's. */
static inline bool pp_takes_itself(const void *mutex) {
  return pp_plain_unlock && pp_mutex_is_plain(mutex);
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
/* Null if there is no memory. Past a site's first locks, only `contended` ones get their own. */
struct pp_lock_use *pp_use_of(struct pp_thread *thread, uint32_t id, const void *lock,
                              bool contended);
/* The node of a site that has a use, under the open calls, with its context. Null past a limit. */
struct pp_node *pp_lock_node(struct pp_thread *thread, const struct profpass_site *site);
/* After an uncontended call that took `ticks`: chooses the next one to time. Returns how many calls
 * it stands for besides itself. */
uint64_t pp_lock_sampled(struct pp_thread *thread, struct pp_node *node, uint64_t ticks,
                         uint64_t now);
/* For a hold that was timed, and one that was not but was seen. Each returns the time that it
 * stands for. */
uint64_t pp_add_timed_hold(const struct pp_timed_hold *hold, uint64_t now);
uint64_t pp_add_seen_hold(struct pp_thread *thread, const struct pp_hold *hold, uint64_t now);

/* After a reset. */
void pp_forget_cached_uses(struct pp_thread *thread);
/* Lets the wrappers count a use, if its context has calls left that need no clock. */
bool pp_cache_use(struct pp_thread *thread, struct profpass_site *site, const void *callee,
                  const void *lock);

static inline struct pp_cached_site *pp_cached_site(struct pp_lock_caches *caches,
                                                    const struct profpass_site *site) {
  return &caches->sites[__atomic_load_n(&site->number, __ATOMIC_RELAXED) % PP_CACHED_SITES];
}

/* Locks in an array fall in different places, and so do the same ones at the next site. */
static inline struct pp_cached_use *
pp_cached_use(struct pp_lock_caches *caches, const struct profpass_site *site, const void *lock) {
  enum { SITES_APART = 23 };
  return &caches->uses[((uintptr_t)lock + (uintptr_t)site * SITES_APART) / sizeof(void *) %
                       PP_CACHED_USES];
}

static inline uint64_t pp_hash_use(uint32_t id, const void *lock) {
  return pp_hash_slot((uintptr_t)lock ^ id, 32);
}

static inline struct pp_lock_use *pp_find_use(const struct pp_thread_locks *locks, uint32_t id,
                                              const void *lock) {
  const struct pp_index *uses = locks->uses;
  struct pp_lock_use *use = NULL;
  PP_EACH_CANDIDATE (uses, pp_hash_use(id, lock), use)
    if (PP_LIKELY(use->lock == lock && use->id == id))
      break;
  return use;
}

/* holds.c. The thread is claimed, and has its pp_thread_locks. */
/* Of this thread's table, if it has a table. The hot path saves two dependent loads. */
extern _Thread_local struct pp_own_locks {
  struct pp_hold *top;     /* null while it has no pp_thread_locks */
  struct pp_hold *deepest; /* null while it has no caches */
  struct pp_lock_caches *caches;
} pp_own __attribute__((tls_model("initial-exec"), visibility("hidden")));
/* After a change to any of these but `top`. */
void pp_own_locks_are(const struct pp_thread_locks *locks);
/* Null if there is none yet and no memory for one. */
struct pp_thread_locks *pp_thread_locks_of(struct pp_thread *thread);
/* The thread's oldest hold of a lock, or null. */
struct pp_hold *pp_find_hold(struct pp_thread_locks *locks, const void *lock);
struct pp_hold *pp_push_hold(struct pp_thread *thread, const void *lock, uint32_t id, bool shared);
/* Forgets a hold. The thread need not be claimed. */
void pp_remove_hold(struct pp_hold *hold);
/* Ends the newest hold of a lock that is being released. Returns its site's id, or 0. `now`
 * is 0 if the clock has not been read. */
uint32_t pp_end_hold(struct pp_thread *thread, const void *lock, int owner, uint64_t now);
/* `locks` may be null. */
void pp_drop_holds(struct pp_thread_locks *locks);
/* Before a wait that may never end, says where the locks that the thread keeps were taken, and
 * where it waits. One that keeps none is in no deadlock. The thread is not claimed. */
void pp_tell_of_holds(struct pp_thread_locks *locks, uint32_t id, struct pp_origin origin);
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

/* contention.c: which sites held a lock while a thread waited. */
struct pp_waiter {
  const void *lock;
  uint32_t releases, exclusive_releases;
  uint64_t ticks[PP_TALLIES];
};
void pp_contention_arrive(struct pp_waiter *waiter, const void *lock, uint64_t now);
/* Whether a holder that would keep it waiting has let go since. */
bool pp_contention_saw_release(const struct pp_waiter *waiter, bool shared);
void pp_contention_blame(struct pp_thread *thread, const struct pp_waiter *waiter,
                         struct pp_lock_use *use, uint64_t ticks);
void pp_contention_leave(const struct pp_waiter *waiter);
/* Returns the time for which this hold has kept others waiting. `taken` is 0 if unknown. */
uint64_t pp_contention_release(const void *lock, uint32_t holder, bool shared, uint64_t taken,
                               uint64_t now);

/* waits.c */
enum { PP_WAIT_SCRATCH = 4 };
bool pp_bind_wait(const struct profpass_site *site, struct pp_hook *hook);
