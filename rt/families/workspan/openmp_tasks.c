/* Follows OpenMP's explicit tasks and their dependences. */
#include "rt/families/workspan/loop.h"
#include "rt/families/workspan/short_way.h"

/* Stands for all memory. Every task that has dependences reads it. */
enum { ALL_MEMORY = 0 };

#define DETACHED "a detached task's event"

static struct pp_task *create_task(struct pp_worker *worker, bool by_helper, int flags) {
  struct pp_task *parent = worker->task;
  /* libomp splits a large taskloop with tasks of its own, which spawn in their parent's name. */
  if (PP_UNLIKELY(by_helper) && parent->own.kind != PP_SCOPE_HELPER) {
    parent->own.kind = PP_SCOPE_HELPER;
    parent->flags |= PP_TASK_SPAWNED;
    parent->call.site = parent->site;
    if (parent->loop) {
      parent->call.grain = parent->loop->iterations;
      pp_loop_end(worker, parent);
    }
    if (pp_is_counted(parent))
      pp_count_up(&worker->totals->spawns, -1);
  }
  /* With one thread, libomp flags every task as undeferred. */
  bool serial = parent->call.serial || (parent->flags & PP_TASK_FINAL) ||
                ((flags & pp_ompt_task_undeferred) && parent->team_size > 1);
  struct pp_task *task = pp_task_fork(worker, parent->call.site,
                                      PP_TASK_EXPLICIT | (serial ? PP_TASK_SERIAL : 0) |
                                          (flags & pp_ompt_task_final ? PP_TASK_FINAL : 0) |
                                          (flags & pp_ompt_task_untied ? PP_TASK_UNTIED : 0));
  if (PP_UNLIKELY(!task))
    return NULL;
  task->own.up = parent->scope;
  parent->scope->spawned++;
  pp_count_spawn(worker, serial);
  if (PP_UNLIKELY(parent->call.grain > 1) && !serial)
    pp_loop_begin(worker, task, task->owner, parent->call.grain);
  if (PP_UNLIKELY(flags & pp_ompt_task_untied) && worker->spawning)
    pp_watch_untied(task, worker->spawning);
  worker->spawning = NULL;
  return task;
}

PP_APART void on_task_create(struct pp_ompt_data *parent, struct pp_ompt_data *data, int flags) {
  struct pp_worker *worker = flags & pp_ompt_task_initial ? NULL : pp_worker_claim();
  if (!worker)
    return;
  struct pp_task *task = pp_task_of(worker);
  worker->created = NULL;
  if (PP_LIKELY(task)) {
    pp_enter_wait(worker, 0);
    if (PP_UNLIKELY(flags & pp_ompt_task_taskwait)) {
      /* The hold lasts until the wait for dependences is complete. */
      worker->created = task->awaited = pp_task_fork(worker, 0, 0);
    } else {
      bool by_helper = (task->flags & PP_TASK_EXPLICIT) && parent && parent->pointer != task;
      data->pointer = worker->created = create_task(worker, by_helper, flags);
      pp_resume(worker);
    }
  }
  pp_worker_release(worker);
}

void pp_on_task_create(struct pp_ompt_data *parent, const void *frame, struct pp_ompt_data *data,
                       int flags, int has_dependences, const void *code) {
  (void)frame, (void)has_dependences, (void)code;
  enum { UNUSUAL = pp_ompt_task_initial | pp_ompt_task_taskwait | pp_ompt_task_final };
  struct pp_worker *worker = flags & UNUSUAL ? NULL : pp_short_claim();
  if (PP_UNLIKELY(!worker))
    return on_task_create(parent, data, flags);
  /* Only the wrapper of a plain spawn leaves a record, so this is no helper's and no if(0). */
  void *record = worker->spawning;
  struct pp_task *task = NULL;
  if (PP_LIKELY(record && (worker->task->team_size <= 1 || !(flags & pp_ompt_task_undeferred))))
    task = pp_short_spawn(worker, worker->task, PP_TASK_EXPLICIT);
  if (PP_UNLIKELY(!task)) {
    pp_worker_release(worker);
    return on_task_create(parent, data, flags);
  }
  data->pointer = worker->created = task;
  worker->spawning = NULL;
  pp_worker_release(worker);
  if (flags & pp_ompt_task_untied) {
    task->flags |= PP_TASK_UNTIED;
    pp_watch_untied(task, record);
  }
}

static enum pp_access access_of(int type) {
  return type == pp_ompt_dependence_type_in              ? PP_ACCESS_READ
         : type == pp_ompt_dependence_type_inoutset      ? PP_ACCESS_SET
         : type == pp_ompt_dependence_type_mutexinoutset ? PP_ACCESS_MUTEX
                                                         : PP_ACCESS_WRITE;
}

