/* Tells the observer whether a thread is at work for OpenMP, or in its scheduler. */
#include "rt/families/workspan/doing.h"

#include "rt/base/value.h"
#include "rt/families/workspan/state.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

/* A task that has just ended lies in its pool, where it does no harm to read it. */
void pp_workspan_sampled(const struct pp_thread *thread, struct pp_doing *doing) {
  const struct pp_worker *worker = LOAD(thread->family[PROFPASS_FAMILY_WORKSPAN]);
  const struct pp_task *task = worker ? LOAD(worker->task) : NULL;
  if (!task)
    return;
  uint32_t flags = LOAD(task->flags);
  uint32_t owner = LOAD(task->owner);
  uint32_t call = LOAD(task->call.site);
  bool held = LOAD(task->held);
  if (!(flags & (PP_TASK_IMPLICIT | PP_TASK_EXPLICIT))) {
    doing->part = held ? PP_IN_JOIN : PP_ON_ITS_OWN;
    return;
  }
  bool spawns = held && call && LOAD(worker->spawning);
  doing->construct = spawns ? call : pp_owner_site(owner);
  doing->work_ticks = pp_or_zero(LOAD(LOAD(worker->totals)->work_ns));
  doing->worked_until = held ? LOAD(worker->since) : 0;
  doing->team_size = flags & PP_TASK_IMPLICIT ? LOAD(task->team_size) : 0;
  doing->part = spawns                                    ? PP_IN_SPAWN
                : held                                    ? PP_IN_SCHEDULER
                : owner >> PP_PART_SHIFT == PP_PART_BLOCK ? PP_IN_SOLO
                                                          : PP_IN_TEAM;
}
