/* Hands a finished task's path to whoever will wait for it, and joins at the wait. */
#include "rt/families/workspan/task.h"

#include "rt/families/workspan/loop.h"

static void free_scope(struct pp_worker *worker, struct pp_scope *scope) {
  if (scope->kind == PP_SCOPE_GROUP)
    PP_GIVE(worker, scope);
  else if (PP_LIKELY(!(((struct pp_task *)scope)->flags & PP_TASK_STRANDED)))
    PP_GIVE(worker, (struct pp_task *)scope);
}

/* Gives the scope above what `scope`'s descendants reached, and `end` too if it is not null.
 * Returns true if that scope retires in its turn. */
PP_HOT bool hand_up(struct pp_scope *scope, const struct pp_path *end, bool retires) {
  struct pp_scope *up = scope->up;
  bool unwaited = retires && (scope->children.epoch | scope->escaped.epoch);
  pp_spin_lock(&up->lock);
  if (end)
    pp_path_join(&up->children, end);
  if (PP_UNLIKELY(unwaited)) {
    pp_path_join(scope->kind == PP_SCOPE_HELPER ? &up->children : &up->escaped, &scope->children);
    pp_path_join(&up->escaped, &scope->escaped);
  }
  if (PP_UNLIKELY(up->barrier)) {
    pp_join_at(up->barrier, &up->children);
    if (unwaited)
      pp_join_at(up->barrier, &up->escaped);
  }
  up->retired += retires;
  bool last = retires && up->closed && up->retired == up->spawned;
  pp_spin_unlock(&up->lock);
  return last;
}

PP_HOT void retire(struct pp_worker *worker, struct pp_scope *scope, const struct pp_path *end) {
  for (bool more = true; more; end = NULL) {
    struct pp_scope *up = scope->up;
    more = up && hand_up(scope, end, true);
    free_scope(worker, scope);
    scope = up;
  }
}

/* Returns true if no child is left to retire the scope. */
static bool close_scope(struct pp_scope *scope) {
  pp_spin_lock(&scope->lock);
  scope->closed = true;
  bool empty = scope->retired == scope->spawned;
  pp_spin_unlock(&scope->lock);
  return empty;
}

void pp_task_finish(struct pp_worker *worker, struct pp_task *task) {
  struct pp_scope *own = &task->own;
  if (PP_UNLIKELY(task->loop))
    pp_loop_end(worker, task);
  else if (own->kind == PP_SCOPE_TASK && !task->suspended &&
           !(task->flags & (PP_TASK_ROOT | PP_TASK_IMPLICIT)))
    pp_tally_sizes(worker, pp_tally_of(worker, task->owner), task->work, 1);
  pp_tally_span(worker, task);
  if (PP_UNLIKELY(task->dependences))
    pp_dependences_finish(worker, task);
  if (PP_UNLIKELY(task->addresses))
    pp_addresses_forget(worker, task);
  const struct pp_path *end = &task->path;
  if (PP_UNLIKELY(task->flags & PP_TASK_SERIAL) && worker->task) {
    pp_path_join(&worker->task->path, end);
    end = NULL;
  }
  /* A join takes the lock and forgets the children that have retired, so none can be in here. */
  if (PP_LIKELY(!own->spawned))
    return retire(worker, own, end);
  /* Once the scope has closed, its last child may free it at any moment. */
  if (own->up && end)
    hand_up(own, end, false);
  if (close_scope(own))
    retire(worker, own, NULL);
}

static inline void take(struct pp_path *into, struct pp_path *from) {
  pp_path_join(into, from);
  from->epoch = 0;
}

static inline void join_scope(struct pp_task *task, struct pp_scope *scope, bool descendants) {
  /* With no child out since the last join, no other thread can be in here. */
  bool shared = scope->spawned;
  if (shared)
    pp_spin_lock(&scope->lock);
  take(&task->path, &scope->children);
  if (descendants)
    take(&task->path, &scope->escaped);
  if (shared) {
    scope->spawned -= scope->retired;
    scope->retired = 0;
    pp_spin_unlock(&scope->lock);
  }
}

void pp_descendants_meet(struct pp_task *task, struct pp_join_point *barrier) {
  for (struct pp_scope *scope = task->scope;; scope = scope->up) {
    bool shared = scope->spawned;
    if (shared)
      pp_spin_lock(&scope->lock);
    scope->barrier = barrier;
    if (scope->children.epoch)
      pp_join_at(barrier, &scope->children);
    if (scope->escaped.epoch)
      pp_join_at(barrier, &scope->escaped);
    if (shared)
      pp_spin_unlock(&scope->lock);
    if (scope == &task->own)
      return;
  }
}

void pp_join_children(struct pp_worker *worker) {
  struct pp_task *task = worker->task;
  /* The children from before a taskgroup began are this task's too. */
  for (struct pp_scope *scope = task->scope; scope != &task->own; scope = scope->up)
    join_scope(task, scope, false);
  join_scope(task, &task->own, false);
  if (PP_UNLIKELY(task->addresses))
    pp_addresses_forget(worker, task);
}

void pp_join_descendants(struct pp_worker *worker, struct pp_scope *scope) {
  join_scope(worker->task, scope, true);
}

void pp_joined(struct pp_worker *worker) {
  struct pp_task *task = worker->task;
  if (PP_LIKELY(!(task->flags & (PP_TASK_ROOT | PP_TASK_IMPLICIT))))
    return;
  pp_tally_span(worker, task);
  if ((task->flags & (PP_TASK_ROOT | PP_TASK_IN_LOOP)) == PP_TASK_ROOT && pp_recording())
    pp_tally_critical(worker, &task->path, pp_is_alone(task));
}

void pp_group_close(struct pp_worker *worker, struct pp_scope *group) {
  if (close_scope(group))
    retire(worker, group, NULL);
}
