/* Follows OpenMP's parallel regions, worksharing and waits, and asks OpenMP for its events. */
#include "rt/core/events/ompt.h"
#include "rt/families/workspan/short_way.h"

/* What a team did between two barriers. */
struct phase {
  int64_t work;
  int64_t most_dealt; /* to any one thread, by static loops */
  uint32_t threads;
  bool has_tasks;
};

/* A thread may leave one barrier and reach the next while another has yet to leave the first, but
 * cannot get further, so two serve in turn. Each cache line that a thread needs of a region is a
 * wait for another core, so what is used together lies together. */
struct pp_region {
  uint64_t plain_in;
  uint32_t site, function, suspended, flags;
  struct pp_path start;
  struct barrier {
    struct phase phase; /* under the lock of `point` */
    struct pp_join_point point;
  } barriers[2];
  uint64_t began;
  uint32_t size;
  bool is_alone; /* nothing else runs beside it */
};

static struct barrier *next_barrier(const struct pp_task *task) {
  return &task->region->barriers[task->phase % 2];
}

static void reach_barrier(struct pp_task *task) {
  struct pp_join_point *barrier = &next_barrier(task)->point;
  struct phase *phase = &next_barrier(task)->phase;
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
 * work, such as tasks, could fill the idle time, and small differences may be the machine's. */
static void close_phase(struct pp_worker *worker, const struct pp_region *region,
                        const struct phase *phase) {
  enum { LEAST_IDLE_SHARE = 5 };
  int64_t idle = phase->most_dealt * phase->threads - phase->work;
  if (region->is_alone && !phase->has_tasks && idle > phase->work / LEAST_IDLE_SHARE && !pp_run.off)
    pp_count_up(&worker->totals->uneven_ns, idle);
  pp_raise(&worker->totals->largest_team, phase->threads);
}

static uint32_t take_site(struct pp_worker *worker) {
  uint32_t site = worker->next_site;
  worker->next_site = 0;
  return site;
}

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
    pp_loop_begins_region(task);
  region->began = pp_strand_time();
  region->size = 1;
  pp_path_copy(&region->start, &task->path);
  for (unsigned i = 0; i < 2; i++) {
    pp_join_point_start(&region->barriers[i].point);
    region->barriers[i].phase = (struct phase){0};
  }
  region->is_alone = pp_is_alone(task);
  region->site = site;
  region->function = pp_function_at(task, worker->thread->live.cursor);
  region->suspended = task->suspended;
  region->flags = task->flags & PP_TASK_IN_LOOP;
  region->plain_in = region->function ? 0 : task->plain_in;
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
    uint32_t site = take_site(worker);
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
      close_phase(worker, region, &region->barriers[i].phase);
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
  task->plain_in = region->plain_in;
  pp_task_enter(worker, task);
}

/* A worker hears of its end long after the region has gone, and is then still held by the last
 * barrier. Only a team of one has no such barrier. */
static void end_implicit_task(struct pp_worker *worker) {
  struct pp_task *task = pp_task_leave(worker);
  if (task->loop)
    pp_loop_end(worker, task);
  if (!task->held)
    reach_barrier(task);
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

static void enter_barrier(struct pp_worker *worker, struct pp_task *task) {
  if (task->loop)
    pp_loop_end(worker, task);
  if (task->flags & PP_TASK_IMPLICIT)
    reach_barrier(task);
}

static void leave_barrier(struct pp_worker *worker, struct pp_task *task) {
  bool in_team = task->flags & PP_TASK_IMPLICIT;
  if (in_team)
    pp_path_join(&task->path, &next_barrier(task)->point.path);
  for (struct pp_scope *scope = task->scope;; scope = scope->up) {
    pp_join_descendants(worker, scope);
    scope->barrier = NULL;
    if (scope == &task->own)
      break;
  }
  pp_addresses_forget(worker, task);
  if (in_team && task->index == 0 && pp_is_counted(task))
    pp_count_up(&worker->totals->barriers, 1);
  if (in_team && task->index == 0) {
    close_phase(worker, task->region, &next_barrier(task)->phase);
    next_barrier(task)->phase = (struct phase){0};
  }
  if (in_team)
    task->phase++;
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

static void on_sync_region(int kind, int endpoint, struct pp_ompt_data *parallel,
                           struct pp_ompt_data *data, const void *code) {
  (void)code;
  struct pp_worker *worker = kind == pp_ompt_sync_region_taskwait ? pp_short_claim() : NULL;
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

static void on_sync_region_wait(int kind, int endpoint, struct pp_ompt_data *parallel,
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

/* This thread's iterations under a static schedule, which is the best guess for any other. */
static int64_t share_of_loop(const struct pp_task *task, int64_t count, int64_t chunk) {
  bool in_team = (task->flags & PP_TASK_IMPLICIT) && task->index < task->team_size;
  int64_t size = in_team ? task->team_size : 1;
  int64_t index = in_team ? task->index : 0;
  chunk = chunk > 0 ? chunk : 1;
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

static void on_work(int kind, int endpoint, struct pp_ompt_data *parallel,
                    struct pp_ompt_data *data, uint64_t count, const void *code) {
  (void)parallel, (void)data, (void)code;
  struct pp_worker *worker = kind == pp_ompt_work_taskloop ? NULL : pp_worker_claim();
  if (!worker)
    return;
  uint32_t site = take_site(worker);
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

static void on_masked(int endpoint, struct pp_ompt_data *parallel, struct pp_ompt_data *data,
                      const void *code) {
  on_work(pp_ompt_work_single_executor, endpoint, parallel, data, 1, code);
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
      {pp_ompt_callback_sync_region, (callback *)on_sync_region},
      {pp_ompt_callback_sync_region_wait, (callback *)on_sync_region_wait},
      {pp_ompt_callback_work, (callback *)on_work},
      {pp_ompt_callback_masked, (callback *)on_masked}};
  /* Some of the events alone would give wrong figures. */
  pp_run.follows_openmp = pp_ompt_listen(listeners, sizeof listeners / sizeof *listeners, true);
}
