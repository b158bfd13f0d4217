/* While the observer wakes, the thread that it has displaced stands still, and the rest of its team
 * runs on to the next barrier. A short loop would so always be found with one thread late. Where
 * the others were is told from the one that stood still. */
#include "rt/core/observer/waking.h"

#include "rt/base/value.h"
#include "rt/os/clock.h"

static bool is_in_team(const struct pp_watched *thread) {
  return thread->doing.team_size > 1 && pp_is_ready(thread);
}

static void follow_work(struct pp_watched *thread, int64_t elapsed_ticks) {
  enum { AVERAGED_LOOKS = 8 };
  int64_t worked = thread->doing.work_ticks - thread->in_team.work_ticks;
  thread->in_team.work_ticks = thread->doing.work_ticks;
  if (worked >= 0)
    thread->in_team.busy +=
        (pp_least(worked, elapsed_ticks) * PP_WHOLE / elapsed_ticks - thread->in_team.busy) /
        AVERAGED_LOOKS;
  if (thread->doing.part == PP_IN_TEAM)
    thread->in_team.latest = (struct pp_team_work){thread->said.marks.place, thread->site,
                                                   thread->doing.construct, thread->in_runtime};
}

/* Null if it was most likely in the scheduler. Beside one that waits there, a thread is at work
 * only if it has much more to do. */
static const struct pp_team_work *earlier_work(const struct pp_watched *thread,
                                               const struct pp_watched *stopped) {
  if (stopped->doing.part == PP_IN_TEAM)
    return &stopped->in_team.latest;
  if (stopped->doing.part != PP_IN_SCHEDULER ||
      2 * (thread->in_team.busy - stopped->in_team.busy) < PP_WHOLE - stopped->in_team.busy)
    return NULL;
  return thread->in_team.latest.construct    ? &thread->in_team.latest
         : stopped->in_team.latest.construct ? &stopped->in_team.latest
                                             : NULL;
}

void pp_undo_waking(struct pp_watch *watch, const struct pp_look *look) {
  if (pp_clock.kind == PP_CLOCK_INJECTED)
    return;
  const struct pp_watched *stopped = NULL;
  PP_EACH_WATCHED (watch, thread) {
    if (!is_in_team(thread))
      continue;
    follow_work(thread, (int64_t)pp_ns_to_ticks((uint64_t)look->elapsed_ns) + 1);
    if (thread->state == PP_THREAD_DISPLACED && (thread->is_fair || look->rivals == 1))
      stopped = thread;
  }
  PP_EACH_WATCHED (watch, thread) {
    if (!stopped || thread->state != PP_THREAD_RUNNING || thread->doing.part != PP_IN_SCHEDULER ||
        thread->doing.team_size != stopped->doing.team_size ||
        (int64_t)(thread->doing.worked_until - look->displaced_at) < 0)
      continue;
    const struct pp_team_work *work = earlier_work(thread, stopped);
    if (!work)
      continue;
    thread->said.marks.place = work->place;
    thread->site = work->site;
    thread->in_runtime = work->in_runtime;
    thread->doing.part = PP_IN_TEAM;
    thread->doing.construct = work->construct;
  }
}
