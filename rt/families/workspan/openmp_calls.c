/* Stands around the program's calls of libomp: names their sites, and keeps libomp's own time out
 * of the strands.
 *
 * The calls that every task makes are wrapped and have no timed frame. Their time is what passes
 * between two strands, which costs no clock reading and leaves out the tasks that run inside. */
#include "rt/base/lookup.h"
#include "rt/core/store/sites.h"
#include "rt/families/workspan/short_way.h"

#include <string.h>

struct held_call {
  struct pp_task *task;
  struct pp_node *node;
};

PP_APART struct held_call enter_any_call(struct profpass_site *site, void *spawning, bool serial) {
  struct held_call call = {0};
  struct pp_worker *worker = pp_worker_claim();
  if (PP_UNLIKELY(!worker))
    return call;
  uint32_t id = pp_site_id(site);
  if (PP_LIKELY(pp_run.follows_openmp && (call.task = pp_task_of(worker)))) {
    pp_enter_wait(worker, id);
    call.task->call = (struct pp_spawn_call){.site = id, .serial = serial};
    worker->spawning = spawning;
  } else {
    worker->totals->openmp_unseen = true;
  }
  call.node = pp_count_call(worker, id, site->slot);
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
  struct pp_worker *worker = call.task ? pp_worker_claim() : NULL;
  if (PP_UNLIKELY(!worker))
    return;
  struct pp_task *task = call.task;
  if (PP_UNLIKELY(worker->task != task))
    pp_check_task(worker, &(struct pp_ompt_data){task});
  /* In the child of a fork the task is gone. */
  if (PP_LIKELY(worker->task == task)) {
    uint32_t site = task->call.site;
    task->call.site = 0;
    worker->spawning = NULL;
    pp_resume(worker);
    pp_time_call(call.node, task->idle);
    if (spawns)
      pp_tally_spawn(worker, site, task->idle);
    else
      pp_tally_wait(worker, site, task->idle);
  }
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

/* Compilers hand libomp a loop that counts up from its lower bound; the stride may be left out. */
static int64_t chunk_length(bool wide, const void *lower, const void *upper, const void *stride) {
  uint64_t distance = wide ? *(const uint64_t *)upper - *(const uint64_t *)lower
                           : *(const uint32_t *)upper - *(const uint32_t *)lower;
  int64_t step = !stride ? 1 : wide ? *(const int64_t *)stride : *(const int32_t *)stride;
  if (step < 0)
    distance = wide ? -distance : (uint32_t)-distance;
  uint64_t size = step < 0 ? -(uint64_t)step : (uint64_t)step;
  return (int64_t)((size > 1 ? distance / size : distance) & (INT64_MAX / 2)) + 1;
}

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
      pp_loop_chunk(worker, task, chunk_length(site->binding != NULL, lower, upper, stride));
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
  struct pp_worker *worker = pp_worker_claim();
  if (PP_LIKELY(worker)) {
    int32_t kind = schedule & KIND_BITS;
    worker->next_site = pp_site_id(site);
    worker->next_chunk = kind != CHUNKED && kind != DISTRIBUTE_CHUNKED ? 0
                         : site->binding                               ? chunk
                                                                       : (int32_t)chunk;
    pp_count_call(worker, worker->next_site, site->slot);
    if (PP_UNLIKELY(!pp_run.follows_openmp))
      worker->totals->openmp_unseen = true;
    pp_worker_release(worker);
  }
  callee(place, thread, schedule, last, lower, upper, stride, step, chunk);
}

/* Calls from LEAGUES_LOOP on return at once. */
enum role { REGION, SERIAL_REGION, TASKLOOP, WAIT, ORDERED, LEAGUES_LOOP, CONSTRUCT };

struct operation {
  const char *prefix;
  void (*wrapper)(void);
  enum role role; /* if it has no wrapper */
};

/* Unless the program says how, libomp makes this many tasks for each thread. */
static int64_t taskloop_grain(const struct pp_task *task, const int64_t *args) {
  enum { LOWER = 4, UPPER, STRIDE, SCHEDULE = 8, TASKS_FOR_A_THREAD = 10 };
  if (args[SCHEDULE] != 0)
    return 0;
  int64_t count = chunk_length(true, (void *)args[LOWER], (void *)args[UPPER], &args[STRIDE]);
  return count / (TASKS_FOR_A_THREAD * (int64_t)(task->team_size ? task->team_size : 1));
}

static void before(const struct pp_hooked_call *hooked) {
  enum { TASKLOOP_IF = 3 };
  enum role role = ((const struct operation *)hooked->data)->role;
  struct pp_worker *worker = pp_worker_of(hooked->thread);
  hooked->scratch[0] = 0;
  if (!worker)
    return;
  uint32_t site = pp_site_id(hooked->site);
  const int64_t *args = hooked->call->args;
  if (role >= LEAGUES_LOOP) {
    pp_count_call(worker, site, hooked->site->slot);
    worker->next_chunk = 0;
  }
  if (role == ORDERED)
    pp_tally_unfollowed(worker, site, NULL, PP_ABSENT);
  else if (role != WAIT && role != TASKLOOP)
    worker->next_site = site;
  if (role >= LEAGUES_LOOP || role == SERIAL_REGION || !pp_task_of(worker))
    return;
  struct pp_task *task = worker->task;
  pp_enter_wait(worker, site);
  hooked->scratch[0] = (uintptr_t)task;
  if (role == TASKLOOP)
    task->call = (struct pp_spawn_call){site, args[TASKLOOP_IF] == 0, taskloop_grain(task, args)};
}

