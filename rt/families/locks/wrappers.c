/* The hot path: a lock that is free, at a site that this thread passes often.
 *
 * No clock and no store outside the thread's own table. */
#include "rt/core/probe/threads.h"
#include "rt/families/locks/locks.h"
#include "rt/os/clock.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))

/* Null if the thread has none, is paused, or is a forked child's. */
INLINE struct pp_hold *newest_hold(void) {
  return PP_LIKELY(pp_link->active) ? pp_own.top : NULL;
}

#define CALL struct profpass_site *site, void *frame, pp_lock_call *callee, void *lock

/* Where a call is to be counted. */
struct counters {
  uint64_t *calls; /* null if the caches lack the use */
  int64_t *acquisitions;
  pp_unary_call *try_call;
};

/* Takes one of the tries that need no clock. The counters are most likely out of the cache, so they
 * are left until after the atomic instruction, which would wait for them. */
INLINE struct counters look_up(const struct pp_thread *thread, const struct profpass_site *site,
                               pp_lock_call *callee, const void *lock) {
  if (PP_UNLIKELY(!thread || (uintptr_t)pp_own.top >= (uintptr_t)pp_own.deepest))
    return (struct counters){0};
  struct pp_cached_site *cached = pp_cached_site(pp_own.caches, site);
  uint32_t id = site->id;
  if (PP_UNLIKELY(cached->id != id || cached->callee != (const void *)callee ||
                  cached->cursor != thread->live.cursor))
    return (struct counters){0};
  struct counters counters = {cached->calls, cached->acquisitions, cached->try_call};
  if (cached->lock != lock && !cached->is_crowded) {
    const struct pp_cached_use *use = pp_cached_use(pp_own.caches, site, lock);
    if (PP_UNLIKELY(use->lock != lock || use->id != id))
      return (struct counters){0};
    counters.acquisitions = use->acquisitions;
  }
  if (!counters.calls)
    __builtin_unreachable();
  return PP_LIKELY(--cached->left >= 0) ? counters : (struct counters){0};
}

INLINE struct pp_hold *push(const struct profpass_site *site, const void *frame, const void *lock,
                            uintptr_t return_address) {
  struct pp_hold *hold = ++pp_own.top;
  PP_FENCE();
  hold->origin.inner = return_address;
  hold->row.site = site->id;
  hold->origin.outer = *(const uintptr_t *)frame;
  hold->row.lock = (intptr_t)lock;
  return hold;
}

/* Before a call, the hold is where the arguments are kept. */
INLINE struct counters begin(CALL, bool shared, uintptr_t return_address) {
  struct counters counters = look_up(pp_link->active, site, callee, lock);
  if (PP_UNLIKELY(!counters.calls))
    return counters;
  struct pp_hold *hold = push(site, frame, lock, return_address);
  hold->site = site;
  hold->stamp = 0;
  hold->frame = frame;
  if (shared)
    hold->row.shared = true;
  return counters;
}

/* A signal handler may have forked since, or a pause or a reset begun. The hold starts only here,
 * as the atomic instruction has waited for all that the program did before it. */
INLINE void count(struct counters counters, bool taken) {
  if (PP_UNLIKELY(!pp_link->active))
    return;
  if (taken)
    pp_own.top->stamp = pp_latest_look();
  ++*counters.calls;
  *counters.acquisitions += taken;
}

INLINE void pop(struct pp_hold *hold, bool maybe_shared) {
  hold->row.lock = PP_ABSENT;
  PP_FENCE(); /* or one store would take a constant from memory */
  hold->row.site = PP_ABSENT;
  if (maybe_shared)
    hold->row.shared = PP_ABSENT;
  pp_own.top = hold - 1;
}

COLD long start_over(void *lock, bool found_busy) {
  struct pp_hold *hold = pp_own.top;
  const struct pp_lock_operation *operation = hold->site->binding;
  struct pp_attempt attempt = {hold->site,  hold->frame, (pp_lock_call *)operation->genuine,
                               lock,        {lock},      found_busy,
                               hold->origin};
  pop(hold, true);
  return pp_acquire(&attempt);
}

