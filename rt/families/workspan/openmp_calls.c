/* Wraps the frequent calls of libomp: names their sites, and keeps libomp's own time out of the
 * strands.
 *
 * Only barriers have a timed frame. The time of the others is what passes between two strands,
 * which costs no clock reading and leaves out the tasks that run inside. */
#include "rt/base/lookup.h"
#include "rt/core/probe/probe.h"
#include "rt/core/store/sites.h"
#include "rt/families/workspan/loop.h"
#include "rt/families/workspan/short_way.h"

#include <string.h>

struct held_call {
  struct pp_task *task;
  struct pp_node *node;
};

/* Returns the task, if OpenMP is followed. */
static struct pp_task *hold_for_call(struct pp_worker *worker, uint32_t site, void *spawning,
                                     bool serial) {
  struct pp_task *task = pp_run.follows_openmp ? pp_task_of(worker) : NULL;
  if (PP_UNLIKELY(!task)) {
    worker->totals->openmp_unseen = true;
    return NULL;
  }
  pp_enter_wait(worker, site);
  task->call = (struct pp_spawn_call){.site = site, .serial = serial};
  worker->spawning = spawning;
  return task;
}

/* Returns the worker, claimed, if it still has the task. In the child of a fork it has not. */
static struct pp_worker *resume_after_call(struct pp_task *task) {
  struct pp_worker *worker = task ? pp_worker_claim() : NULL;
  if (PP_UNLIKELY(!worker))
    return NULL;
  if (PP_UNLIKELY(worker->task != task))
    pp_check_task(worker, &(struct pp_ompt_data){task});
  if (PP_UNLIKELY(worker->task != task)) {
    pp_worker_release(worker);
    return NULL;
  }
  task->call.site = 0;
  worker->spawning = NULL;
  pp_resume(worker);
  return worker;
}

PP_APART struct held_call enter_any_call(struct profpass_site *site, void *spawning, bool serial) {
  struct pp_worker *worker = pp_worker_claim();
  if (PP_UNLIKELY(!worker))
    return (struct held_call){0};
  uint32_t id = pp_site_id(site);
  struct pp_task *task = hold_for_call(worker, id, spawning, serial);
  struct held_call call = {task, pp_count_call(worker, id, site->slot)};
  pp_worker_release(worker);
  return call;
}

PP_HOT struct held_call enter_call(struct profpass_site *site, void *spawning) {
  struct pp_worker *worker = pp_short_claim();
  if (PP_UNLIKELY(!worker))
    return enter_any_call(site, spawning, false);
  struct pp_task *task = worker->task;
  struct pp_thread *thread = worker->thread;
  uint32_t id = __atomic_load_n(&site->id, __ATOMIC_RELAXED);
  struct pp_node *node = (struct pp_node *)thread->live.cursor->head.kids[site->slot];
  if (PP_UNLIKELY(!id || node->head.id != id || !pp_run.follows_openmp ||
                  !pp_is_still_plain(worker, task) ||
                  !pp_short_strand_end(worker, task, pp_strand_time()))) {
    pp_worker_release(worker);
    return enter_any_call(site, spawning, false);
  }
  task->held = 1;
  task->idle = 0;
  task->call.site = id;
  worker->spawning = spawning;
  node->head.calls++;
  thread->live.untimed_calls++;
  pp_thread_release(thread);
  return (struct held_call){task, node};
}

PP_APART void leave_any_call(struct held_call call, bool spawns) {
  uint32_t site = call.task ? call.task->call.site : 0;
  struct pp_worker *worker = resume_after_call(call.task);
  if (PP_UNLIKELY(!worker))
    return;
  pp_time_call(call.node, call.task->idle);
  (spawns ? pp_tally_spawn : pp_tally_wait)(worker, site, call.task->idle);
  pp_worker_release(worker);
}

PP_HOT void leave_call(struct held_call call, bool spawns) {
  struct pp_worker *worker = pp_short_claim();
  if (PP_UNLIKELY(!worker))
    return leave_any_call(call, spawns);
  struct pp_task *task = call.task;
  struct pp_node *node = call.node;
  const struct pp_tally *tally =
      worker->task == task ? pp_short_tally(worker, pp_owner(PP_PART_TASKS, task->call.site))
                           : NULL;
  if (PP_UNLIKELY(!tally || task->held != 1 || !pp_is_plain(task) || !node ||
                  node->covered >= node->head.calls ||
                  (spawns ? tally->row->spawns < 0 : !tally->site_row))) {
    pp_worker_release(worker);
    return leave_any_call(call, spawns);
  }
  task->held = task->call.site = 0;
  worker->spawning = NULL;
  node->covered++;
  int64_t ticks = task->idle + pp_short_strand_start(worker);
  node->ticks += ticks;
  if (spawns) {
    tally->row->spawns++;
    tally->row->spawn_ns += (uint64_t)ticks < pp_run.long_ticks ? ticks : 0;
  } else {
    pp_count_up(&tally->site_row->wait_ns, ticks);
  }
  pp_short_release(worker);
}

