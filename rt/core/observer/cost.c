/* A thread's own reckoning knows nothing of cache misses, of page faults, or of the threads that
 * spin until it is done. Looks see all three. */
#include "rt/core/observer/cost.h"

#include "rt/base/value.h"
#include "rt/core/probe/budget.h"
#include "rt/os/clock.h"

/* `cores` is how many the runtime keeps from work while this thread is in it, in parts of PP_WHOLE.
 */
static void measure_thread(struct pp_watch *watch, struct pp_watched *thread, int64_t cores) {
  int64_t reckoned = (int64_t)(pp_spent_ticks(thread->table) - thread->table->unseen_ticks);
  if (reckoned > thread->reckoned_ticks)
    thread->cost.ticks += reckoned - thread->reckoned_ticks;
  thread->reckoned_ticks = reckoned;
  if (!thread->in_runtime || !thread->is_fair)
    return;
  int64_t ticks = (int64_t)pp_ns_to_ticks((uint64_t)(thread->used_ns * cores / PP_WHOLE));
  pp_sightings_add(&thread->cost.sightings, ticks, ticks);
  watch->table->live.extra_ticks += (uint64_t)pp_catch_up(&thread->cost);
}

static bool is_measured(const struct pp_watch *watch, const struct pp_watched *thread) {
  return thread->table && !thread->table->live.finished &&
         thread->table->live.epoch == watch->table->live.epoch;
}

void pp_measure_cost(struct pp_watch *watch, struct pp_look *look) {
  int64_t ready = 0;
  int64_t inside = 0;
  int64_t spinning = 0;
  int64_t team = 1;
  PP_EACH_WATCHED (watch, thread) {
    if (!is_measured(watch, thread) || !pp_is_ready(thread))
      continue;
    ready++;
    inside += thread->in_runtime;
    spinning += !thread->in_runtime && thread->role.kind == PP_ROLE_IN_OPENMP;
    pp_raise(&team, thread->doing.team_size);
  }
  look->team = team;
  pp_lower(&team, watch->cores);
  look->stalled = ready >= watch->allowed_cores && team > 1 ? team : 1;
  int64_t cores = inside && inside + spinning == ready ? PP_WHOLE * ready / inside : PP_WHOLE;
  PP_EACH_WATCHED (watch, thread)
    if (is_measured(watch, thread) && pp_clock.kind != PP_CLOCK_INJECTED)
      measure_thread(watch, thread, cores);
}