INLINE long try_counted(struct counters counters, void *lock, unsigned traits) {
  PP_FENCE();
  if (PP_UNLIKELY((traits & PP_MUTEX) && !pp_mutex_is_ordinary(lock)))
    return start_over(lock, false);
  if (PP_UNLIKELY(!pp_try_succeeded(counters.try_call(lock), traits)))
    return start_over(lock, true);
  count(counters, true);
  return 0;
}

INLINE long call_counted(struct counters counters, const struct pp_lock_operation *operation,
                         pp_lock_call *callee, void *lock) {
  long result = callee(lock, NULL, NULL, NULL);
  bool taken = pp_lock_was_taken(operation->result, result);
  if (!taken)
    pop(pp_own.top, true);
  count(counters, taken);
  return result;
}

COLD long acquire(CALL, uintptr_t return_address, bool found_busy) {
  return pp_acquire(&(struct pp_attempt){
      site, frame, callee, lock, {lock}, found_busy, {return_address, *(const uintptr_t *)frame}});
}

/* The caches may only have lost the use to another. */
COLD long lock_uncached(CALL, uintptr_t return_address) {
  const struct pp_lock_operation *operation = site->binding;
  bool tries = operation->role == PP_TRIES;
  struct pp_thread *thread = newest_hold() ? pp_thread_claim() : NULL;
  bool is_cached = thread && (tries || (const void *)callee == operation->genuine) &&
                   pp_cache_use(thread, site, (const void *)callee, lock);
  if (thread)
    pp_thread_release(thread);
  struct counters counters =
      is_cached ? begin(site, frame, callee, lock, operation->traits & PP_READER, return_address)
                : (struct counters){0};
  if (counters.calls)
    return tries ? call_counted(counters, operation, callee, lock)
                 : try_counted(counters, lock, operation->traits);
  return acquire(site, frame, callee, lock, return_address, false);
}

#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))
#define WRAPPER static __attribute__((noinline, aligned(64))) long

INLINE long try_first(CALL, uintptr_t return_address, unsigned traits) {
  struct counters counters = begin(site, frame, callee, lock, traits & PP_READER, return_address);
  return PP_LIKELY(counters.calls) ? try_counted(counters, lock, traits)
                                   : lock_uncached(site, frame, callee, lock, return_address);
}

COLD long try_mutex_first(CALL, uintptr_t return_address) {
  return try_first(site, frame, callee, lock, return_address, PP_MUTEX);
}

WRAPPER lock_mutex(CALL) {
  pp_prefetch_to_write(lock);
  if (PP_UNLIKELY(!pp_takes_itself(lock)))
    return try_mutex_first(site, frame, callee, lock, RETURN_ADDRESS);
  const struct pp_thread *thread = pp_link->active;
  struct counters counters = look_up(thread, site, callee, lock);
  if (PP_UNLIKELY(!counters.calls))
    return lock_uncached(site, frame, callee, lock, RETURN_ADDRESS);
  if (PP_UNLIKELY(!pp_mutex_take(lock, (int)thread->live.tid)))
    return acquire(site, frame, callee, lock, RETURN_ADDRESS, true);
  push(site, frame, lock, RETURN_ADDRESS)->stamp = pp_latest_look();
  ++*counters.calls;
  ++*counters.acquisitions;
  return 0;
}

WRAPPER lock_exclusive(CALL) {
  return try_first(site, frame, callee, lock, RETURN_ADDRESS, 0);
}

WRAPPER lock_shared(CALL) {
  return try_first(site, frame, callee, lock, RETURN_ADDRESS, PP_READER);
}

WRAPPER lock_openmp(CALL) {
  return try_first(site, frame, callee, lock, RETURN_ADDRESS, PP_OPENMP);
}

WRAPPER try_lock(CALL) {
  const struct pp_lock_operation *operation = site->binding;
  struct counters counters =
      begin(site, frame, callee, lock, operation->traits & PP_READER, RETURN_ADDRESS);
  return PP_LIKELY(counters.calls) ? call_counted(counters, operation, callee, lock)
                                   : lock_uncached(site, frame, callee, lock, RETURN_ADDRESS);
}

typedef long unlock_call(void *);

/* The clock is read at once, so that a short hold is not made longer by the search for it. */
INLINE void release_slowly(const void *lock, int owner) {
  const struct pp_hold *hold = newest_hold();
  pp_releasing(lock, owner, hold && (pp_hold_flags(hold) & PP_HOLD_TIMED) ? pp_now() : 0);
}