static int32_t wrap_task(struct profpass_site *site, void *frame,
                         int32_t (*callee)(void *, int32_t, void *), void *place, int32_t thread,
                         void *task) {
  (void)frame;
  struct held_call call = enter_call(site, task);
  int32_t result = callee(place, thread, task);
  leave_call(call, true);
  return result;
}

static int32_t wrap_task_with_dependences(struct profpass_site *site, void *frame,
                                          int32_t (*callee)(void *, int32_t, void *, int32_t,
                                                            void *, int32_t, void *),
                                          void *place, int32_t thread, void *task, int32_t count,
                                          void *list, int32_t other_count, void *other_list) {
  (void)frame;
  struct held_call call = enter_call(site, task);
  int32_t result = callee(place, thread, task, count, list, other_count, other_list);
  leave_call(call, true);
  return result;
}

/* This call returns inside the new task, whose body the program then calls itself. */
static void wrap_undeferred_task(struct profpass_site *site, void *frame,
                                 void (*callee)(void *, int32_t, void *), void *place,
                                 int32_t thread, void *task) {
  (void)frame;
  struct held_call call = enter_any_call(site, NULL, true);
  callee(place, thread, task);
  if (call.task) {
    call.task->call = (struct pp_spawn_call){0};
    call.task->held--;
    pp_time_call(call.node, call.task->idle);
  }
}

/* `site` is null at the end. */
PP_HOT void tell_of_wait(const struct profpass_site *site) {
  if (PP_LIKELY(!PP_IS_HEARD(unframed_wait)) || !pp_link->table)
    return;
  uint32_t id = site ? __atomic_load_n(&site->id, __ATOMIC_ACQUIRE) : 0;
  PP_TELL(unframed_wait, pp_link->table, id == PP_ID_PENDING ? 0 : id);
}

static int32_t wrap_taskwait(struct profpass_site *site, void *frame,
                             int32_t (*callee)(void *, int32_t), void *place, int32_t thread) {
  (void)frame;
  struct held_call call = enter_call(site, NULL);
  tell_of_wait(site);
  int32_t result = callee(place, thread);
  tell_of_wait(NULL);
  leave_call(call, false);
  return result;
}

static void wrap_taskgroup(struct profpass_site *site, void *frame, void (*callee)(void *, int32_t),
                           void *place, int32_t thread) {
  (void)frame;
  struct held_call call = enter_call(site, NULL);
  tell_of_wait(site);
  callee(place, thread);
  tell_of_wait(NULL);
  leave_call(call, false);
}

typedef int32_t next_chunk(void *place, int32_t thread, void *last, void *lower, void *upper,
                           void *stride);

static int32_t wrap_next_chunk(struct profpass_site *site, void *frame, next_chunk *callee,
                               void *place, int32_t thread, void *last, void *lower, void *upper,
                               void *stride) {
  (void)frame;
  struct pp_worker *worker = pp_run.follows_openmp ? pp_worker_claim() : NULL;
  struct pp_task *task = worker && worker->task && worker->task->loop ? worker->task : NULL;
  if (task)
    pp_enter_wait(worker, 0);
  if (worker)
    pp_worker_release(worker);
  int32_t more = callee(place, thread, last, lower, upper, stride);
  if (task && (worker = pp_worker_claim())) {
    if (more && task->loop)
      pp_loop_chunk(worker, task, pp_chunk_length(site->binding != NULL, lower, upper, stride));
    pp_resume(worker);
    pp_worker_release(worker);
  }
  return more;
}

/* The last two have the width of the loop's counter, and are passed on as they came. */
typedef void start_static_loop(void *place, int32_t thread, int32_t schedule, void *last,
                               void *lower, void *upper, void *stride, int64_t step, int64_t chunk);

static void wrap_static_loop(struct profpass_site *site, void *frame, start_static_loop *callee,
                             void *place, int32_t thread, int32_t schedule, void *last, void *lower,
                             void *upper, void *stride, int64_t step, int64_t chunk) {
  enum { KIND_BITS = 0xff, CHUNKED = 33, DISTRIBUTE_CHUNKED = 91 };
  (void)frame;
  struct pp_task *task = enter_call(site, NULL).task;
  if (PP_LIKELY(task)) {
    int32_t kind = schedule & KIND_BITS;
    pp_own_worker->next_site = task->call.site;
    pp_own_worker->next_chunk = kind != CHUNKED && kind != DISTRIBUTE_CHUNKED ? 0
                                : site->binding                               ? chunk
                                                                              : (int32_t)chunk;
  }
  callee(place, thread, schedule, last, lower, upper, stride, step, chunk);
  struct pp_worker *worker = pp_short_claim();
  if (PP_LIKELY(worker && worker->task == task && task->held == 1 && pp_is_plain(task))) {
    task->held = task->call.site = 0;
    pp_short_strand_start(worker);
    return pp_short_release(worker);
  }
  if (worker)
    pp_worker_release(worker);
  if ((worker = resume_after_call(task)))
    pp_worker_release(worker);
}

typedef int32_t barrier_call(void *place, int32_t thread);

