/* The hot path: a lock that is free, at a site where this thread has taken it before.
 *
 * No clock and no store outside the thread's own table. */
#include "rt/locks/locks.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))

INLINE struct pp_locker *active_locker(const struct pp_thread *thread) {
  return PP_LIKELY(thread) ? pp_own_locker : NULL;
}

INLINE bool can_count(const struct pp_thread *thread, const struct pp_locker *locker,
                      const struct pp_lock_use *use) {
  return PP_LIKELY(use->cursor == thread->live.cursor &&
                   (uint64_t)use->row->acquisitions < use->until && locker->top[1].row);
}

/* Where an acquisition is recorded. A load may have to wait for earlier stores, so all come first.
 */
struct places {
  struct pp_hold *hold;
  struct pp_held_locks_row *held;
  int64_t *acquisitions;
  uint64_t *calls;
  uint32_t id;
};

INLINE struct places places_for(const struct pp_locker *locker, const struct pp_lock_use *use) {
  return (struct places){locker->top + 1, locker->top[1].row, &use->row->acquisitions,
                         &use->node->head.calls, use->id};
}

INLINE void count(struct pp_locker *locker, struct places places, const void *lock, bool shared,
                  const void *frame) {
  places.hold->origin = PP_ORIGIN(frame);
  locker->top = places.hold;
  places.held->site = places.id;
  places.held->lock = (intptr_t)lock;
  if (shared)
    places.held->shared = true;
  ++*places.acquisitions;
  ++*places.calls;
}

INLINE void pop(struct pp_locker *locker, struct pp_hold *hold, bool maybe_shared) {
  struct pp_held_locks_row *held = hold->row;
  held->lock = held->site = PP_ABSENT;
  if (maybe_shared)
    held->shared = PP_ABSENT;
  locker->top = hold - 1;
}

/* Takes back an acquisition that was counted, but not its call. A pause may have begun since. */
static void uncount(const struct pp_lock_use *use) {
  struct pp_locker *locker = pp_own_locker;
  pop(locker, locker->top, true);
  use->row->acquisitions -= use->row->acquisitions > 0;
}

COLD long lock_slowly(struct profpass_site *site, void *frame, pp_lock_call *callee, void *lock) {
  return pp_acquire(
      &(struct pp_attempt){site, frame, callee, lock, {lock}, false, PP_ORIGIN(frame)});
}

COLD long lock_busy(struct profpass_site *site, void *frame, pp_lock_call *callee, void *lock) {
  return pp_acquire(
      &(struct pp_attempt){site, frame, callee, lock, {lock}, true, PP_ORIGIN(frame)});
}

/* The use that can count a lock, if the thread has one: the lock's own, or else the site's pool. */
INLINE const struct pp_lock_use *ready_use(const struct pp_thread *thread, struct pp_locker *locker,
                                           uint32_t id, void *lock) {
  const struct pp_lock_use *use = pp_find_use(locker, id, lock);
  if (PP_UNLIKELY(!use))
    use = pp_find_use(locker, id, NULL);
  return PP_LIKELY(use) && can_count(thread, locker, use) ? use : NULL;
}

#define WRAPPER(name)                                                                              \
  static __attribute__((noinline, aligned(64))) long name(struct profpass_site *site, void *frame, \
                                                          pp_lock_call *callee, void *lock)

/* What a failed try still needs. In memory, it costs a successful one only the stores. */
struct tried {
  struct profpass_site *site;
  void *frame, *lock;
  const struct pp_lock_use *use;
};

COLD long try_failed(const struct tried *tried) {
  const struct pp_lock_operation *operation = tried->site->binding;
  struct pp_origin origin = pp_own_locker->top->origin;
  uncount(tried->use);
  tried->use->node->head.calls -= tried->use->node->head.calls > 0;
  return pp_acquire(&(struct pp_attempt){tried->site,
                                         tried->frame,
                                         (pp_lock_call *)operation->genuine,
                                         tried->lock,
                                         {tried->lock},
                                         true,
                                         origin});
}

