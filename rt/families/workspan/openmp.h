/* What the files that follow OpenMP share. Events come from OMPT. Sites come from the plugin, whose
 * probe around a call of libomp leaves its site where the call's events will find it. */
#pragma once

#include "rt/core/events/families.h"
#include "rt/core/events/ompt_abi.h"
#include "rt/families/workspan/task.h"

static inline uint32_t pp_take_site(struct pp_worker *worker) {
  uint32_t site = worker->next_site;
  worker->next_site = 0;
  return site;
}

/* Compilers hand libomp a loop that counts up from its lower bound; the stride may be left out. */
static inline int64_t pp_chunk_length(bool wide, const void *lower, const void *upper,
                                      const void *stride) {
  uint64_t distance = wide ? *(const uint64_t *)upper - *(const uint64_t *)lower
                           : *(const uint32_t *)upper - *(const uint32_t *)lower;
  int64_t step = !stride ? 1 : wide ? *(const int64_t *)stride : *(const int32_t *)stride;
  if (step < 0)
    distance = wide ? -distance : (uint32_t)-distance;
  uint64_t size = step < 0 ? -(uint64_t)step : (uint64_t)step;
  return (int64_t)((size > 1 ? distance / size : distance) & (INT64_MAX / 2)) + 1;
}

/* openmp_loops.c */
void pp_on_work(int kind, int endpoint, struct pp_ompt_data *parallel, struct pp_ompt_data *data,
                uint64_t count, const void *code);
void pp_on_masked(int endpoint, struct pp_ompt_data *parallel, struct pp_ompt_data *data,
                  const void *code);

/* openmp_waits.c */
void pp_on_sync_region(int kind, int endpoint, struct pp_ompt_data *parallel,
                       struct pp_ompt_data *data, const void *code);
void pp_on_sync_region_wait(int kind, int endpoint, struct pp_ompt_data *parallel,
                            struct pp_ompt_data *data, const void *code);

/* openmp_tasks.c */
void pp_on_task_create(struct pp_ompt_data *parent, const void *frame, struct pp_ompt_data *data,
                       int flags, int has_dependences, const void *code);
void pp_on_task_schedule(struct pp_ompt_data *prior, int status, struct pp_ompt_data *next);
void pp_on_dependences(struct pp_ompt_data *data, const struct pp_ompt_dependence *list, int count);
PP_RARE void pp_drop_stale_tasks(struct pp_worker *worker, const struct pp_ompt_data *present);

/* An untied task can end its last part on this thread with no event; see openmp_untied.c. */
static inline void pp_check_task(struct pp_worker *worker, const struct pp_ompt_data *present) {
  const struct pp_task *task = worker->task;
  if (PP_UNLIKELY(task && (task->flags & PP_TASK_UNTIED) && present && present->pointer != task))
    pp_drop_stale_tasks(worker, present);
}

/* openmp_untied.c. `record` is libomp's kmp_task_t, which no other thread has seen yet. */
void pp_watch_untied(struct pp_task *task, void *record);
/* Notes that the task has queued a further part of itself. */
void pp_untied_has_parts(const struct pp_task *task);
/* Before its second part is queued, so that no other thread has the task. */
void pp_end_queueing(struct pp_task *task);

/* openmp_teams.c: the handler of `openmp_started`. */
void pp_openmp_start(void);

/* openmp_calls.c and openmp_hooks.c bind the rows of plugin/select/calls/openmp.def. */
void pp_openmp_wrap(struct profpass_site *site);
bool pp_openmp_hook(const struct profpass_site *site, struct pp_hook *hook);
