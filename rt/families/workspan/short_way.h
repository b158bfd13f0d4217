/* The short way through each event of an ordinary OpenMP task.
 *
 * Each function here first checks that nothing is unusual, and then does what the general code
 * would, with no call and no further check. If it returns false it has changed nothing, and the
 * general code takes the event. A task that is plain in the present generation stands for most of
 * the checks: nothing is paused, reset or suspended. A sum that is negative may be absent. */
#pragma once

#include "rt/families/workspan/openmp.h"

/* As pp_worker_claim, but null unless the thread has a worker with a task. */
PP_HOT struct pp_worker *pp_short_claim(void) {
  struct pp_thread *thread = pp_link->active;
  if (PP_UNLIKELY(!thread || thread->busy))
    return NULL;
  struct pp_worker *worker = pp_own_worker;
  if (PP_UNLIKELY(!worker || !worker->task))
    return NULL;
  thread->busy = PP_HERE;
  PP_FENCE();
  return worker;
}

/* The top of this thread's stack of tasks, or null. It needs no claim. */
PP_HOT struct pp_task *pp_present_task(void) {
  const struct pp_worker *worker = pp_link->table ? pp_own_worker : NULL;
  return worker ? worker->task : NULL;
}

PP_HOT bool pp_is_plain(const struct pp_task *task) {
  return task->plain_in == pp_run.generation;
}

/* Null unless it is the first of its chain. */
PP_HOT struct pp_tally *pp_short_tally(struct pp_worker *worker, uint32_t owner) {
  struct pp_tally *tally = *pp_tally_chain(worker, owner);
  return PP_LIKELY(tally && tally->owner == owner) ? tally : NULL;
}

/* Whether the task runs, is plain, and has met no probe in this strand. */
PP_HOT bool pp_is_still_plain(const struct pp_worker *worker, const struct pp_task *task) {
  const struct pp_thread *thread = worker->thread;
  return !task->held && pp_is_plain(task) && thread->token == worker->token &&
         thread->live.cursor == task->base;
}

/* As pp_strand_end, for such a task. `now` may have been read before the claim. */
PP_HOT bool pp_short_strand_end(struct pp_worker *worker, struct pp_task *task, uint64_t now) {
  uint64_t length = now - worker->since;
  uint32_t share = task->tally->share;
  struct pp_workspan_parts_row *row = task->tally->row;
  struct pp_workspan_totals_row *totals = worker->totals;
  if (PP_UNLIKELY(length >= pp_run.long_ticks || task->path.shares.owners[share] != task->owner ||
                  (row->work_ns | totals->work_ns) < 0))
    return false;
  int64_t ticks = (int64_t)length - pp_run.reading_ticks;
  ticks = ticks > 0 ? ticks : 0;
  PP_FENCE(); /* so that each sum below is one instruction */
  worker->since = now;
  task->path.shares.ticks[share] += ticks;
  task->path.span += ticks;
  task->path.burdened += ticks;
  task->work += ticks;
  row->work_ns += ticks;
  totals->work_ns += ticks;
  return true;
}

/* As pp_strand_start, in a worker that knows the present generation. Each returns the time since
 * the last strand. Follow with pp_short_release. */
PP_HOT int64_t pp_short_strand_start_at(struct pp_worker *worker, uint64_t now) {
  struct pp_thread *thread = worker->thread;
  int64_t gap = (int64_t)(now - worker->since);
  worker->since = now;
  worker->token = thread->token;
  worker->extra_ticks = thread->live.extra_ticks += (uint64_t)pp_run.strand_cost;
  return gap > 0 ? gap : 0;
}

PP_HOT int64_t pp_short_strand_start(struct pp_worker *worker) {
  return pp_short_strand_start_at(worker, pp_strand_time());
}

static PP_RARE __attribute__((unused)) void pp_short_check_cpu(struct pp_worker *worker) {
  worker->since = pp_strand_prepare(worker, worker->since);
  pp_worker_release(worker);
}

