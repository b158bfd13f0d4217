/* Follows OpenMP's worksharing: loops, sections, and single and masked blocks. */
#include "rt/families/workspan/loop.h"
#include "rt/families/workspan/short_way.h"

/* This thread's iterations under a static schedule, which is the best guess for any other. */
PP_HOT int64_t share_of_loop(const struct pp_task *task, int64_t count, int64_t chunk) {
  bool in_team = (task->flags & PP_TASK_IMPLICIT) && task->index < task->team_size;
  int64_t size = in_team ? task->team_size : 1;
  int64_t index = in_team ? task->index : 0;
  if (PP_LIKELY(chunk <= 1))
    return count / size + (index < count % size);
  int64_t chunks = count / chunk + (count % chunk != 0);
  int64_t share = (chunks / size + (index < chunks % size)) * chunk;
  return chunks && (chunks - 1) % size == index ? share - (chunks * chunk - count) : share;
}

static void mark_block(struct pp_worker *worker, struct pp_task *task, bool begins, uint32_t site) {
  if (!task->loop && (task->flags & PP_TASK_IMPLICIT))
    pp_set_owner(worker, task,
                 begins && site ? pp_owner(PP_PART_BLOCK, site)
                                : pp_owner(PP_PART_TASKS, task->site));
}

PP_APART void on_any_work(int kind, int endpoint, uint64_t count) {
  struct pp_worker *worker = kind == pp_ompt_work_taskloop ? NULL : pp_worker_claim();
  if (!worker)
    return;
  uint32_t site = pp_take_site(worker);
  bool begins = endpoint == pp_ompt_scope_begin;
  struct pp_task *task = kind == pp_ompt_work_single_other || kind == pp_ompt_work_workshare ||
                                 kind == pp_ompt_work_scope
                             ? NULL
                             : pp_task_of(worker);
  if (task) {
    pp_enter_wait(worker, site);
    if (kind == pp_ompt_work_single_executor) {
      mark_block(worker, task, begins, site);
    } else if (begins) {
      task->path.burdened += pp_is_counted(task) ? pp_run.burden : 0;
      /* The teams of a league share a distribute loop, each from inside a region of its own. */
      bool of_league =
          kind == pp_ompt_work_distribute && task->outer && (task->outer->flags & PP_TASK_LEAGUE);
      pp_loop_begin(worker, task, pp_owner(PP_PART_LOOP, site ? site : task->site),
                    share_of_loop(of_league ? task->outer : task, (int64_t)(count & INT64_MAX),
                                  worker->next_chunk));
    } else if (task->loop) {
      pp_loop_end(worker, task);
      pp_joined(worker);
    }
    pp_resume(worker);
  }
  worker->next_chunk = 0;
  pp_worker_release(worker);
}

/* As pp_strand_end and pp_loop_end, for a static loop that has been one strand. */
PP_HOT bool end_shortly(struct pp_worker *worker, struct pp_task *task) {
  struct pp_loop *loop = task->loop;
  if (PP_UNLIKELY(!loop || !pp_is_still_plain(worker, task)))
    return false;
  uint64_t now = pp_strand_time();
  uint64_t length = now - worker->since;
  if (PP_UNLIKELY(length >= pp_run.long_ticks || loop->iterations <= 0 || loop->has_chunks ||
                  loop->as_scheduled || loop->regions || task->work != loop->work ||
                  task->path.burdened != loop->start.burdened))
    return false;
  int64_t ticks = (int64_t)length - pp_run.reading_ticks;
  ticks = ticks > 0 ? ticks : 0;
  int64_t each = ticks / loop->iterations;
  worker->since = now;
  pp_add_divided_work(worker, task, ticks, each);
  pp_tally_sizes(worker, task->tally, each, loop->iterations);
  task->dealt += ticks;
  pp_loop_close(worker, task);
  pp_tally_span(worker, task);
  return true;
}

void pp_on_work(int kind, int endpoint, struct pp_ompt_data *parallel, struct pp_ompt_data *data,
                uint64_t count, const void *code) {
  (void)parallel, (void)data, (void)code;
  bool is_loop = kind == pp_ompt_work_loop_static || kind == pp_ompt_work_loop;
  struct pp_worker *worker = is_loop ? pp_short_claim() : NULL;
  if (PP_UNLIKELY(!worker))
    return on_any_work(kind, endpoint, count);
  struct pp_task *task = worker->task;
  bool begins = endpoint == pp_ompt_scope_begin;
  bool is_usual = (task->flags & PP_TASK_IMPLICIT) && pp_is_plain(task);
  if (is_usual && !begins && PP_LIKELY(end_shortly(worker, task))) {
    pp_short_strand_start(worker);
    return pp_short_release(worker);
  }
  if (is_usual && begins && PP_LIKELY(task->held && !task->loop && worker->next_site)) {
    task->path.burdened += pp_run.burden;
    pp_loop_open(worker, task, pp_owner(PP_PART_LOOP, pp_take_site(worker)),
                 share_of_loop(task, (int64_t)(count & INT64_MAX), worker->next_chunk));
    worker->next_chunk = 0;
    return pp_worker_release(worker);
  }
  pp_worker_release(worker);
  on_any_work(kind, endpoint, count);
}

void pp_on_masked(int endpoint, struct pp_ompt_data *parallel, struct pp_ompt_data *data,
                  const void *code) {
  (void)parallel, (void)data, (void)code;
  on_any_work(pp_ompt_work_single_executor, endpoint, 1);
}