/* Of a loop that teams and their threads share at once, OpenMP tells no count. The call leaves the
 * bounds of this thread's first chunk, its team's last iteration, and the step between chunks. */
static int64_t share_of_leagues_loop(const struct pp_hooked_call *hooked) {
  enum { SCHEDULE = 2, LOWER = 4, UPPER, LAST, STRIDE, CHUNKED = 33 };
  const int64_t *args = hooked->call->args;
  bool wide = strstr(hooked->site->symbol, "init_8");
  int64_t values[STRIDE + 1];
  for (int i = LOWER; i <= STRIDE; i++)
    values[i] = wide ? *(const int64_t *)args[i] : *(const int32_t *)args[i];
  int64_t length = values[UPPER] - values[LOWER] + 1;
  if (length <= 0 || values[LOWER] > values[LAST])
    return 0;
  return (args[SCHEDULE] & 0xff) == CHUNKED && values[STRIDE] > 0
             ? length * ((values[LAST] - values[LOWER]) / values[STRIDE] + 1)
             : length;
}

static void after(const struct pp_hooked_call *hooked) {
  enum role role = ((const struct operation *)hooked->data)->role;
  struct pp_worker *worker = pp_worker_of(hooked->thread);
  if (!worker)
    return;
  struct pp_task *task = (struct pp_task *)hooked->scratch[0];
  worker->next_site = 0;
  if (!pp_run.follows_openmp)
    worker->totals->openmp_unseen = true;
  if (role == LEAGUES_LOOP && worker->task && worker->task->loop)
    pp_loop_recount(worker->task, share_of_leagues_loop(hooked));
  if (task)
    pp_check_task(worker, &(struct pp_ompt_data){task});
  if (!task || task != worker->task)
    return;
  task->call = (struct pp_spawn_call){0};
  pp_resume(worker);
  /* The idle time also holds the probes on either side of the call. */
  int64_t took = (int64_t)(hooked->end - hooked->start);
  if (role == WAIT && pp_run.follows_openmp)
    pp_tally_wait(worker, hooked->id, took && took < task->idle ? took : task->idle);
}

#define WRAPPED(prefix, wrapper)                                                                   \
  { prefix, (void (*)(void))(wrapper), CONSTRUCT }

/* The first row whose prefix fits a symbol is its row. */
static const struct operation operations[] = {
    WRAPPED("__kmpc_omp_task_with_deps", wrap_task_with_dependences),
    WRAPPED("__kmpc_omp_task_begin_if0", wrap_undeferred_task),
    {"__kmpc_omp_taskwait_deps", NULL, WAIT},
    WRAPPED("__kmpc_omp_taskwait", wrap_taskwait),
    {"__kmpc_omp_taskyield", NULL, WAIT},
    WRAPPED("__kmpc_omp_task", wrap_task),
    WRAPPED("__kmpc_end_taskgroup", wrap_taskgroup),
    WRAPPED("__kmpc_dispatch_next", wrap_next_chunk),
    {"__kmpc_fork", NULL, REGION},
    {"__kmpc_serialized_parallel", NULL, SERIAL_REGION},
    {"__kmpc_taskloop", NULL, TASKLOOP},
    {"__kmpc_barrier", NULL, WAIT},
    {"__kmpc_cancel_barrier", NULL, WAIT},
    {"__kmpc_omp_wait_deps", NULL, WAIT},
    {"__kmpc_ordered", NULL, ORDERED},
    {"__kmpc_doacross_wait", NULL, ORDERED},
    WRAPPED("__kmpc_for_static_init", wrap_static_loop),
    {"__kmpc_dist_for_static_init", NULL, LEAGUES_LOOP},
    {"__kmpc_dispatch_init", NULL, CONSTRUCT},
    {"__kmpc_single", NULL, CONSTRUCT},
    {"__kmpc_mas", NULL, CONSTRUCT}};

bool pp_openmp_bind(struct profpass_site *site, struct pp_hook *hook) {
  const struct operation *operation = PP_LOOK_UP_PREFIX(operations, site->symbol);
  if (operation && site->shape == PROFPASS_SHAPE_HOOK && !operation->wrapper) {
    *hook = (struct pp_hook){before, after, operation};
    return true;
  }
  if (operation && site->shape == PROFPASS_SHAPE_WRAP) {
    site->wrapper = (const void *)operation->wrapper;
    /* For a loop: whether its counter has 8 bytes. */
    site->binding = strstr(site->symbol, "_8") ? operation : NULL;
  }
  return false;
}