static void add_dependences(struct pp_worker *worker, struct pp_task *task,
                            const struct pp_ompt_dependence *list, int count) {
  enum pp_access of_all = PP_ACCESS_READ;
  for (int i = 0; i < count; i++) {
    if (list[i].type == pp_ompt_dependence_type_out_all_memory ||
        list[i].type == pp_ompt_dependence_type_inout_all_memory)
      of_all = PP_ACCESS_WRITE;
    else if (list[i].variable.pointer)
      pp_depend(worker, task, (uintptr_t)list[i].variable.pointer, access_of(list[i].type));
    if (list[i].type == pp_ompt_dependence_type_mutexinoutset)
      pp_tally_unfollowed(worker, 0, "depend(mutexinoutset)", PP_ABSENT);
  }
  pp_depend(worker, task, ALL_MEMORY, of_all);
}

/* This follows the task's creation at once, on the same thread. */
void pp_on_dependences(struct pp_ompt_data *data, const struct pp_ompt_dependence *list,
                       int count) {
  (void)data;
  struct pp_worker *worker = count > 0 ? pp_worker_claim() : NULL;
  if (!worker)
    return;
  if (list->type == pp_ompt_dependence_type_sink) {
    pp_tally_unfollowed(worker, 0, "ordered depend", PP_ABSENT);
  } else if (list->type != pp_ompt_dependence_type_source && worker->created && worker->task) {
    pp_enter_wait(worker, 0);
    add_dependences(worker, worker->created, list, count);
    pp_resume(worker);
  }
  worker->created = NULL;
  pp_worker_release(worker);
}

/* Later siblings start after this point anyway, so the wait leaves nothing in their rounds. */
static void end_dependence_wait(struct pp_worker *worker) {
  struct pp_task *task = worker->task;
  struct pp_task *awaited = task ? task->awaited : NULL;
  if (awaited) {
    task->awaited = NULL;
    pp_dependences_await(awaited);
    pp_path_join(&task->path, &awaited->path);
    pp_dependences_finish(worker, awaited);
    PP_GIVE(worker, awaited);
    pp_joined(worker);
  }
  if (task)
    pp_resume(worker);
}

void pp_drop_stale_tasks(struct pp_worker *worker, const struct pp_ompt_data *present) {
  /* When its strand ended is unknown, so that strand is not counted. */
  for (struct pp_task *task = worker->task;
       task && (task->flags & PP_TASK_UNTIED) && !task->held && present->pointer != task;
       task = worker->task) {
    worker->task = task->outer;
    task->flags &= ~(uint32_t)PP_TASK_ACTIVE;
  }
  pp_task_return(worker);
}

PP_HOT void complete(struct pp_worker *worker, struct pp_ompt_data *data) {
  struct pp_task *task = data->pointer;
  if (PP_UNLIKELY(!task))
    return;
  data->pointer = NULL;
  if (PP_LIKELY(task == worker->task)) {
    pp_task_leave(worker);
  } else {
    /* A cancelled task never ran, and an untied one may have run last on another thread. */
    if (pp_is_running(worker))
      pp_strand_end(worker);
    if (task->flags & PP_TASK_ACTIVE)
      task->flags |= PP_TASK_STRANDED;
  }
  pp_task_finish(worker, task);
  pp_task_return(worker);
}

/* Its code has ended, but it completes only with its event. */
static void detach(struct pp_worker *worker, struct pp_ompt_data *data) {
  struct pp_task *task = data->pointer;
  if (!task || task != worker->task || (task->flags & PP_TASK_SERIAL)) {
    complete(worker, data);
    return pp_tally_unfollowed(worker, 0, DETACHED, PP_ABSENT);
  }
  pp_task_leave(worker);
  task->flags |= PP_TASK_DETACHED;
  pp_task_return(worker);
}

/* libomp tells of this before it releases what waits for the task. One that still runs is another
 * thread's to change. */
static void fulfil(struct pp_worker *worker, struct pp_ompt_data *data) {
  struct pp_task *task = data->pointer;
  if (!task || !pp_task_of(worker) || task == worker->task)
    return;
  if (!(task->flags & PP_TASK_DETACHED))
    return pp_tally_unfollowed(worker, 0, DETACHED, PP_ABSENT);
  data->pointer = NULL;
  pp_enter_wait(worker, 0);
  pp_path_join(&task->path, &worker->task->path);
  pp_task_finish(worker, task);
  pp_resume(worker);
}

PP_HOT void switch_tasks(struct pp_worker *worker, struct pp_ompt_data *prior,
                         struct pp_task *next) {
  struct pp_task *task = worker->task;
  if (PP_LIKELY(next && !(next->flags & PP_TASK_ACTIVE))) {
    if (PP_UNLIKELY(next->dependences))
      pp_dependences_await(next);
    pp_task_enter(worker, next);
  } else if (task && task == prior->pointer && (task->flags & PP_TASK_UNTIED) && !task->held) {
    /* An untied task has queued its next part, which any thread may now take. */
    pp_task_leave(worker);
    pp_untied_has_parts(task);
    pp_task_return(worker);
  }
}