/* Whether there is no more to do at this lock's release than to forget the hold. */
INLINE bool is_quiet(const struct pp_hold *hold, const void *lock, bool is_mutex) {
  return hold->row.lock == (intptr_t)lock && hold->stamp == pp_latest_look() &&
         !(is_mutex ? pp_mutex_has_sleepers(lock) : pp_contention_has_waiters(lock));
}

/* A lock is often released just after the next has been taken. */
COLD long unlock_slowly(unlock_call *callee, void *lock, bool is_mutex) {
  struct pp_hold *hold = newest_hold();
  if (hold && hold->row.lock > 0 && hold->row.lock != (intptr_t)lock &&
      is_quiet(hold - 1, lock, is_mutex))
    pp_remove_hold(hold - 1);
  else
    release_slowly(lock, is_mutex ? pp_owner_if_any_may_release(lock) : PP_ANY_OWNER);
  return callee(lock);
}

INLINE bool release(const void *lock, bool is_mutex) {
  struct pp_hold *hold = newest_hold();
  if (PP_UNLIKELY(!hold || !is_quiet(hold, lock, is_mutex)))
    return false;
  pop(hold, !is_mutex);
  return true;
}

WRAPPER unlock_mutex(struct profpass_site *site, void *frame, unlock_call *callee, void *lock) {
  (void)site, (void)frame;
  if (PP_UNLIKELY(!release(lock, true)))
    return unlock_slowly(callee, lock, true);
  return PP_LIKELY((const void *)callee == pp_plain_unlock && pp_mutex_is_plain(lock) &&
                   pp_mutex_give(lock))
             ? 0
             : callee(lock);
}

WRAPPER unlock_other(struct profpass_site *site, void *frame, unlock_call *callee, void *lock) {
  (void)site, (void)frame;
  return PP_LIKELY(release(lock, false)) ? callee(lock) : unlock_slowly(callee, lock, false);
}

/* A call with fewer arguments leaves the last registers unset, and they are only passed on. */
static long lock_with_arguments(struct profpass_site *site, void *frame, pp_lock_call *callee,
                                void *lock, void *second, void *third) {
  return pp_acquire(&(struct pp_attempt){
      site, frame, callee, lock, {lock, second, third}, false, PP_ORIGIN(frame)});
}

static long enter_critical(struct profpass_site *site, void *frame, pp_lock_call *callee,
                           void *place, void *thread, void *name) {
  return pp_acquire(&(struct pp_attempt){
      site, frame, callee, name, {place, thread, name}, false, PP_ORIGIN(frame)});
}

static long enter_critical_with_hint(struct profpass_site *site, void *frame, pp_lock_call *callee,
                                     void *place, void *thread, void *name, uint32_t hint) {
  return pp_acquire(&(struct pp_attempt){site,
                                         frame,
                                         callee,
                                         name,
                                         {place, thread, name, (void *)(uintptr_t)hint},
                                         false,
                                         PP_ORIGIN(frame)});
}

static long leave_critical(struct profpass_site *site, void *frame, pp_lock_call *callee,
                           void *place, void *thread, void *name) {
  (void)site, (void)frame;
  if (!release(name, false))
    release_slowly(name, PP_ANY_OWNER);
  return callee(place, thread, name, NULL);
}

const void *pp_lock_wrapper(const struct pp_lock_operation *operation, const char *symbol) {
  bool is_mutex = operation->traits & PP_MUTEX;
  if (operation->traits & PP_CRITICAL) {
    if (operation->role == PP_UNLOCKS)
      return leave_critical;
    return strstr(symbol, "with_hint") ? (void *)enter_critical_with_hint : (void *)enter_critical;
  }
  if (operation->role == PP_UNLOCKS)
    return is_mutex ? unlock_mutex : unlock_other;
  if (operation->role == PP_TRIES)
    return try_lock;
  if (!operation->genuine)
    return lock_with_arguments;
  if (is_mutex)
    return lock_mutex;
  if (operation->traits & PP_READER)
    return lock_shared;
  return operation->traits & PP_OPENMP ? lock_openmp : lock_exclusive;
}
