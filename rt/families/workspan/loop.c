/* Counts a loop as its iterations, from the time of the chunks that a thread runs.
 *
 * Every chunk starts from the path at the loop's start, and what it adds is divided by its
 * iterations. So the estimate of the longest iteration is the largest mean of any chunk. */
#include "rt/families/workspan/loop.h"

void pp_loop_begin(struct pp_worker *worker, struct pp_task *task, uint32_t owner,
                   int64_t iterations) {
  if (task->loop)
    pp_loop_end(worker, task);
  pp_loop_open(worker, task, owner, iterations);
}

static void end_chunk(struct pp_worker *worker, struct pp_task *task) {
  struct pp_loop *loop = task->loop;
  int64_t work = task->work > loop->work ? task->work - loop->work : 0;
  /* A combined construct hands all of a chunk to one region, whose own loop has divided it. */
  bool handed_on = loop->regions && (task->outer && (task->outer->flags & PP_TASK_LEAGUE)) &&
                   loop->regions < loop->iterations;
  if (handed_on)
    loop->iterations = loop->regions;
  loop->regions = 0;
  /* A taskloop's task is one task, however many iterations it holds. */
  int64_t count = task->flags & PP_TASK_EXPLICIT ? 1 : loop->iterations;
  if (count > 0 && !task->suspended && !handed_on)
    pp_tally_sizes(worker, pp_tally_of(worker, task->owner), work / count, count);
  if (!loop->as_scheduled)
    pp_path_divide(&task->path, &loop->start, loop->iterations);
}

void pp_loop_chunk(struct pp_worker *worker, struct pp_task *task, int64_t iterations) {
  struct pp_loop *loop = task->loop;
  if (!loop->has_chunks) {
    pp_path_copy(&loop->start, &task->path);
  } else {
    end_chunk(worker, task);
    if (!loop->as_scheduled) {
      pp_path_join(&loop->longest, &task->path);
      pp_path_copy(&task->path, &loop->start);
    }
    if (task->path.epoch != pp_run.epoch)
      task->plain_in = 0;
  }
  loop->has_chunks = true;
  loop->iterations = iterations;
  loop->work = task->work;
}

void pp_loop_end(struct pp_worker *worker, struct pp_task *task) {
  struct pp_loop *loop = task->loop;
  end_chunk(worker, task);
  pp_path_join(&task->path, &loop->longest);
  if (!(task->flags & PP_TASK_IMPLICIT))
    task->work = loop->work_before;
  else if (!loop->has_chunks && task->work > loop->work_before)
    task->dealt += task->work - loop->work_before;
  pp_loop_close(worker, task);
}
