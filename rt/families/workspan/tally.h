/* Writes work, task sizes and the critical path into the live rows. */
#pragma once

#include "rt/base/histogram.h"
#include "rt/base/value.h"
#include "rt/core/probe/contexts.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/families/workspan/state.h"
#include "rt/os/settings.h"

/* As pp_add, for amounts that cannot overflow. A reset makes a row's values
 * absent again. The fence keeps this a branch, which is cheaper than the arithmetic. */
PP_HOT void pp_count_up(int64_t *value, int64_t amount) {
  if (PP_UNLIKELY(!pp_has(*value))) {
    *value = 0;
    PP_FENCE();
  }
  *value += amount;
}

/* The owner's `part` in workspan_parts. */
const char *pp_part_name(uint32_t owner);

/* Never null: in a pause, or with no memory, the result's rows are not reported. */
PP_RARE struct pp_tally *pp_tally_cold(struct pp_worker *worker, uint32_t owner);

static inline struct pp_tally *pp_tally_of(struct pp_worker *worker, uint32_t owner) {
  struct pp_tally *tally = *pp_tally_chain(worker, owner);
  return PP_LIKELY(tally && tally->owner == owner) ? tally : pp_tally_cold(worker, owner);
}

/* For a task on this thread's stack. */
static inline void pp_set_owner(struct pp_worker *worker, struct pp_task *task, uint32_t owner) {
  task->owner = owner;
  task->tally = pp_tally_of(worker, owner);
}

PP_RARE int64_t *pp_size_counter(struct pp_worker *worker, struct pp_tally *tally, unsigned bucket);

PP_HOT void pp_tally_sizes(struct pp_worker *worker, struct pp_tally *tally, int64_t ticks,
                           int64_t count) {
  if (PP_UNLIKELY(pp_run.off))
    return;
  struct pp_workspan_parts_row *row = tally->row;
  pp_count_up(&row->tasks, count);
  pp_raise(&row->max_ns, ticks);
  /* As unsigned, an absent value is above any other. */
  if ((uint64_t)ticks < (uint64_t)row->min_ns)
    row->min_ns = ticks;
  unsigned bucket = PP_LIKELY((uint64_t)ticks < 1ULL << 53)
                        ? pp_small_bucket_of((uint64_t)ticks, PP_SIZE_BITS)
                        : pp_bucket_of((uint64_t)ticks, PP_SIZE_BITS);
  int64_t *counter = tally->sizes ? tally->sizes[bucket] : NULL;
  if (PP_LIKELY(counter) || (counter = pp_size_counter(worker, tally, bucket)))
    pp_count_up(counter, count);
}

/* Notes that the span is at least this task's path. */
static inline void pp_tally_span(struct pp_worker *worker, const struct pp_task *task) {
  if (PP_UNLIKELY((task->flags & PP_TASK_IN_LOOP) || task->path.epoch != pp_run.epoch))
    return;
  pp_raise(&worker->totals->span_ns, task->path.span);
  pp_raise(&worker->totals->burdened_span_ns, task->path.burdened);
}

/* Makes `path` the critical path, if none that is longer has been. With `for_good`, every later
 * path will descend from this one, so its shares are emptied to make room for new owners. */
void pp_tally_critical(struct pp_worker *worker, struct pp_path *path, bool for_good);
/* The latest such path, with no lock. */
const struct pp_path *pp_published_path(void);
void pp_tally_forked(void);

/* Gives the main thread's work since its last spawn or sync to the site that it has now reached. */
void pp_tally_lead_up(struct pp_worker *worker, struct pp_task *task, uint32_t site);

/* Notes synchronisation that the span does not follow: at a site, or else by `what`. */
void pp_tally_unfollowed(struct pp_worker *worker, uint32_t site, const char *what, int64_t ticks);

/* Counts a call at a site that has no timed frame. Returns null if it is not recorded. */
PP_HOT struct pp_node *pp_count_call(struct pp_worker *worker, uint32_t id, unsigned slot) {
  struct pp_thread *thread = worker->thread;
  if (PP_UNLIKELY(!id || !pp_recording()))
    return NULL;
  struct pp_node *node = (struct pp_node *)thread->live.cursor->head.kids[slot];
  if (PP_UNLIKELY(node->head.id != id)) {
    if (!(node = pp_callee(thread, id)))
      return NULL;
    thread->live.cursor->head.kids[slot] = &node->head;
  }
  node->head.calls++;
  /* The core would take this for a timed call in its estimate of overhead. */
  thread->live.untimed_calls++;
  return node;
}

/* Gives such a call its time. A reset may have forgotten the call since. */
static inline void pp_time_call(struct pp_node *node, int64_t ticks) {
  if (node && node->covered < node->head.calls && pp_timing()) {
    node->ticks += ticks;
    node->covered++;
  }
}

static inline void pp_tally_wait(struct pp_worker *worker, uint32_t site, int64_t ticks) {
  if (!site || !pp_recording())
    return;
  struct pp_tally *tally = pp_tally_of(worker, pp_owner(PP_PART_TASKS, site));
  if (PP_UNLIKELY(!tally->site_row)) {
    struct pp_site_threads_row *row = PP_SITE_ROW(worker->thread, site);
    if (!tally->owner || (void *)row == worker->thread->spare_row)
      return;
    tally->site_row = row;
  }
  pp_count_up(&tally->site_row->wait_ns, ticks);
}
