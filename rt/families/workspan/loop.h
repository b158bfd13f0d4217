/* One thread's part of a loop whose iterations could all run at once. The task is held, or has left
 * its thread. */
#pragma once

#include "rt/families/workspan/strand.h"

struct pp_loop {
  struct pp_path start, longest;
  int64_t iterations; /* in the present chunk */
  int64_t work;       /* the task's, when that chunk began */
  int64_t work_before;
  int64_t regions; /* that the present chunk has begun */
  uint32_t owner_before, flags_before;
  bool has_chunks, as_scheduled;
};

/* For a task that is in no loop. `iterations` is how many it expects to run, if it hears of no
 * chunks. */
PP_HOT void pp_loop_open(struct pp_worker *worker, struct pp_task *task, uint32_t owner,
                         int64_t iterations) {
  struct pp_loop *loop = PP_TAKE(worker, struct pp_loop);
  if (!loop)
    return;
  pp_path_copy(&loop->start, &task->path);
  loop->longest.epoch = 0;
  loop->iterations = iterations;
  loop->work = loop->work_before = task->work;
  loop->owner_before = task->owner;
  loop->flags_before = task->flags;
  loop->regions = 0;
  loop->has_chunks = false;
  loop->as_scheduled = pp_run.as_scheduled;
  task->loop = loop;
  pp_set_owner(worker, task, owner);
  task->flags |= loop->as_scheduled ? 0 : PP_TASK_IN_LOOP;
}

/* The last step of pp_loop_end. */
PP_HOT void pp_loop_close(struct pp_worker *worker, struct pp_task *task) {
  struct pp_loop *loop = task->loop;
  pp_set_owner(worker, task, loop->owner_before);
  task->flags = (task->flags & ~(uint32_t)PP_TASK_IN_LOOP) | (loop->flags_before & PP_TASK_IN_LOOP);
  task->loop = NULL;
  PP_GIVE(worker, loop);
}

/* As pp_loop_open, for any task. */
void pp_loop_begin(struct pp_worker *worker, struct pp_task *task, uint32_t owner,
                   int64_t iterations);
void pp_loop_chunk(struct pp_worker *worker, struct pp_task *task, int64_t iterations);
void pp_loop_end(struct pp_worker *worker, struct pp_task *task);