/* `took` is 0 if the call was not timed. The idle time also holds the probes on either side. */
static void leave_wait(struct pp_task *task, uint64_t took) {
  uint32_t site = task ? task->call.site : 0;
  struct pp_worker *worker = resume_after_call(task);
  if (!worker)
    return;
  pp_tally_wait(worker, site, took && (int64_t)took < task->idle ? (int64_t)took : task->idle);
  pp_worker_release(worker);
}

PP_APART void leave_any_barrier(struct pp_task *task, struct profpass_entry entry) {
  const struct pp_thread *thread = pp_link->table;
  uint64_t start = thread && (entry.token & PP_TOKEN_TIMED) ? thread->live.top->start : 0;
  if (entry.token)
    pp_leave(entry.token, entry.outer);
  leave_wait(task, start ? thread->live.last - start : 0);
}

PP_APART int32_t pass_any_barrier(struct profpass_site *site, void *frame, barrier_call *callee,
                                  void *place, int32_t number) {
  struct pp_worker *worker = pp_worker_claim();
  struct pp_task *task = worker ? hold_for_call(worker, pp_site_id(site), NULL, false) : NULL;
  if (worker)
    pp_worker_release(worker);
  struct profpass_entry entry = pp_enter(site, frame);
  int32_t result = callee(place, number);
  leave_any_barrier(task, entry);
  return result;
}

/* The barrier's frame and the strands on either side share two readings of the clock. */
static int32_t wrap_barrier(struct profpass_site *site, void *frame, barrier_call *callee,
                            void *place, int32_t number) {
  struct pp_worker *worker = pp_short_claim();
  if (PP_UNLIKELY(!worker))
    return pass_any_barrier(site, frame, callee, place, number);
  uint64_t now = pp_strand_time();
  struct pp_task *task = worker->task;
  struct pp_thread *thread = worker->thread;
  uint32_t id = __atomic_load_n(&site->id, __ATOMIC_RELAXED);
  struct pp_node *node = pp_cached_callee(thread->live.cursor, id);
  if (PP_UNLIKELY(node->head.id != id || !pp_has_plain_frame(thread, node, frame) ||
                  !pp_run.follows_openmp || !pp_is_still_plain(worker, task) ||
                  !pp_short_strand_end(worker, task, now))) {
    pp_worker_release(worker);
    return pass_any_barrier(site, frame, callee, place, number);
  }
  task->held = 1;
  task->idle = 0;
  task->call.site = id;
  struct pp_frame *top = pp_fill_plain_frame(thread, node, frame);
  struct profpass_entry entry = {top->token, (uintptr_t)node};
  pp_start_plain_frame(thread, top, now);
  pp_thread_release(thread);

  int32_t result = callee(place, number);

  if (PP_UNLIKELY(!pp_claim_to_leave(pp_link->active, entry.token))) {
    leave_any_barrier(task, entry);
    return result;
  }
  const struct pp_tally *tally = pp_short_tally(worker, pp_owner(PP_PART_TASKS, id));
  uint64_t end = pp_cycles();
  if (PP_UNLIKELY(!tally || !tally->site_row || worker->task != task || task->held != 1 ||
                  !pp_is_plain(task) || !pp_timings_add_usual(node->timings, end - now))) {
    pp_leave_unusual(thread, end);
    leave_wait(task, end - now);
    return result;
  }
  pp_close_plain_frame(thread, end);
  task->held = task->call.site = 0;
  pp_count_up(&tally->site_row->wait_ns, task->idle + pp_short_strand_start_at(worker, end));
  pp_short_release(worker);
  return result;
}

#define WRAPPED(prefix, wrapper)                                                                   \
  { prefix, (void (*)(void))(wrapper) }

/* The first row whose prefix fits a symbol is its row. */
static const struct wrapped {
  const char *prefix;
  void (*wrapper)(void);
} wrappers[] = {WRAPPED("__kmpc_omp_task_with_deps", wrap_task_with_dependences),
                WRAPPED("__kmpc_omp_task_begin_if0", wrap_undeferred_task),
                WRAPPED("__kmpc_omp_taskwait", wrap_taskwait),
                WRAPPED("__kmpc_omp_task", wrap_task),
                WRAPPED("__kmpc_end_taskgroup", wrap_taskgroup),
                WRAPPED("__kmpc_dispatch_next", wrap_next_chunk),
                WRAPPED("__kmpc_barrier", wrap_barrier),
                WRAPPED("__kmpc_cancel_barrier", wrap_barrier),
                WRAPPED("__kmpc_for_static_init", wrap_static_loop)};

void pp_openmp_wrap(struct profpass_site *site) {
  const struct wrapped *row =
      site->shape == PROFPASS_SHAPE_WRAP ? PP_LOOK_UP_PREFIX(wrappers, site->symbol) : NULL;
  if (!row)
    return;
  site->wrapper = (const void *)row->wrapper;
  /* For a loop: whether its counter has 8 bytes. */
  site->binding = strstr(site->symbol, "_8") ? row : NULL;
}
