/* Asks the kernel no more than it must: a thread that kept its CPU costs one reading of a clock. */
#include "rt/families/workspan/cpu.h"

#include "rt/base/value.h"
#include "rt/core/observer/observer.h"
#include "rt/os/clock.h"
#include "rt/os/scheduler.h"
#include "rt/os/settings.h"

#include <errno.h>
#include <time.h>

enum {
  SHORTEST_SLEEP_NS = 5000, /* less time off the CPU is the error of the two clocks */
  LONG_TURN_NS = 2000000
};

bool pp_checks_cpu(void) {
  return pp_run.has_cpu_clock && pp_clock.kind != PP_CLOCK_INJECTED && pp_timing();
}

/* The time in the queue for a CPU since the last call. It may hold some from earlier strands, which
 * errs towards less blocking. A kernel that keeps no such count gives none. */
static int64_t queued_ns(struct pp_cpu_use *use) {
  int saved = errno;
  int64_t total = pp_own_usage().queued_ns;
  errno = saved;
  if (!pp_has(total))
    return 0;
  int64_t added = total - use->queued_ns;
  use->queued_ns = total;
  return added > 0 ? added : 0;
}

/* A thread that never went to sleep was queued, or its virtual machine was. */
static bool has_slept(struct pp_cpu_use *use, int64_t away_ns) {
  if (away_ns < SHORTEST_SLEEP_NS)
    return false;
  int64_t before = use->sleeps;
  use->sleeps = pp_own_sleeps();
  /* So that a long turn in the queue is not taken off a later strand's time blocked. */
  if (use->sleeps == before && away_ns >= LONG_TURN_NS)
    queued_ns(use);
  return use->sleeps != before;
}

struct pp_cpu_turn pp_check_cpu(struct pp_worker *worker, int64_t ticks) {
  struct pp_cpu_use *use = &worker->cpu;
  struct pp_cpu_turn turn = {ticks, 0};
  uint64_t start = pp_now();
  int64_t before = use->ns;
  use->ns = pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  if (before >= 0 && use->ns >= before) {
    turn.ran = (int64_t)pp_ns_to_ticks((uint64_t)(use->ns - before));
    int64_t away = worker->checked_at ? (int64_t)(start - worker->checked_at) - turn.ran : 0;
    if (has_slept(use, pp_ticks_to_ns(away > 0 ? away : 0)) &&
        ticks - turn.ran >= (int64_t)pp_run.long_ticks / 2) {
      int64_t blocked = ticks - turn.ran - (int64_t)pp_ns_to_ticks((uint64_t)queued_ns(use));
      blocked -= (int64_t)pp_ns_to_ticks(
          (uint64_t)pp_stopped_within(pp_ticks_to_ns(ticks), &use->stopped_ns));
      turn.blocked = blocked > 0 ? blocked : 0;
    }
  }
  worker->checked_at = pp_now();
  uint64_t cost = worker->checked_at - start;
  worker->thread->live.extra_ticks += cost < pp_run.long_ticks ? cost : 0;
  return turn;
}

int64_t pp_cpu_since_check(const struct pp_worker *worker) {
  const struct pp_thread *thread = worker->thread;
  if (thread->live.cpu_ns < 0 || worker->cpu.ns < 0)
    return 0;
  int64_t ns = thread->live.cpu_ns - thread->earlier_cpu_ns - worker->cpu.ns;
  return ns > 0 ? (int64_t)pp_ns_to_ticks((uint64_t)ns) : 0;
}
