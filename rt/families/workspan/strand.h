/* Starts and ends strands, and so decides which time is work.
 *
 * The clock is read last when a strand starts and first when it ends, so the bookkeeping between
 * two strands is in neither. */
#pragma once

#include "rt/families/workspan/tally.h"
#include "rt/os/clock.h"

static inline uint64_t pp_strand_time(void) {
  return PP_LIKELY(pp_run.reads_cycles) ? pp_cycles() : pp_now_if_timing();
}

static inline bool pp_is_running(const struct pp_worker *worker) {
  return worker->task && !worker->task->held;
}

/* Of work that could run side by side, the path gains only `longest`. */
PP_HOT void pp_add_divided_work(struct pp_worker *worker, struct pp_task *task, int64_t ticks,
                                int64_t longest) {
  struct pp_path *path = &task->path;
  struct pp_tally *tally = task->tally;
  if (PP_UNLIKELY(path->shares.owners[tally->share] != task->owner))
    tally->share = pp_share_of(&path->shares, task->owner);
  path->shares.ticks[tally->share] += longest;
  path->span += longest;
  path->burdened += longest;
  task->work += ticks;
  pp_count_up(&tally->row->work_ns, ticks);
  pp_count_up(&worker->totals->work_ns, ticks);
}

PP_HOT void pp_add_work(struct pp_worker *worker, struct pp_task *task, int64_t ticks) {
  pp_add_divided_work(worker, task, ticks, ticks);
}

/* Ends the running strand at `now`. `top` is the innermost timed call that was open then, and
 * `cursor` the innermost of any kind. */
void pp_strand_end_at(struct pp_worker *worker, uint64_t now, const struct pp_frame *top,
                      struct pp_node *cursor);

PP_HOT void pp_strand_end(struct pp_worker *worker) {
  uint64_t now = pp_strand_time();
  struct pp_thread *thread = worker->thread;
  struct pp_task *task = worker->task;
  uint64_t length = now - worker->since;
  if (PP_UNLIKELY(length >= pp_run.long_ticks || task->plain_in != pp_run.generation ||
                  thread->token != worker->token || thread->live.cursor != task->base))
    return pp_strand_end_at(worker, now, thread->live.top, thread->live.cursor);
  int64_t ticks = (int64_t)length - pp_run.reading_ticks;
  worker->since = now;
  pp_add_work(worker, task, ticks > 0 ? ticks : 0);
}

/* Reads the thread's CPU time, hears of changes to the run, and returns the time after that. */
PP_RARE uint64_t pp_strand_prepare(struct pp_worker *worker, uint64_t now);

/* The time since the last strand goes to `waiter`, which may be null. */
PP_HOT void pp_strand_start(struct pp_worker *worker, struct pp_task *waiter) {
  struct pp_thread *thread = worker->thread;
  worker->token = thread->token;
  worker->extra_ticks = thread->live.extra_ticks += (uint64_t)pp_run.strand_cost;
  uint64_t now = pp_strand_time();
  if (waiter && (int64_t)(now - worker->since) > 0)
    waiter->idle += (int64_t)(now - worker->since);
  if (PP_UNLIKELY(now - worker->checked_at >= pp_run.long_ticks ||
                  worker->generation != pp_run.generation))
    now = pp_strand_prepare(worker, now);
  worker->since = now;
}

/* The worker's task enters a wait or its scheduler, on behalf of `site` if that is known. */
PP_HOT void pp_enter_wait(struct pp_worker *worker, uint32_t site) {
  struct pp_task *task = worker->task;
  if (task->held++)
    return;
  pp_strand_end(worker);
  task->idle = 0;
  if (PP_UNLIKELY(task->flags & PP_TASK_MAIN))
    pp_tally_lead_up(worker, task, site);
}

PP_HOT void pp_resume(struct pp_worker *worker) {
  struct pp_task *task = worker->task;
  if (task->held && !--task->held)
    pp_strand_start(worker, task);
}

/* The annotated function that the worker's task is in, or 0. */
uint32_t pp_function_at(const struct pp_task *task, struct pp_node *cursor);

/* Whether the main task has joined all that the process has spawned. */
bool pp_is_alone(const struct pp_task *task);

/* What a running strand holds so far. For a report, which may be made on another thread. */
struct pp_open_strand {
  int64_t work;
  uint32_t awaited; /* the site at which it now waits for another thread, or 0 */
};
struct pp_open_strand pp_open_strand_of(const struct pp_worker *worker);

/* The core's slow_call hook. */
void pp_strand_slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                         uint64_t weight);
