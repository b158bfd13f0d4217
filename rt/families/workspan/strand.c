/* Ends a strand in every case that the short way leaves: long, in a function, or across a pause. */
#include "rt/families/workspan/strand.h"

#include "rt/core/probe/budget.h"
#include "rt/core/store/sites.h"
#include "rt/families/workspan/cpu.h"
#include "rt/profile/meaning.h"

/* How long the run has been paused or stopped, in all. */
static uint64_t off_ticks(uint64_t now) {
  return pp_run.off_ticks +
         (pp_run.off && (int64_t)(now - pp_run.off_since) > 0 ? now - pp_run.off_since : 0);
}

uint64_t pp_strand_prepare(struct pp_worker *worker, uint64_t now) {
  if (now - worker->checked_at >= pp_run.long_ticks) {
    worker->is_over_budget = pp_is_over_budget(worker->thread, now);
    if (pp_checks_cpu())
      pp_check_cpu(worker, 0);
    else
      worker->checked_at = now;
    now = worker->checked_at;
    worker->extra_ticks = worker->thread->live.extra_ticks;
  }
  uint64_t generation = __atomic_load_n(&pp_run.generation, __ATOMIC_ACQUIRE);
  worker->off_ticks = off_ticks(now);
  worker->generation = pp_run.off ? 0 : generation;
  return now;
}

static bool is_function(uint32_t id) {
  uint32_t kind = id ? pp_site_key(id)->kind : PP_KIND_TEXT;
  return kind == PROFPASS_KIND_FUNCTION || kind == PROFPASS_KIND_REGION;
}

/* What was open before the task came to this thread is another task's. */
uint32_t pp_function_at(const struct pp_task *task, struct pp_node *cursor) {
  for (; cursor && cursor != task->base && cursor != pp_anchor(task->base); cursor = cursor->parent)
    if (is_function(cursor->head.id))
      return cursor->head.id;
  return task->function;
}

bool pp_is_alone(const struct pp_task *task) {
  const struct pp_scope *own = &task->own;
  return (task->flags & (PP_TASK_MAIN | PP_TASK_IN_LOOP)) == PP_TASK_MAIN && task->scope == own &&
         __atomic_load_n(&own->retired, __ATOMIC_ACQUIRE) == own->spawned && !own->children.epoch &&
         !own->escaped.epoch && !__atomic_load_n(&pp_run.unjoined_threads, __ATOMIC_RELAXED);
}

static bool began_in_strand(const struct pp_worker *worker, const struct pp_frame *frame) {
  return frame->token / PP_TOKEN_STEP > worker->token / PP_TOKEN_STEP;
}

static void add_to_function(struct pp_worker *worker, uint32_t function, int64_t ticks) {
  if (!function || ticks <= 0)
    return;
  uint32_t owner = pp_owner(PP_PART_FUNCTION, function);
  struct pp_shares *shares = &worker->task->path.shares;
  shares->ticks[pp_share_of(shares, owner)] += ticks;
  pp_count_up(&pp_tally_of(worker, owner)->row->work_ns, ticks);
}

/* Shares `work` among the functions that were entered during the strand, by their time in it. */
static void add_to_functions(struct pp_worker *worker, uint64_t now, int64_t work,
                             const struct pp_frame *top, struct pp_node *cursor) {
  uint64_t length = now - worker->since;
  int64_t given = 0;
  for (; top > worker->thread->live.frames && began_in_strand(worker, top) &&
         top->start - worker->since <= length;
       top--) {
    cursor = top->outer;
    if (!is_function(top->node->head.id))
      continue;
    int64_t inside = (int64_t)((unsigned __int128)(now - top->start) * (uint64_t)work / length);
    add_to_function(worker, top->node->head.id, inside - given);
    given = inside;
  }
  add_to_function(worker, pp_function_at(worker->task, cursor), work - given);
}

