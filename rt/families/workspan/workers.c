/* Gives each thread its worker, and keeps the state of the run that all workers follow. */
#include "rt/core/process/private.h"
#include "rt/families/workspan/task.h"
#include "rt/os/scheduler.h"
#include "rt/os/system.h"

enum {
  LONG_STRAND_NS = 200000,
  QUIET_WORK_NS = 4000,
  QUIET_SPAN_NS = 250,
  /* What a strand's two events cost, with OMPT's part, in tenths of two bare clock readings. */
  STRAND_COST = 26
};

struct pp_run pp_run = {.generation = 1, .epoch = 1};
_Thread_local struct pp_worker *pp_own_worker __attribute__((tls_model("initial-exec")));

void pp_workers_start(void) {
  pp_run.burden_ns = pp_setting(PP_SETTING_BURDEN_NS);
  pp_run.as_scheduled = pp_setting(PP_SETTING_GRAIN) == 1;
  for (unsigned size = 0; size < sizeof pp_run.first_buckets; size++)
    pp_run.first_buckets[size] = (uint8_t)pp_bucket_of(size, PP_SIZE_BITS);
  /* Some kernels count CPU time in steps of milliseconds, which is of no use here. */
  int64_t first = pp_timing() ? pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) : -1;
  pp_run.has_cpu_clock = first >= 0 && pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) > first;
}

/* The clock's rate is known once a thread has a table. */
static void convert_settings(void) {
  bool real = pp_timing() && pp_clock.kind != PP_CLOCK_INJECTED;
  pp_run.reads_cycles = real && !pp_clock.read;
  pp_run.burden = (int64_t)pp_ns_to_ticks((uint64_t)pp_run.burden_ns);
  pp_run.long_ticks = pp_ns_to_ticks(LONG_STRAND_NS);
  pp_run.quiet_work = (int64_t)pp_ns_to_ticks(QUIET_WORK_NS);
  pp_run.quiet_span = (int64_t)pp_ns_to_ticks(QUIET_SPAN_NS);
  pp_run.reading_ticks = real ? (int64_t)pp_clock.floor_ticks / 2 : 0;
  pp_run.strand_cost =
      pp_clock.kind != PP_CLOCK_INJECTED ? (int64_t)pp_clock.floor_ticks * STRAND_COST / 10 : 0;
}

static void start_root(struct pp_worker *worker, uint32_t flags, uint32_t owner) {
  struct pp_task *task = pp_task_new(worker, 0, PP_TASK_ROOT | flags);
  if (!task)
    return;
  task->owner = owner;
  pp_path_start(&task->path, pp_run.epoch);
  pp_task_enter(worker, task);
  task->base = worker->thread->live.root;
}

/* The main thread's first strand began with the process, before anything was heard of it. */
static void start_main(struct pp_worker *worker) {
  struct pp_thread *thread = worker->thread;
  start_root(worker, PP_TASK_MAIN, pp_owner(PP_PART_AFTER, 0));
  if (!pp_timing())
    return;
  bool loaded_later = pp_clock.kind != PP_CLOCK_INJECTED && pp_run.bound_at > thread->live.started;
  worker->since = worker->checked_at = loaded_later ? pp_run.bound_at : thread->live.started;
  worker->extra_ticks = 0;
  /* Each timed call so far has moved the token on, and began in this strand. */
  worker->token -= (uint32_t)thread->token & ~(uint32_t)(PP_TOKEN_STEP - 1);
  worker->off_ticks = worker->generation = 0;
  worker->cpu = (struct pp_cpu_use){0};
}

static struct pp_worker *new_worker(struct pp_thread *thread) {
  struct pp_worker *worker = pp_private_alloc(sizeof *worker);
  if (!worker)
    return NULL;
  worker->thread = thread;
  worker->totals = &worker->spare_totals;
  worker->spare_tally.row = &worker->spare_part;
  pp_own_worker = thread->family[PROFPASS_FAMILY_WORKSPAN] = worker;
  pp_lock();
  if (!pp_run.workers)
    convert_settings();
  worker->next = pp_run.workers;
  PP_PUBLISH(pp_run.workers, worker);
  pp_unlock();
  if ((pid_t)thread->live.tid == pp_sys_getpid())
    start_main(worker);
  return worker;
}

struct pp_worker *pp_worker_cold(struct pp_thread *thread) {
  struct pp_worker *worker = thread->family[PROFPASS_FAMILY_WORKSPAN];
  if (!worker && !(worker = new_worker(thread)))
    return NULL;
  if (worker->totals == &worker->spare_totals && pp_recording()) {
    void *row = pp_row(thread, PP_TABLE_workspan_totals, NULL);
    if (row != thread->spare_row)
      PP_PUBLISH(worker->totals, row);
  }
  return worker;
}

/* The table may have served a thread that has ended. */
void pp_worker_thread_started(struct pp_thread *thread) {
  struct pp_worker *worker = pp_own_worker = thread->family[PROFPASS_FAMILY_WORKSPAN];
  if (worker) {
    worker->task = NULL;
    worker->child = NULL;
    worker->checked_at = 0;
    worker->cpu = (struct pp_cpu_use){0};
  }
}

struct pp_task *pp_root_task(struct pp_worker *worker) {
  __atomic_fetch_add(&pp_run.unjoined_threads, 1, __ATOMIC_RELAXED);
  pp_tally_unfollowed(worker, 0, "a thread whose start was not seen", PP_ABSENT);
  start_root(worker, 0, pp_owner(PP_PART_TASKS, 0));
  return worker->task;
}

void pp_run_switch(void) {
  pp_lock();
  bool off = pp_run.paused || pp_run.stopped;
  uint64_t now = pp_strand_time();
  if (off && !pp_run.off)
    pp_run.off_since = now;
  if (!off && pp_run.off && (int64_t)(now - pp_run.off_since) > 0)
    pp_run.off_ticks += now - pp_run.off_since;
  pp_run.off = off;
  PP_PUBLISH(pp_run.generation, pp_run.generation + 1);
  pp_unlock();
}

void pp_run_reset(void) {
  pp_lock();
  pp_run.reset_at = pp_run.off_since = pp_strand_time();
  pp_run.off_ticks = 0;
  pp_run.epoch++;
  PP_PUBLISH(pp_run.generation, pp_run.generation + 1);
  pp_unlock();
}