PP_HOT void pp_short_release(struct pp_worker *worker) {
  if (PP_UNLIKELY(worker->since - worker->checked_at >= pp_run.long_ticks))
    return pp_short_check_cpu(worker);
  pp_worker_release(worker);
}

/* As pp_task_leave. */
PP_HOT bool pp_short_leave(struct pp_worker *worker, struct pp_task *task, uint64_t now) {
  if (PP_UNLIKELY(!pp_is_still_plain(worker, task) || !pp_short_strand_end(worker, task, now)))
    return false;
  worker->task = task->outer;
  task->flags &= ~(uint32_t)PP_TASK_ACTIVE;
  return true;
}

/* As pp_task_fork and pp_count_spawn, for a deferrable child of a task that is in a wrapped spawn.
 */
PP_HOT struct pp_task *pp_short_spawn(struct pp_worker *worker, struct pp_task *parent,
                                      uint32_t flags) {
  struct pp_workspan_totals_row *totals = worker->totals;
  if (PP_UNLIKELY(!parent->held || !pp_is_plain(parent) ||
                  (parent->flags & (PP_TASK_FINAL | PP_TASK_IN_LOOP)) ||
                  worker->thread->live.cursor != parent->base ||
                  (totals->spawns | totals->frames) < 0 ||
                  !worker->pools[pp_size_class(sizeof *parent)].first))
    return NULL;
  struct pp_task *task = pp_task_new(worker, parent->call.site, flags);
  task->plain_in = parent->plain_in;
  task->team_size = parent->team_size;
  task->own.up = parent->scope;
  parent->scope->spawned++;
  pp_path_copy(&task->path, &parent->path);
  parent->path.burdened += pp_run.burden;
  totals->spawns++;
  if (PP_UNLIKELY(!(parent->flags & PP_TASK_SPAWNED))) {
    parent->flags |= PP_TASK_SPAWNED;
    totals->frames++;
  }
  return task;
}

/* As pp_task_finish, for a task that has joined its own children and whose parent is the held task
 * below it. That parent's scope cannot close meanwhile. `tally` is this thread's for the task. */
PP_HOT bool pp_short_finish(struct pp_worker *worker, struct pp_task *task,
                            const struct pp_tally *tally) {
  const struct pp_task *parent = worker->task;
  struct pp_scope *up = task->own.up;
  if (PP_UNLIKELY(!parent || !parent->held || up != parent->scope || up->barrier ||
                  task->own.spawned || task->own.kind != PP_SCOPE_TASK ||
                  (task->flags & (PP_TASK_SERIAL | PP_TASK_ACTIVE | PP_TASK_IN_LOOP)) ||
                  (task->own.children.epoch | task->own.escaped.epoch | (uintptr_t)task->loop |
                   (uintptr_t)task->dependences | (uintptr_t)task->addresses) ||
                  !tally->sizes))
    return false;
  /* As unsigned, an absent least size is above any other. */
  uint64_t size = (uint64_t)task->work;
  struct pp_workspan_parts_row *row = tally->row;
  if (PP_UNLIKELY(size < (uint64_t)row->min_ns || (int64_t)size > row->max_ns || size >> 53))
    return false;
  int64_t *counter = tally->sizes[PP_LIKELY(size < sizeof pp_run.first_buckets)
                                      ? pp_run.first_buckets[size]
                                      : pp_small_bucket_of(size, PP_SIZE_BITS)];
  if (PP_UNLIKELY(!counter || *counter < 0))
    return false;
  /* With no other child out since the last join, no other thread can reach the scope. */
  bool shared = up->spawned != 1;
  if (shared && PP_UNLIKELY(__atomic_exchange_n(&up->lock, 1, __ATOMIC_ACQUIRE)))
    return false;
  ++*counter;
  row->tasks++;
  pp_raise(&worker->totals->span_ns, task->path.span);
  pp_raise(&worker->totals->burdened_span_ns, task->path.burdened);
  pp_path_join(&up->children, &task->path);
  up->spawned--;
  if (shared)
    pp_spin_unlock(&up->lock);
  return true;
}