/* What the probes inside the strand cost, as the core and the other families reckon it. */
static int64_t probe_ticks(const struct pp_worker *worker) {
  const struct pp_thread *thread = worker->thread;
  if (pp_clock.kind == PP_CLOCK_INJECTED)
    return 0;
  int64_t extra = (int64_t)(thread->live.extra_ticks - worker->extra_ticks);
  uint64_t timed_calls = (thread->token - worker->token) / PP_TOKEN_STEP;
  return pp_run.reading_ticks + (int64_t)(timed_calls * pp_clock.floor_ticks) +
         (extra > 0 ? extra : 0);
}

/* Whether a task that blocks waits for something outside the process, as far as one can tell. A
 * thread of its own, and the main thread beside it, may just be waiting for each other. */
static bool blocks_on_its_own(const struct pp_task *task) {
  return task->own.up || (task->flags & PP_TASK_IMPLICIT) ||
         !__atomic_load_n(&pp_run.unjoined_threads, __ATOMIC_RELAXED);
}

/* A strand holds no more work than its thread has spent on a CPU, or blocked on its own, since the
 * last check, which was at most `long_ticks` before the strand began. */
static int64_t leave_out_delays(struct pp_worker *worker, int64_t ticks) {
  struct pp_cpu_turn turn = pp_check_cpu(worker, ticks);
  if (turn.ran >= ticks)
    return ticks;
  int64_t blocked = blocks_on_its_own(worker->task) ? turn.blocked : 0;
  if (!pp_run.off && !worker->task->suspended) {
    pp_count_up(&worker->totals->off_cpu_ns, ticks - turn.ran - blocked);
    pp_count_up(&worker->totals->blocked_ns, blocked);
    if (turn.blocked > blocked)
      pp_tally_unfollowed(worker, 0, "I/O or another blocking call", turn.blocked);
  }
  return turn.ran + blocked;
}

/* The strand's time since any reset, outside pauses and untold waits. Negative if the clock went
 * back. */
static int64_t measured_until(const struct pp_worker *worker, uint64_t now) {
  bool was_reset = worker->generation != pp_run.generation &&
                   pp_run.reset_at - worker->since <= now - worker->since;
  int64_t ticks = (int64_t)(now - (was_reset ? pp_run.reset_at : worker->since));
  int64_t off = (int64_t)(off_ticks(now) - (was_reset ? 0 : worker->off_ticks) +
                          worker->thread->untold_ticks - worker->untold_ticks);
  return ticks < 0 || off <= 0 ? ticks : ticks > off ? ticks - off : 0;
}

static int64_t work_until(struct pp_worker *worker, uint64_t now) {
  int64_t ticks = measured_until(worker, now);
  worker->untold_ticks = worker->thread->untold_ticks;
  if (ticks < 0) {
    pp_lose(PP_LOSS_CLOCK);
    return 0;
  }
  int64_t probes = probe_ticks(worker);
  if (ticks >= (int64_t)pp_run.long_ticks && pp_checks_cpu())
    ticks = leave_out_delays(worker, ticks);
  return ticks > probes && !worker->task->suspended ? ticks - probes : 0;
}

void pp_strand_end_at(struct pp_worker *worker, uint64_t now, const struct pp_frame *top,
                      struct pp_node *cursor) {
  struct pp_task *task = worker->task;
  uint64_t generation = __atomic_load_n(&pp_run.generation, __ATOMIC_ACQUIRE);
  bool plain = !pp_run.off && !task->function && !task->suspended && !(task->flags & PP_TASK_ROOT);
  task->plain_in = plain ? generation : 0;
  /* In a pause there may have been no row to have. */
  pp_set_owner(worker, task, task->owner);
  if (task->path.epoch != pp_run.epoch) {
    pp_path_start(&task->path, pp_run.epoch);
    task->work = 0;
  }
  int64_t work = work_until(worker, now);
  if (work || !pp_run.off) {
    pp_add_work(worker, task, work);
    if (work)
      add_to_functions(worker, now, work, top, cursor);
    if (pp_is_alone(task))
      pp_count_up(&worker->totals->serial_ns, work);
    pp_tally_span(worker, task);
    worker->totals->burden_ns = pp_run.burden_ns;
  }
  worker->since = now;
}

