/* Connects the work/span family to the core. */
#include "rt/families/workspan/doing.h"
#include "rt/families/workspan/hooks.h"
#include "rt/families/workspan/openmp.h"

static void paused(bool paused) {
  pp_run.paused = paused;
  pp_run_switch();
}

static void start(void) {
  pp_workers_start();
  if (!pp_recording())
    paused(true);
}

static bool bind(struct profpass_site *site, struct pp_hook *hook) {
  if (!pp_run.bound_at)
    pp_run.bound_at = pp_strand_time();
  pp_openmp_wrap(site);
  return pp_openmp_hook(site, hook) || pp_barriers_bind(site, hook) || pp_threads_bind(site, hook);
}

static void forked(void) {
  pp_blocks_forked();
  pp_tally_forked();
  pp_children_forked();
  pp_barriers_forked();
  pp_run.workers = NULL;
  pp_run.reads_cycles = false;
  pp_run.unjoined_threads = 0;
  pp_run_reset();
}

/* Ends the reporting thread's strand. Those of the others are left to `enrich`. */
static void flush(bool final, bool safe) {
  (void)safe;
  struct pp_worker *worker = pp_run.workers && pp_link->table ? pp_worker_claim() : NULL;
  if (!worker)
    return;
  struct pp_task *task = worker->task;
  bool running = pp_is_running(worker);
  if (running)
    pp_strand_end(worker);
  if (task && !(task->flags & PP_TASK_IN_LOOP) && (final || pp_recording())) {
    pp_tally_span(worker, task);
    pp_tally_critical(worker, &task->path, false);
  }
  if (running)
    pp_strand_start(worker, NULL);
  pp_worker_release(worker);
}

PP_DEFINE_FAMILY(workspan) = {.start = start,
                              .bind = bind,
                              .request = pp_workspan_request,
                              .scratch_words = 2,
                              .on = {.thread_started = pp_worker_thread_started,
                                     .thread_ending = pp_thread_task_ending,
                                     .slow_call = pp_strand_slow_call,
                                     .openmp_started = pp_openmp_start,
                                     .sampled = pp_workspan_sampled,
                                     .forked = forked,
                                     .reset = pp_run_reset,
                                     .paused = paused,
                                     .enrich = pp_add_unfinished,
                                     .flush = flush}};
