/* Follows OpenMP's barriers, taskwaits and taskgroups.
 *
 * To join at a barrier, each thread waits for cache lines from the others, which can take longer
 * than the barrier itself. So one that is over its budget stays quiet if it has next to nothing to
 * tell: it still takes the longest path that another has left, but leaves none. */
#include "rt/families/workspan/loop.h"
#include "rt/families/workspan/region.h"
#include "rt/families/workspan/short_way.h"

static struct pp_team_barrier *next_barrier(const struct pp_task *task) {
  return &task->region->barriers[task->phase % 2];
}

void pp_reach_barrier(struct pp_task *task) {
  struct pp_join_point *barrier = &next_barrier(task)->point;
  struct pp_phase *phase = &next_barrier(task)->phase;
  pp_spin_lock(&barrier->lock);
  pp_path_join(&barrier->path, &task->path);
  phase->work += task->work;
  /* A reset forgets only the work. */
  pp_raise(&phase->most_dealt, task->dealt < task->work ? task->dealt : task->work);
  phase->threads++;
  phase->has_tasks |= task->flags & PP_TASK_SPAWNED;
  pp_spin_unlock(&barrier->lock);
  task->work = task->dealt = 0;
  pp_descendants_meet(task, barrier);
}

/* A team of k times the size splits each thread's iterations among k, so it is no more even. Other
 * work, such as tasks, could fill the idle time, and small differences may be the machine's. A
 * quiet thread is taken to have worked for as long as it can have. */
void pp_close_phase(struct pp_worker *worker, const struct pp_region *region,
                    const struct pp_phase *phase) {
  enum { LEAST_IDLE_SHARE = 5 };
  int64_t work = phase->work + (region->size - phase->threads) * pp_run.quiet_work;
  int64_t idle = phase->most_dealt * region->size - work;
  if (region->is_alone && !phase->has_tasks && idle > work / LEAST_IDLE_SHARE && !pp_run.off)
    pp_count_up(&worker->totals->uneven_ns, idle);
  pp_raise(&worker->totals->largest_team, region->size);
}

static void enter_barrier(struct pp_worker *worker, struct pp_task *task) {
  if (task->loop)
    pp_loop_end(worker, task);
  if (task->flags & PP_TASK_IMPLICIT)
    pp_reach_barrier(task);
}

PP_HOT void begin_phase(struct pp_worker *worker, struct pp_task *task) {
  struct pp_team_barrier *barrier = next_barrier(task);
  pp_path_join(&task->path, &barrier->point.path);
  task->met_span = task->path.span;
  task->flags &= ~(uint32_t)PP_TASK_QUIET;
  task->phase++;
  if (task->index)
    return;
  if (pp_is_counted(task))
    pp_count_up(&worker->totals->barriers, 1);
  if (barrier->phase.threads) {
    pp_close_phase(worker, task->region, &barrier->phase);
    barrier->phase = (struct pp_phase){0};
  }
}

static void leave_barrier(struct pp_worker *worker, struct pp_task *task) {
  for (struct pp_scope *scope = task->scope;; scope = scope->up) {
    pp_join_descendants(worker, scope);
    scope->barrier = NULL;
    if (scope == &task->own)
      break;
  }
  pp_addresses_forget(worker, task);
  if (task->flags & PP_TASK_IMPLICIT)
    begin_phase(worker, task);
}

static void begin_taskgroup(struct pp_worker *worker, struct pp_task *task) {
  struct pp_scope *group = PP_TAKE(worker, struct pp_scope);
  if (!group)
    return;
  pp_scope_start(group, PP_SCOPE_GROUP, task->scope);
  task->scope = group;
}

static void end_taskgroup(struct pp_worker *worker, struct pp_task *task) {
  struct pp_scope *group = task->scope;
  if (group == &task->own)
    return;
  pp_join_descendants(worker, group);
  task->scope = group->up;
  group->up = NULL;
  pp_group_close(worker, group);
}

PP_HOT void end_wait(struct pp_worker *worker, struct pp_task *task, int kind) {
  if (kind == pp_ompt_sync_region_taskwait)
    pp_join_children(worker);
  else if (kind == pp_ompt_sync_region_taskgroup)
    end_taskgroup(worker, task);
  else
    leave_barrier(worker, task);
  if ((kind == pp_ompt_sync_region_taskwait || kind == pp_ompt_sync_region_taskgroup) &&
      pp_is_counted(task))
    pp_count_up(&worker->totals->syncs, 1);
  pp_joined(worker);
  pp_resume(worker);
}