PP_APART void on_task_schedule(struct pp_ompt_data *prior, int status, struct pp_ompt_data *next) {
  struct pp_worker *worker = pp_worker_claim();
  if (PP_UNLIKELY(!worker))
    return;
  if (status == pp_ompt_task_switch || status == pp_ompt_task_yield) {
    pp_check_task(worker, prior);
    switch_tasks(worker, prior, next ? next->pointer : NULL);
  } else if (status == pp_ompt_task_early_fulfill || status == pp_ompt_task_late_fulfill ||
             (status == pp_ompt_task_cancel && !next)) {
    /* In a cancelled taskgroup, libomp calls every status a cancellation. */
    fulfil(worker, prior);
  } else if (status == pp_ompt_task_complete || status == pp_ompt_task_cancel) {
    complete(worker, prior);
  } else if (status == pp_ompt_task_detach) {
    detach(worker, prior);
  } else if (status == pp_ompt_taskwait_complete) {
    end_dependence_wait(worker);
  }
  pp_worker_release(worker);
}

PP_APART void finish_and_release(struct pp_worker *worker, struct pp_task *task) {
  pp_task_finish(worker, task);
  pp_task_return(worker);
  pp_worker_release(worker);
}

PP_APART void give_and_release(struct pp_worker *worker, struct pp_task *task) {
  PP_GIVE(worker, task);
  pp_worker_release(worker);
}

PP_HOT void finish_shortly(struct pp_worker *worker, struct pp_task *task,
                           const struct pp_tally *tally) {
  if (PP_UNLIKELY(!pp_short_finish(worker, task, tally)))
    return finish_and_release(worker, task);
  if (PP_UNLIKELY(worker->pools[pp_size_class(sizeof *task)].count >= 2 * PP_POOL_BATCH - 1))
    return give_and_release(worker, task);
  PP_GIVE(worker, task);
  pp_worker_release(worker);
}

PP_APART void complete_at(struct pp_ompt_data *data, uint64_t now) {
  struct pp_task *task = data->pointer;
  struct pp_worker *worker = pp_short_claim();
  if (PP_LIKELY(worker)) {
    if (PP_LIKELY(task == worker->task && pp_short_leave(worker, task, now))) {
      data->pointer = NULL;
      return finish_shortly(worker, task, task->tally);
    }
    pp_worker_release(worker);
  }
  on_task_schedule(data, pp_ompt_task_complete, NULL);
}

/* Its last strand ended when its routine returned. */
PP_APART void complete_untied(struct pp_ompt_data *data) {
  struct pp_task *task = data->pointer;
  struct pp_worker *worker = pp_short_claim();
  if (PP_LIKELY(worker)) {
    const struct pp_tally *tally = pp_short_tally(worker, task->owner);
    if (PP_LIKELY(tally && !(task->flags & PP_TASK_ACTIVE) && worker->task->held &&
                  pp_is_plain(task) && worker->generation == pp_run.generation)) {
      data->pointer = NULL;
      return finish_shortly(worker, task, tally);
    }
    pp_worker_release(worker);
  }
  on_task_schedule(data, pp_ompt_task_complete, NULL);
}

PP_APART void enter_and_release(struct pp_worker *worker, struct pp_task *task) {
  pp_task_enter(worker, task);
  pp_worker_release(worker);
}

/* From a task that is held, which therefore has no strand to end and cannot be stale. */
PP_HOT void switch_shortly(struct pp_worker *worker, struct pp_task *next) {
  if (PP_UNLIKELY(!next || (next->flags & PP_TASK_ACTIVE)))
    return pp_worker_release(worker);
  struct pp_tally *tally = pp_short_tally(worker, next->owner);
  if (PP_UNLIKELY(!tally))
    return enter_and_release(worker, next);
  struct pp_task *outer = next->outer = worker->task;
  next->base = worker->thread->live.cursor;
  next->tally = tally;
  next->flags |= PP_TASK_ACTIVE;
  worker->task = next;
  outer->idle += pp_short_strand_start(worker);
  pp_short_release(worker);
}

PP_HOT void on_task_switch(struct pp_ompt_data *prior, struct pp_ompt_data *data) {
  struct pp_task *next = data->pointer;
  /* A first part that only queues has no strand. Its two events are its start, and its queueing of
   * the next part. */
  if (next && (next->flags & PP_TASK_QUEUEING))
    return;
  struct pp_task *last = prior->pointer;
  if (last && (last->flags & PP_TASK_QUEUEING))
    return pp_end_queueing(last);
  struct pp_worker *worker = pp_short_claim();
  if (PP_LIKELY(worker)) {
    if (PP_LIKELY(worker->task->held && worker->generation == pp_run.generation &&
                  !(next && next->dependences)))
      return switch_shortly(worker, next);
    pp_worker_release(worker);
  }
  on_task_schedule(prior, pp_ompt_task_switch, data);
}

void pp_on_task_schedule(struct pp_ompt_data *prior, int status, struct pp_ompt_data *next) {
  if ((status == pp_ompt_task_switch || status == pp_ompt_task_yield) && PP_LIKELY(next))
    return on_task_switch(prior, next);
  if (PP_UNLIKELY(status != pp_ompt_task_complete || !prior->pointer))
    return on_task_schedule(prior, status, next);
  const struct pp_task *task = prior->pointer;
  if (task->flags & PP_TASK_UNTIED)
    return complete_untied(prior);
  if (PP_UNLIKELY(!pp_is_plain(task)))
    return on_task_schedule(prior, status, next);
  complete_at(prior, pp_strand_time());
}
