/* Hooks the calls of libomp that cannot be wrapped or are rare: names their sites, and keeps
 * libomp's own time out of the strands. */
#include "rt/base/lookup.h"
#include "rt/core/store/sites.h"
#include "rt/families/workspan/loop.h"
#include "rt/families/workspan/openmp.h"

#include <string.h>

/* Calls from LEAGUES_LOOP on return at once. */
enum role { REGION, SERIAL_REGION, TASKLOOP, WAIT, ORDERED, LEAGUES_LOOP, CONSTRUCT };

struct operation {
  const char *prefix;
  enum role role;
};

/* Unless the program says how, libomp makes this many tasks for each thread. */
static int64_t taskloop_grain(const struct pp_task *task, const int64_t *args) {
  enum { LOWER = 4, UPPER, STRIDE, SCHEDULE = 8, TASKS_FOR_A_THREAD = 10 };
  if (args[SCHEDULE] != 0)
    return 0;
  int64_t count = pp_chunk_length(true, (void *)args[LOWER], (void *)args[UPPER], &args[STRIDE]);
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
  if (role >= LEAGUES_LOOP || role == SERIAL_REGION || !pp_run.follows_openmp ||
      !pp_task_of(worker))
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
    worker->task->loop->iterations = share_of_leagues_loop(hooked);
  if (task)
    pp_check_task(worker, &(struct pp_ompt_data){task});
  if (!task || task != worker->task)
    return;
  task->call = (struct pp_spawn_call){0};
  pp_resume(worker);
  /* The idle time also holds the probes on either side of the call. */
  int64_t took = (int64_t)(hooked->end - hooked->start);
  if (role == WAIT)
    pp_tally_wait(worker, hooked->id, took && took < task->idle ? took : task->idle);
}

static const struct operation operations[] = {{"__kmpc_omp_taskwait_deps", WAIT},
                                              {"__kmpc_omp_taskyield", WAIT},
                                              {"__kmpc_fork", REGION},
                                              {"__kmpc_serialized_parallel", SERIAL_REGION},
                                              {"__kmpc_taskloop", TASKLOOP},
                                              {"__kmpc_omp_wait_deps", WAIT},
                                              {"__kmpc_ordered", ORDERED},
                                              {"__kmpc_doacross_wait", ORDERED},
                                              {"__kmpc_dist_for_static_init", LEAGUES_LOOP},
                                              {"__kmpc_dispatch_init", CONSTRUCT},
                                              {"__kmpc_single", CONSTRUCT},
                                              {"__kmpc_mas", CONSTRUCT}};

bool pp_openmp_hook(const struct profpass_site *site, struct pp_hook *hook) {
  const struct operation *operation =
      site->shape == PROFPASS_SHAPE_HOOK ? PP_LOOK_UP_PREFIX(operations, site->symbol) : NULL;
  if (operation)
    *hook = (struct pp_hook){before, after, operation};
  return operation != NULL;
}
