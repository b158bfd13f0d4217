/* Follows OpenMP's parallel regions, and asks OpenMP for its events. */
#include "rt/core/events/ompt.h"
#include "rt/families/workspan/loop.h"
#include "rt/families/workspan/region.h"

static struct pp_region *open_region(struct pp_worker *worker, uint32_t site) {
  struct pp_task *task = worker->task;
  struct pp_region *region = PP_TAKE(worker, struct pp_region);
  if (!region)
    return NULL;
  if (pp_is_counted(task)) {
    pp_count_up(&worker->totals->regions, 1);
    pp_count_up(&worker->totals->frames, !(task->flags & PP_TASK_SPAWNED));
    task->flags |= PP_TASK_SPAWNED;
    task->path.burdened += pp_run.burden;
  }
  if (task->loop)
    task->loop->regions++;
  region->began = pp_strand_time();
  region->size = 1;
  pp_path_copy(&region->start, &task->path);
  for (unsigned i = 0; i < 2; i++) {
    pp_join_point_start(&region->barriers[i].point);
    region->barriers[i].phase = (struct pp_phase){0};
  }
  region->is_alone = pp_is_alone(task);
  region->site = site;
  region->function = pp_function_at(task, worker->thread->live.cursor);
  region->suspended = task->suspended;
  region->flags = task->flags & PP_TASK_IN_LOOP;
  bool is_plain = !region->function && !region->suspended && task->path.epoch == pp_run.epoch;
  region->plain_in = is_plain ? worker->generation : 0;
  return region;
}

static void on_parallel_begin(struct pp_ompt_data *task, const void *frame,
                              struct pp_ompt_data *data, unsigned requested, int flags,
                              const void *code) {
  (void)task, (void)frame, (void)requested, (void)flags, (void)code;
  struct pp_worker *worker = pp_worker_claim();
  if (!worker)
    return;
  if (pp_task_of(worker)) {
    uint32_t site = pp_take_site(worker);
    /* libomp begins a region of its own in each team of a league. */
    if (!site && (worker->task->flags & PP_TASK_LEAGUE))
      site = worker->task->site;
    pp_enter_wait(worker, site);
    data->pointer = open_region(worker, site);
  }
  pp_worker_release(worker);
}

/* The region's site times its first thread alone. */
static void add_team_time(struct pp_worker *worker, const struct pp_region *region) {
  uint64_t began = region->began > pp_run.reset_at ? region->began : pp_run.reset_at;
  int64_t ticks = (int64_t)(pp_strand_time() - began);
  if (region->site && region->size > 1 && ticks > 0 && !pp_run.off && pp_timing())
    pp_count_up(&pp_tally_of(worker, pp_owner(PP_PART_TASKS, region->site))->row->team_ns,
                ticks * (region->size - 1));
}

static void on_parallel_end(struct pp_ompt_data *data, struct pp_ompt_data *task, int flags,
                            const void *code) {
  (void)task, (void)flags, (void)code;
  struct pp_worker *worker = pp_worker_claim();
  if (!worker)
    return;
  struct pp_region *region = data->pointer;
  if (region && worker->task) {
    for (unsigned i = 0; i < 2; i++) {
      pp_path_join(&worker->task->path, &region->barriers[i].point.path);
      pp_close_phase(worker, region, &region->barriers[i].phase);
    }
    add_team_time(worker, region);
    PP_GIVE(worker, region);
    pp_joined(worker);
  }
  if (worker->task)
    pp_resume(worker);
  pp_worker_release(worker);
}

static void begin_implicit_task(struct pp_worker *worker, struct pp_region *region, unsigned size,
                                unsigned index, uint32_t flags) {
  struct pp_task *task = pp_task_new(worker, region->site, flags | region->flags);
  if (!task)
    return;
  pp_path_copy(&task->path, &region->start);
  task->function = region->function;
  task->suspended = region->suspended;
  task->team_size = size;
  if (!index)
    region->size = size;
  task->region = region;
  task->index = index;
  task->phase = 0;
  task->dealt = 0;
  task->met_span = task->path.span;
  task->plain_in = region->plain_in;
  /* Its first strand may then end the short way. */
  pp_tally_of(worker, task->owner)->share = pp_share_of(&task->path.shares, task->owner);
  pp_task_enter(worker, task);
}

/* A worker hears of its end long after the region has gone, and is then still held by the last
 * barrier. Only a team of one has no such barrier. */
static void end_implicit_task(struct pp_worker *worker) {
  struct pp_task *task = pp_task_leave(worker);
  if (task->loop)
    pp_loop_end(worker, task);
  if (!task->held)
    pp_reach_barrier(task);
  pp_task_finish(worker, task);
  pp_task_return(worker);
}

static void on_implicit_task(int endpoint, struct pp_ompt_data *parallel, struct pp_ompt_data *data,
                             unsigned size, unsigned index, int flags) {
  (void)data;
  bool begins = endpoint == pp_ompt_scope_begin;
  /* A thread's initial task belongs to no region, and its end may come after the thread's. */
  if (begins ? !parallel || !parallel->pointer : !pp_link->table)
    return;
  struct pp_worker *worker = pp_worker_claim();
  if (!worker)
    return;
  if (begins) {
    begin_implicit_task(worker, parallel->pointer, size, index,
                        PP_TASK_IMPLICIT | (flags & pp_ompt_task_initial ? PP_TASK_LEAGUE : 0));
  } else {
    pp_check_task(worker, &(struct pp_ompt_data){0});
    if (worker->task && (worker->task->flags & PP_TASK_IMPLICIT))
      end_implicit_task(worker);
  }
  pp_worker_release(worker);
}

void pp_openmp_start(void) {
  typedef pp_ompt_callback callback;
  static const struct pp_ompt_listener listeners[] = {
      {pp_ompt_callback_parallel_begin, (callback *)on_parallel_begin},
      {pp_ompt_callback_parallel_end, (callback *)on_parallel_end},
      {pp_ompt_callback_implicit_task, (callback *)on_implicit_task},
      {pp_ompt_callback_task_create, (callback *)pp_on_task_create},
      {pp_ompt_callback_task_schedule, (callback *)pp_on_task_schedule},
      {pp_ompt_callback_dependences, (callback *)pp_on_dependences},
      {pp_ompt_callback_sync_region, (callback *)pp_on_sync_region},
      {pp_ompt_callback_sync_region_wait, (callback *)pp_on_sync_region_wait},
      {pp_ompt_callback_work, (callback *)pp_on_work},
      {pp_ompt_callback_masked, (callback *)pp_on_masked}};
  /* Some of the events alone would give wrong figures. */
  pp_run.follows_openmp = pp_ompt_listen(listeners, sizeof listeners / sizeof *listeners, true);
}