/* File I/O is part of a strand, like any call that has no site. */
static bool is_wait(uint32_t id) {
  const struct pp_site_key *site = pp_site_key(id);
  return !is_function(id) && site->kind != PROFPASS_KIND_SPAWN && !pp_is_file_io(site->api);
}

/* Waits may nest. Null if none is open that began in the strand. The frames may be another
 * thread's, which can move them, so the walk ends at the bottom one's token. */
static const struct pp_frame *outermost_wait(const struct pp_worker *worker,
                                             const struct pp_frame *top) {
  const struct pp_frame *outermost = NULL;
  for (; top->token != UINT64_MAX && began_in_strand(worker, top); top--)
    if (is_wait(top->node->head.id))
      outermost = top;
  return outermost;
}

static bool awaits_others(uint32_t id) {
  const struct pp_site_key *site = pp_site_key(id);
  /* OpenMP's reductions wait in barriers, which are followed. */
  bool is_followed = site->api == PROFPASS_API_OPENMP && site->activity == PROFPASS_ACTIVITY_IDLE;
  return site->activity != PROFPASS_ACTIVITY_SLEEP && site->kind != PROFPASS_KIND_SEND &&
         !is_followed;
}

struct pp_open_strand pp_open_strand_of(const struct pp_worker *worker) {
  const struct pp_thread *thread = worker->thread;
  const struct pp_frame *wait =
      outermost_wait(worker, __atomic_load_n(&thread->live.top, __ATOMIC_ACQUIRE));
  /* An injected clock may be each thread's own. */
  uint64_t now = pp_clock.kind == PP_CLOCK_INJECTED ? thread->live.last : pp_now();
  int64_t work = measured_until(worker, wait ? wait->start : now);
  int64_t ran = pp_checks_cpu() ? pp_cpu_since_check(worker) : work;
  work = work > 0 ? (work < ran ? work : ran) - probe_ticks(worker) : 0;
  uint32_t id = wait ? wait->node->head.id : 0;
  return (struct pp_open_strand){work > 0 ? work : 0, id && awaits_others(id) ? id : 0};
}

/* Ends the strand where the wait began. */
static void leave_out_wait(struct pp_worker *worker, const struct pp_frame *frame, uint64_t ticks) {
  uint32_t id = frame->node->head.id;
  /* The strand began inside the call, at a sync or an inner wait, and all of it is waiting. */
  if (!began_in_strand(worker, frame))
    return;
  const struct pp_frame *outermost = outermost_wait(worker, frame);
  pp_strand_end_at(worker, outermost->start, outermost - 1, outermost->outer);
  if (awaits_others(id))
    pp_tally_unfollowed(worker, id, NULL, (int64_t)ticks);
}

void pp_strand_slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                         uint64_t weight) {
  uint32_t id = frame->node->head.id;
  bool function = is_function(id);
  if (!function && !is_wait(id))
    return;
  struct pp_worker *worker = pp_worker_of(thread);
  if (!worker || !pp_is_running(worker))
    return;
  if (function) {
    uint32_t owner = pp_owner(PP_PART_FUNCTION, id);
    bool whole = began_in_strand(worker, frame);
    struct pp_tally *tally = pp_tally_of(worker, owner);
    int64_t before = pp_or_zero(tally->row->work_ns);
    pp_strand_end_at(worker, frame->start + ticks, frame, frame->node);
    if (whole)
      pp_tally_sizes(worker, tally, pp_or_zero(tally->row->work_ns) - before, 1);
  } else {
    leave_out_wait(worker, frame, weight);
  }
  pp_strand_start(worker, NULL);
}
