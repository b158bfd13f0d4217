/* Takes a lock in every case that the hot path leaves: a first use, a sample, a lock that is busy,
 * and one that cannot be tried first and so is timed each time. */
#include "rt/core/probe/probe.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/families/locks/locks.h"
#include "rt/os/clock.h"

#include <linux/futex.h>

/* What this path adds to the core's own estimate for a timed call, and the hot path to that for a
 * counted one, in hundredths of its floor. */
enum { GENERAL_COST = 150, QUICK_COST = 45, PLAIN_MUTEX_COST = 17 };

struct acquisition {
  const struct pp_attempt *attempt;
  const struct pp_lock_operation *operation;
  struct pp_thread *thread;
  struct pp_thread_locks *locks;
  struct pp_lock_use *use; /* null if the call is not recorded */
  struct pp_node *node;
  uint32_t id;
  bool can_try, busy, due;
  bool already_mine; /* the thread holds the lock, and does not wait for itself */
  bool waiting;      /* `waiter` has arrived */
  struct pp_waiter waiter;
  struct pp_hold *timed_hold;
  long result;
  uint64_t start, end;
};

static long call(const struct pp_attempt *attempt) {
  void *const *arguments = attempt->arguments;
  return attempt->callee(arguments[0], arguments[1], arguments[2], arguments[3]);
}

static bool has(const struct acquisition *it, enum pp_lock_trait trait) {
  return it->operation->traits & trait;
}

static bool is_already_mine(const struct acquisition *it) {
  const void *lock = it->attempt->lock;
  if (has(it, PP_MUTEX)) {
    int type = pp_mutex_kind(lock) & PP_MUTEX_TYPE;
    return (type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK) &&
           pp_mutex_owner(lock) == (int)it->thread->live.tid;
  }
  const struct pp_hold *hold = has(it, PP_REENTRANT) ? pp_find_hold(it->locks, lock) : NULL;
  return hold && !pp_has(hold->row.shared);
}

/* Returns false if nothing can be kept for this thread. */
static bool prepare(struct acquisition *it) {
  const struct pp_attempt *attempt = it->attempt;
  it->thread = pp_link->table || pp_recording() ? pp_thread_claim() : NULL;
  if (!it->thread)
    return false;
  it->locks = pp_thread_locks_of(it->thread);
  it->id = it->locks ? pp_site_id(attempt->site) : 0;
  if (it->id) {
    it->use = pp_recording() ? pp_use_of(it->thread, it->id, attempt->lock, false) : NULL;
    if (it->use && !(it->node = pp_lock_node(it->thread, attempt->site)))
      it->use = NULL;
    if (!it->use)
      pp_site_record(it->id);
    it->due =
        it->use && it->node->head.calls >= ((struct pp_lock_context *)it->node->family)->until;
    it->busy = attempt->found_busy;
    it->already_mine = is_already_mine(it);
    it->can_try = (const void *)attempt->callee == it->operation->genuine &&
                  (!has(it, PP_MUTEX) || pp_mutex_is_ordinary(attempt->lock));
  }
  pp_thread_release(it->thread);
  return it->id != 0;
}

/* Returns true if that settles the call. */
static bool try_first(struct acquisition *it) {
  if (it->operation->role == PP_TRIES) {
    it->result = call(it->attempt);
    return true;
  }
  if (!it->can_try || it->busy)
    return false;
  it->busy = !pp_try_succeeded(it->operation->try_call(it->attempt->lock), it->operation->traits);
  return !it->busy;
}

static void wait_for_lock(struct acquisition *it) {
  const void *lock = it->attempt->lock;
  if (it->already_mine) {
    it->busy = false;
    it->result = call(it->attempt);
    return;
  }
  if (!it->can_try && has(it, PP_MUTEX))
    it->busy = pp_mutex_word(lock) & FUTEX_TID_MASK;
  if (it->operation->role == PP_LOCKS)
    pp_tell_of_holds(it->locks, it->id, it->attempt->origin);
  struct pp_awaited_locks_row *awaited = it->locks->awaited;
  awaited->site = it->id;
  awaited->shared = has(it, PP_READER);
  awaited->has_deadline = it->operation->role == PP_LOCKS_UNTIL;
  PP_PUBLISH(awaited->lock, (intptr_t)lock);
  it->waiting = true;
  pp_contention_arrive(&it->waiter, lock, it->start ? it->start : pp_now_if_timing());

  it->result = call(it->attempt);

  pp_prefetch_to_write(pp_contention_of(lock));
  /* The call may have forked, by way of a signal handler. */
  if (pp_link->table == it->thread)
    awaited->lock = awaited->site = awaited->shared = awaited->has_deadline = PP_ABSENT;
}

