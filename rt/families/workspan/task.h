/* The life of a task, whichever scheduler runs it: spawn, run, finish, and be waited for. */
#pragma once

#include "rt/families/workspan/strand.h"

static inline void pp_scope_start(struct pp_scope *scope, enum pp_scope_kind kind,
                                  struct pp_scope *up) {
  scope->lock = scope->spawned = scope->retired = 0;
  scope->kind = kind;
  scope->closed = false;
  scope->up = up;
  scope->barrier = NULL;
  scope->children.epoch = scope->escaped.epoch = 0;
}

/* A task with no path yet, and no parent. */
PP_HOT struct pp_task *pp_task_new(struct pp_worker *worker, uint32_t site, uint32_t flags) {
  struct pp_task *task = PP_TAKE(worker, struct pp_task);
  if (PP_UNLIKELY(!task))
    return NULL;
  pp_scope_start(&task->own, PP_SCOPE_TASK, NULL);
  task->scope = &task->own;
  task->plain_in = 0;
  task->flags = flags;
  task->site = site;
  task->owner = pp_owner(PP_PART_TASKS, site);
  task->team_size = 0;
  enum { FIRST = offsetof(struct pp_task, function), END = offsetof(struct pp_task, record) };
  _Static_assert((END - FIRST) % sizeof(pp_pair) == 0, "whole blocks");
#pragma GCC unroll 8
  for (size_t at = FIRST; at < END; at += sizeof(pp_pair))
    *(volatile pp_pair *)((char *)task + at) = (pp_pair){0};
  return task;
}

/* A task that starts where the worker's own, which is held, now stands. */
PP_HOT struct pp_task *pp_task_fork(struct pp_worker *worker, uint32_t site, uint32_t flags) {
  struct pp_task *parent = worker->task;
  struct pp_task *task = pp_task_new(worker, site, flags | (parent->flags & PP_TASK_IN_LOOP));
  if (PP_UNLIKELY(!task))
    return NULL;
  task->plain_in = parent->plain_in;
  task->function = parent->function;
  task->suspended = parent->suspended;
  task->team_size = parent->team_size;
  pp_path_copy(&task->path, &parent->path);
  struct pp_node *cursor = worker->thread->live.cursor;
  if (PP_UNLIKELY(cursor != parent->base) && (task->function = pp_function_at(parent, cursor)))
    task->plain_in = 0;
  return task;
}

/* Whether what this task does is counted. */
static inline bool pp_is_counted(const struct pp_task *task) {
  return !pp_run.off && !task->suspended;
}

/* Counts a spawn by the worker's task, and burdens its continuation unless it waits anyway. */
static inline void pp_count_spawn(struct pp_worker *worker, bool serial) {
  struct pp_task *parent = worker->task;
  if (PP_UNLIKELY(!pp_is_counted(parent)))
    return;
  pp_count_up(&worker->totals->spawns, 1);
  if (!(parent->flags & PP_TASK_SPAWNED)) {
    pp_count_up(&worker->totals->frames, 1);
    parent->flags |= PP_TASK_SPAWNED;
  }
  parent->path.burdened += serial ? 0 : pp_run.burden;
}

/* Notes what one spawn cost, once the call has returned. A long one lost its CPU on the way. */
static inline void pp_tally_spawn(struct pp_worker *worker, uint32_t site, int64_t ticks) {
  if (PP_UNLIKELY(!pp_is_counted(worker->task)))
    return;
  struct pp_workspan_parts_row *row = pp_tally_of(worker, pp_owner(PP_PART_TASKS, site))->row;
  pp_count_up(&row->spawns, 1);
  pp_count_up(&row->spawn_ns, (uint64_t)ticks < pp_run.long_ticks ? ticks : 0);
}

/* Puts a task on top of the worker's, and runs it. */
PP_HOT void pp_task_enter(struct pp_worker *worker, struct pp_task *task) {
  struct pp_task *outer = worker->task;
  if (outer && !outer->held)
    pp_strand_end(worker);
  task->outer = outer;
  task->base = worker->thread->live.cursor;
  task->tally = pp_tally_of(worker, task->owner);
  task->flags |= PP_TASK_ACTIVE;
  worker->task = task;
  pp_strand_start(worker, outer);
}

/* Takes the top task off, and returns it. Follow with pp_task_return, after any bookkeeping. */
PP_HOT struct pp_task *pp_task_leave(struct pp_worker *worker) {
  struct pp_task *task = worker->task;
  if (!task->held)
    pp_strand_end(worker);
  worker->task = task->outer;
  task->flags &= ~(uint32_t)PP_TASK_ACTIVE;
  return task;
}

PP_HOT void pp_task_return(struct pp_worker *worker) {
  if (pp_is_running(worker))
    pp_strand_start(worker, NULL);
}

/* Ends a task that has left its thread: it joins `own.up`, if any, and is freed in time. */
void pp_task_finish(struct pp_worker *worker, struct pp_task *task);

/* These act on the worker's task, which is held, once its wait is over. */
void pp_join_children(struct pp_worker *worker);
void pp_join_descendants(struct pp_worker *worker, struct pp_scope *scope);
/* From now on the ends of the task's descendants go to `barrier`, with those that it has. */
void pp_descendants_meet(struct pp_task *task, struct pp_join_point *barrier);
/* Follows each of them, and any other join. */
void pp_joined(struct pp_worker *worker);
/* Frees a group now, or when the last of its tasks retires. */
void pp_group_close(struct pp_worker *worker, struct pp_scope *group);

/* depend.c: the order that `depend` clauses give to sibling tasks. */
enum pp_access { PP_ACCESS_READ, PP_ACCESS_WRITE, PP_ACCESS_SET, PP_ACCESS_MUTEX };
void pp_depend(struct pp_worker *worker, struct pp_task *task, uintptr_t address,
               enum pp_access access);
void pp_dependences_await(struct pp_task *task);
void pp_dependences_finish(struct pp_worker *worker, struct pp_task *task);
void pp_addresses_forget(struct pp_worker *worker, struct pp_task *parent);