/* The lock is counted before it is tried, so that nothing has to be kept across the call. */
INLINE long try_first(struct profpass_site *site, void *frame, pp_lock_call *callee, void *lock,
                      unsigned traits) {
  const struct pp_lock_operation *operation = site->binding;
  const struct pp_thread *thread = pp_link->active;
  struct pp_locker *locker = active_locker(thread);
  if (PP_UNLIKELY(!locker || (const void *)callee != operation->genuine ||
                  ((traits & PP_MUTEX) && !pp_mutex_is_ordinary(lock))))
    return lock_slowly(site, frame, callee, lock);
  const struct pp_lock_use *use = ready_use(thread, locker, site->id, lock);
  if (PP_UNLIKELY(!use))
    return lock_slowly(site, frame, callee, lock);
  count(locker, places_for(locker, use), lock, traits & PP_READER, frame);
  struct tried tried = {site, frame, lock, use};
  return PP_LIKELY(pp_try_succeeded(operation->try_call(lock), traits)) ? 0 : try_failed(&tried);
}

WRAPPER(lock_mutex) {
  return try_first(site, frame, callee, lock, PP_MUTEX);
}

WRAPPER(lock_exclusive) {
  return try_first(site, frame, callee, lock, 0);
}

WRAPPER(lock_shared) {
  return try_first(site, frame, callee, lock, PP_READER);
}

WRAPPER(lock_openmp) {
  return try_first(site, frame, callee, lock, PP_OPENMP);
}

/* For a read lock or a spinlock, which the probe takes itself if that is simple. */
INLINE long take_or_try(struct profpass_site *site, void *frame, pp_lock_call *callee, void *lock,
                        bool shared) {
  const struct pp_lock_operation *operation = site->binding;
  const struct pp_thread *thread = pp_link->active;
  struct pp_locker *locker = active_locker(thread);
  const struct pp_lock_use *use =
      PP_LIKELY(locker) ? *pp_use_chain(locker, site->id, lock) : &pp_no_use;
  if (PP_LIKELY(locker && (const void *)callee == operation->genuine && use->lock == lock &&
                use->id == site->id && can_count(thread, locker, use))) {
    struct places places = places_for(locker, use);
    if (PP_LIKELY(shared ? pp_rwlock_add_reader(lock) : pp_spinlock_take(lock))) {
      count(locker, places, lock, shared, frame);
      return 0;
    }
  }
  return (shared ? lock_shared : lock_exclusive)(site, frame, callee, lock);
}

WRAPPER(lock_among_readers) {
  return take_or_try(site, frame, callee, lock, true);
}

WRAPPER(lock_spinlock) {
  return take_or_try(site, frame, callee, lock, false);
}

INLINE long take_plain(struct profpass_site *site, void *frame, pp_lock_call *callee, void *lock,
                       const struct pp_thread *thread, const struct pp_lock_use *use) {
  struct pp_locker *locker = pp_own_locker;
  struct places places = places_for(locker, use);
  if (PP_UNLIKELY(!pp_mutex_take(lock, thread->live.tid)))
    return lock_busy(site, frame, callee, lock);
  count(locker, places, lock, false, frame);
  return 0;
}

COLD long search_for_plain(struct profpass_site *site, void *frame, pp_lock_call *callee,
                           void *lock, const struct pp_thread *thread) {
  const struct pp_lock_use *use = ready_use(thread, active_locker(thread), site->id, lock);
  return use ? take_plain(site, frame, callee, lock, thread, use)
             : lock_slowly(site, frame, callee, lock);
}

WRAPPER(lock_plain_mutex) {
  const struct pp_lock_operation *operation = site->binding;
  const struct pp_thread *thread = pp_link->active;
  struct pp_locker *locker = active_locker(thread);
  if (PP_UNLIKELY(!locker || (const void *)callee != operation->genuine ||
                  !pp_mutex_is_plain(lock)))
    return lock_mutex(site, frame, callee, lock);
  const struct pp_lock_use *use = *pp_use_chain(locker, site->id, lock);
  if (PP_UNLIKELY(use->lock != lock || use->id != site->id || !can_count(thread, locker, use)))
    return search_for_plain(site, frame, callee, lock, thread);
  return take_plain(site, frame, callee, lock, thread, use);
}

