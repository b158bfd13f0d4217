/* Fills the tables of code.
 *
 * A thread that is blocked at the instant is charged the time since the last look, so a place that
 * blocks is told from its neighbour that computes, however fast they alternate. Time on a CPU and
 * in the queue is the kernel's own count, and waits for a fair sample: one that finds the thread
 * where a timer caught it running. Where the scheduler chose to stop it says little of where it
 * runs. */
#include "rt/core/observer/times.h"

#include "rt/base/value.h"
#include "rt/core/observer/places.h"
#include "rt/core/store/rows.h"
#include "rt/os/clock.h"

struct times {
  int64_t running_ns, blocked_ns, no_cpu_ns;
};

static int64_t ticks(int64_t ns) {
  return (int64_t)pp_ns_to_ticks((uint64_t)ns);
}

static void record(struct pp_thread *rows, const struct pp_watched *thread, uint32_t number,
                   uint32_t site, struct times times) {
  bool has_time = times.running_ns || times.blocked_ns || times.no_cpu_ns;
  const struct pp_code_place *place = has_time ? pp_place_of(number) : NULL;
  if (!place)
    return;
  rows->live.extra_ticks += (uint64_t)pp_cost_of_marks(place, ticks(times.running_ns));
  struct pp_code_row *all = PP_LIVE_ROW(rows, code, PP_PLACE_KEYS(*place));
  pp_add(&all->running_ns, ticks(times.running_ns));
  pp_add(&all->blocked_ns, ticks(times.blocked_ns));
  pp_add(&all->no_cpu_ns, ticks(times.no_cpu_ns));
  pp_add(&all->samples, 1);
  all->estimated = true;
  struct pp_code_threads_row *own =
      PP_LIVE_ROW(rows, code_threads, PP_PLACE_KEYS(*place), 0, 0, thread->table->live.number + 1);
  pp_add(&own->running_ns, ticks(times.running_ns));
  pp_add(&own->blocked_ns, ticks(times.blocked_ns));
  pp_add(&own->no_cpu_ns, ticks(times.no_cpu_ns));
  if (site)
    pp_add(&PP_LIVE_ROW(rows, code_sites, PP_PLACE_KEYS(*place), site)->total_ns,
           ticks(times.running_ns + times.blocked_ns + times.no_cpu_ns));
}

/* On the observer's own CPU, it must be the thread that the observer's timer displaced: the one
 * that ran all along, or one with no rivals. */
bool pp_is_fair(const struct pp_watched *thread, const struct pp_look *look) {
  enum { RIVAL_PARTS = 8, OTHERS_NS = 60000 };
  if (thread->state != PP_THREAD_DISPLACED)
    return thread->state == PP_THREAD_RUNNING;
  return thread->used_ns && !look->late &&
         (thread->used_ns > look->elapsed_ns - OTHERS_NS ||
          thread->recent_queued_ns < OTHERS_NS + look->elapsed_ns / RIVAL_PARTS);
}

static struct times take_unplaced(struct pp_watched *thread) {
  struct times times = {thread->unplaced_cpu_ns, 0, thread->unplaced_queued_ns};
  thread->unplaced_cpu_ns = thread->unplaced_queued_ns = thread->unfair_looks = 0;
  return times;
}

static struct times take_ready_time(struct pp_watched *thread, struct pp_look *look) {
  enum { SOON_AFTER = 2, MOST_UNFAIR = 24 };
  struct times times = {0};
  thread->unfair_looks += thread->used_ns != 0;
  thread->last_place = thread->said.marks.place;
  thread->last_site = thread->site;
  if (pp_is_fair(thread, look) || thread->unfair_looks > MOST_UNFAIR)
    times = take_unplaced(thread);
  look->wants_another |= thread->used_ns && thread->unfair_looks >= SOON_AFTER;
  return times;
}

void pp_place_times(struct pp_watch *watch, struct pp_watched *thread,
                    const struct pp_earlier *before, int64_t queued_ns, struct pp_look *look) {
  uint32_t place = thread->said.marks.place;
  bool blocked = thread->state == PP_THREAD_BLOCKED;
  /* Most short threads are never seen, and one that is stands for them. */
  thread->unplaced_cpu_ns +=
      before->is_new && thread->state == PP_THREAD_RUNNING && !look->after_gap ? look->elapsed_ns
                                                                               : thread->used_ns;
  thread->unplaced_queued_ns +=
      before->is_new ? pp_least(queued_ns, look->elapsed_ns - thread->used_ns) : queued_ns;
  struct times times = {0};
  if (!blocked)
    times = take_ready_time(thread, look);
  else if (!look->after_gap)
    times.blocked_ns = look->elapsed_ns;
  if (look->after_gap && (before->was_blocked || blocked))
    record(watch->table, thread, before->was_blocked ? before->place : place,
           before->was_blocked ? before->site : thread->site,
           (struct times){.blocked_ns = look->elapsed_ns -
                                        pp_least(thread->used_ns + queued_ns, look->elapsed_ns)});
  record(watch->table, thread, thread->in_runtime && !blocked ? PP_OWN_PLACE : place, thread->site,
         times);
}

void pp_place_last_times(struct pp_watch *watch, struct pp_watched *thread) {
  if (thread->unfair_looks)
    record(watch->table, thread, thread->last_place, thread->last_site, take_unplaced(thread));
}