/* A taskgroup's region begins long before its wait does. */
PP_APART void on_any_sync_region(int kind, int endpoint, struct pp_ompt_data *parallel,
                                 struct pp_ompt_data *data) {
  bool begins = endpoint == pp_ompt_scope_begin;
  bool of_tasks = kind == pp_ompt_sync_region_taskwait || kind == pp_ompt_sync_region_taskgroup;
  /* The end of a region's last barrier has no region, and no strand follows it. */
  if (kind == pp_ompt_sync_region_reduction || (!begins && !of_tasks && !parallel))
    return;
  struct pp_worker *worker = pp_worker_claim();
  if (PP_UNLIKELY(!worker))
    return;
  pp_check_task(worker, data);
  struct pp_task *task = pp_task_of(worker);
  if (task && !begins) {
    /* With nothing to wait for, libomp may announce no wait. */
    if (!task->held)
      pp_enter_wait(worker, 0);
    end_wait(worker, task, kind);
  } else if (task && kind == pp_ompt_sync_region_taskgroup) {
    pp_enter_wait(worker, 0);
    begin_taskgroup(worker, task);
    pp_resume(worker);
  } else if (task) {
    pp_enter_wait(worker, 0);
    if (!of_tasks)
      enter_barrier(worker, task);
  }
  pp_worker_release(worker);
}

PP_APART void end_taskwait_and_release(struct pp_worker *worker) {
  end_wait(worker, worker->task, pp_ompt_sync_region_taskwait);
  pp_worker_release(worker);
}

/* A barrier with a site is not its region's last, so whatever goes untold here is told later. */
PP_HOT bool may_stay_quiet(const struct pp_worker *worker, const struct pp_task *task, int kind) {
  return worker->is_over_budget && kind != pp_ompt_sync_region_taskgroup &&
         kind != pp_ompt_sync_region_reduction && task->held && task->call.site && !task->loop &&
         (task->flags & (PP_TASK_IMPLICIT | PP_TASK_SPAWNED)) == PP_TASK_IMPLICIT &&
         task->scope == &task->own && !task->own.spawned && pp_is_plain(task) &&
         task->work < pp_run.quiet_work &&
         (uint64_t)(task->path.span - task->met_span) < (uint64_t)pp_run.quiet_span;
}

PP_APART void on_quiet_barrier(int kind, int endpoint, struct pp_ompt_data *parallel,
                               struct pp_ompt_data *data) {
  struct pp_worker *worker = pp_short_claim();
  if (PP_UNLIKELY(!worker))
    return on_any_sync_region(kind, endpoint, parallel, data);
  struct pp_task *task = worker->task;
  if (task->flags & PP_TASK_QUIET) {
    task->held--;
    begin_phase(worker, task);
  } else if (endpoint == pp_ompt_scope_begin && may_stay_quiet(worker, task, kind)) {
    task->flags |= PP_TASK_QUIET;
    task->held++;
    task->work = task->dealt = 0;
    pp_count_up(&worker->totals->untold_ns, task->path.span - task->met_span);
  } else {
    pp_worker_release(worker);
    return on_any_sync_region(kind, endpoint, parallel, data);
  }
  pp_worker_release(worker);
}

void pp_on_sync_region(int kind, int endpoint, struct pp_ompt_data *parallel,
                       struct pp_ompt_data *data, const void *code) {
  (void)code;
  if (kind != pp_ompt_sync_region_taskwait)
    return on_quiet_barrier(kind, endpoint, parallel, data);
  struct pp_worker *worker = pp_short_claim();
  if (PP_UNLIKELY(!worker))
    return on_any_sync_region(kind, endpoint, parallel, data);
  if (PP_UNLIKELY(!worker->task->held || worker->generation != pp_run.generation)) {
    pp_worker_release(worker);
    return on_any_sync_region(kind, endpoint, parallel, data);
  }
  if (endpoint != pp_ompt_scope_begin)
    return end_taskwait_and_release(worker);
  worker->task->held++;
  pp_worker_release(worker);
}

void pp_on_sync_region_wait(int kind, int endpoint, struct pp_ompt_data *parallel,
                            struct pp_ompt_data *data, const void *code) {
  (void)parallel, (void)data, (void)code;
  if (PP_LIKELY(kind != pp_ompt_sync_region_taskgroup) || endpoint != pp_ompt_scope_begin)
    return;
  struct pp_worker *worker = pp_worker_claim();
  if (!worker)
    return;
  if (worker->task)
    pp_enter_wait(worker, 0);
  pp_worker_release(worker);
}