WRAPPER(try_lock) {
  const struct pp_lock_operation *operation = site->binding;
  const struct pp_thread *thread = pp_link->active;
  struct pp_locker *locker = active_locker(thread);
  const struct pp_lock_use *use = locker ? ready_use(thread, locker, site->id, lock) : NULL;
  if (!use)
    return lock_slowly(site, frame, callee, lock);
  count(locker, places_for(locker, use), lock, operation->traits & PP_READER, frame);
  long result = callee(lock, NULL, NULL, NULL);
  if (!pp_lock_was_taken(operation->result, result))
    uncount(use);
  return result;
}

typedef long unlock_call(void *);

/* The clock is read at once, so that a short hold is not made longer by the search for it. */
INLINE void release_slowly(const void *lock, int owner) {
  const struct pp_locker *locker = active_locker(pp_link->active);
  pp_releasing(lock, owner, locker && (locker->top->flags & PP_HOLD_TIMED) ? pp_now() : 0);
}

COLD long unlock_slowly(unlock_call *callee, void *lock, bool is_mutex) {
  release_slowly(lock, is_mutex ? pp_owner_if_any_may_release(lock) : PP_ANY_OWNER);
  return callee(lock);
}

/* False if there is more to do than to forget the newest hold. */
INLINE bool release(const void *lock, bool is_mutex) {
  struct pp_locker *locker = active_locker(pp_link->active);
  if (PP_UNLIKELY(!locker))
    return false;
  struct pp_hold *hold = locker->top;
  if (PP_UNLIKELY(hold->row->lock != (intptr_t)lock || hold->flags ||
                  (is_mutex ? pp_mutex_has_sleepers(lock) : pp_board_has_waiters(lock))))
    return false;
  pop(locker, hold, !is_mutex);
  return true;
}

#define UNLOCK_WRAPPER(name)                                                                       \
  static __attribute__((noinline, aligned(64))) long name(struct profpass_site *site, void *frame, \
                                                          unlock_call *callee, void *lock)

UNLOCK_WRAPPER(unlock_mutex) {
  (void)site, (void)frame;
  return PP_LIKELY(release(lock, true)) ? callee(lock) : unlock_slowly(callee, lock, true);
}

UNLOCK_WRAPPER(unlock_other) {
  (void)site, (void)frame;
  return PP_LIKELY(release(lock, false)) ? callee(lock) : unlock_slowly(callee, lock, false);
}

UNLOCK_WRAPPER(unlock_among_readers) {
  (void)frame;
  const struct pp_lock_operation *operation = site->binding;
  if (PP_UNLIKELY(!release(lock, false)))
    return unlock_slowly(callee, lock, false);
  return PP_LIKELY((const void *)callee == operation->genuine && pp_rwlock_remove_reader(lock))
             ? 0
             : callee(lock);
}

/* Once released, the mutex may be gone, so it is not touched again. */
UNLOCK_WRAPPER(unlock_plain_mutex) {
  const struct pp_lock_operation *operation = site->binding;
  struct pp_locker *locker = active_locker(pp_link->active);
  if (PP_UNLIKELY(!locker || (const void *)callee != operation->genuine ||
                  !pp_mutex_is_plain(lock)))
    return unlock_mutex(site, frame, callee, lock);
  struct pp_hold *hold = locker->top;
  struct pp_held_locks_row *held = hold->row;
  if (PP_UNLIKELY(held->lock != (intptr_t)lock || hold->flags || !pp_mutex_release(lock)))
    return unlock_slowly(callee, lock, true);
  held->lock = held->site = PP_ABSENT;
  locker->top = hold - 1;
  return 0;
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
  if (operation->role == PP_UNLOCKS && is_mutex)
    return operation->is_copied ? unlock_plain_mutex : unlock_mutex;
  if (operation->role == PP_UNLOCKS)
    return operation->is_copied ? unlock_among_readers : unlock_other;
  if (operation->role == PP_TRIES)
    return try_lock;
  if (!operation->genuine)
    return lock_with_arguments;
  if (is_mutex)
    return operation->is_copied ? lock_plain_mutex : lock_mutex;
  if (operation->traits & PP_READER)
    return operation->is_copied ? lock_among_readers : lock_shared;
  if (operation->is_copied)
    return lock_spinlock;
  return operation->traits & PP_OPENMP ? lock_openmp : lock_exclusive;
}