static void make_timed_call(struct acquisition *it) {
  struct profpass_entry entry = pp_enter(it->attempt->site, it->attempt->frame);
  bool timed = entry.token & PP_TOKEN_TIMED;
  it->start = timed ? it->thread->live.top->start : 0;
  if (!try_first(it))
    wait_for_lock(it);
  if (entry.token)
    pp_leave(entry.token, entry.outer);
  it->end = timed && it->thread->live.last > it->start ? it->thread->live.last : it->start;
}

static void add_wait(struct acquisition *it) {
  struct pp_thread *thread = it->thread;
  int64_t ticks = (int64_t)(it->end - it->start);
  struct pp_lock_sites_row *row = it->use->row;
  pp_add(&row->contended, 1);
  pp_add(&row->wait_ns, ticks);
  pp_raise(&row->max_wait_ns, ticks);
  struct pp_site_threads_row *share = ((struct pp_lock_context *)it->node->family)->site->share;
  pp_add(&share->contended, 1);
  pp_add(&share->wait_ns, ticks);
  pp_contention_blame(thread, &it->waiter, it->use, (uint64_t)ticks);
}

/* A sample stands for the holds since the last one. A contended hold stands for itself, if the
 * thread can afford to make it longer. */
static void time_hold(struct acquisition *it, struct pp_hold *hold, bool contended) {
  struct pp_lock_context *context = it->node->family;
  if (contended && context->site->is_sampled && pp_must_save(it->thread, it->end)) {
    context->waiters += hold != NULL;
    return;
  }
  uint64_t since = context->sampled_at;
  uint64_t skipped =
      contended ? 0 : pp_lock_sampled(it->thread, it->node, it->end - it->start, it->end);
  /* Tries that fail only pass the time. */
  if (!hold)
    return;
  bool is_plain =
      it->operation->try_call && has(it, PP_MUTEX) && pp_takes_itself(it->attempt->lock);
  pp_spend_unseen(it->thread, skipped * pp_clock.floor_ticks *
                                  (is_plain ? PLAIN_MUTEX_COST : QUICK_COST) / 100);
  /* An inner hold adds nothing to the time for which the lock is held. */
  if (it->already_mine)
    return;
  hold->stamp = pp_hold_flags(hold) | PP_HOLD_TIMED;
  hold->timed = (struct pp_timed_hold){.use = it->use,
                                       .sampled = skipped ? context : NULL,
                                       .skipped = skipped,
                                       .skipped_ticks = it->start - since};
  it->timed_hold = hold;
}

static void record(struct acquisition *it, bool counted_by_core) {
  struct pp_thread *thread = it->thread;
  const void *lock = it->attempt->lock;
  enum pp_lock_result convention = it->operation->result;
  bool taken = pp_lock_was_taken(convention, it->result);
  if (it->waiting && !it->can_try)
    it->busy |= pp_contention_saw_release(&it->waiter, has(it, PP_READER));
  bool contended = it->waiting && (taken ? it->busy : pp_lock_timed_out(convention, it->result));
  struct pp_hold *hold = taken ? pp_push_hold(thread, lock, it->id, has(it, PP_READER)) : NULL;
  if (hold)
    hold->origin = it->attempt->origin;
  if (hold && !it->can_try && has(it, PP_MUTEX))
    hold->stamp = PP_HOLD_WATCHED;
  if (!it->use || !pp_recording())
    return;

  it->node->head.calls += !counted_by_core;
  /* There may also have been a reset during the wait. */
  if ((contended && !it->use->lock) || !pp_has(it->use->row->acquisitions)) {
    struct pp_lock_use *use = pp_use_of(thread, it->id, lock, contended);
    if (!use || !(it->node = pp_lock_node(thread, it->attempt->site)))
      return;
    it->use = use;
  }
  it->use->row->acquisitions += taken;
  if (has(it, PP_READER))
    it->use->row->shared = true;
  if (contended)
    add_wait(it);
  if (!counted_by_core || !pp_timing())
    return;
  thread->live.extra_ticks += pp_clock.floor_ticks * GENERAL_COST / 100;
  if (contended || it->due)
    time_hold(it, hold, contended);
}

long pp_acquire(const struct pp_attempt *attempt) {
  struct acquisition it = {.attempt = attempt, .operation = attempt->site->binding};
  if (!prepare(&it)) {
    struct profpass_entry entry = pp_enter(attempt->site, attempt->frame);
    long result = call(attempt);
    if (entry.token)
      pp_leave(entry.token, entry.outer);
    return result;
  }
  bool timed = it.due || (!it.use && pp_recording()) || !try_first(&it);
  if (timed)
    make_timed_call(&it);
  if (pp_link->table == it.thread && pp_thread_claim()) {
    record(&it, timed);
    pp_thread_release(it.thread);
  }
  if (it.waiting)
    pp_contention_leave(&it.waiter);
  if (it.timed_hold)
    it.timed_hold->timed.start = pp_now();
  return it.result;
}
