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
#include "rt/core/store/sites.h"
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
  if (!times.blocked_ns && !(site && pp_site_key(site)->activity == PROFPASS_ACTIVITY_LOCK))
    place = pp_unhindered_at(place);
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

/* Whether a thread has only just begun to wait in the queue. The kernel counts a wait once it is
 * over, so the time that is neither counted nor used is the present wait. Sleep spoils that sum,
 * and so does a wait from before the thread was seen. It then starts again from 0: one that is too
 * low shows itself by going negative, but one that is too high never would. */
static bool follow_wait(struct pp_watched *thread, const struct pp_look *look) {
  enum { JUST_NOW_NS = 40000 };
  int64_t ns = thread->waiting_ns + look->elapsed_ns - thread->used_ns - thread->new_queued_ns;
  int64_t most_ns = thread->used_ns ? look->elapsed_ns - thread->used_ns - look->own_ns : ns;
  bool is_sound = ns > -JUST_NOW_NS && ns < most_ns + JUST_NOW_NS && !thread->before.is_new;
  bool waits = thread->state == PP_THREAD_DISPLACED || thread->state == PP_THREAD_QUEUED;
  thread->waiting_ns = waits && is_sound && ns > 0 ? ns : 0;
  thread->was_kept_waiting = waits && most_ns >= JUST_NOW_NS;
  return thread->used_ns && (most_ns < JUST_NOW_NS || (is_sound && ns < JUST_NOW_NS));
}

/* If the observer has lost its CPU since the look began, a rival's clock is ahead of the look. */
static bool was_interrupted(const struct pp_look *look) {
  enum { SHORTEST_TURN_NS = 100000 };
  return (int64_t)pp_monotonic_ns() - look->at_ns > 2 * look->own_ns + SHORTEST_TURN_NS;
}

/* On the observer's own CPU, it must be the thread that the observer's timer displaced: the one
 * that has only just begun to wait, or one with no rivals. */
void pp_find_fair(struct pp_watch *watch, struct pp_look *look) {
  enum { RIVAL_PARTS = 8, OTHERS_NS = 60000 };
  struct pp_watched *caught = NULL;
  struct pp_watched *rival = NULL;
  PP_EACH_WATCHED (watch, thread) {
    bool just_now = follow_wait(thread, look);
    thread->is_fair = thread->state == PP_THREAD_RUNNING;
    if (thread->state != PP_THREAD_DISPLACED)
      continue;
    look->rivals++;
    rival = thread;
    if (just_now && (!caught || thread->waiting_ns < caught->waiting_ns))
      caught = thread;
  }
  if (rival && look->rivals == 1 && rival->used_ns &&
      rival->recent_queued_ns < OTHERS_NS + look->elapsed_ns / RIVAL_PARTS)
    caught = rival;
  if (!caught || look->late || (look->rivals > 1 && was_interrupted(look)))
    return;
  look->caught_rival = caught->is_fair = true;
  caught->waiting_ns = 0;
}

static struct times take_unplaced(struct pp_watched *thread) {
  struct times times = {thread->unplaced_cpu_ns, 0, thread->unplaced_queued_ns};
  thread->unplaced_cpu_ns = thread->unplaced_queued_ns = thread->unfair_looks = 0;
  return times;
}

/* The scheduler switches in the program's own code only for an interrupt, but in a library as it
 * likes. */
static struct pp_sample sample_of(const struct pp_watched *thread) {
  struct pp_sample now = {thread->said.marks.place, thread->site, thread->is_fair};
  const struct pp_code_place *place = now.is_fair ? NULL : pp_place_of(now.place);
  return place && place->callee ? (struct pp_sample){.place = PP_UNSAMPLED_PLACE} : now;
}

static void place_ready_time(struct pp_watch *watch, struct pp_watched *thread,
                             struct pp_look *look) {
  enum { SOON_AFTER = 2, MOST_UNFAIR = 24 };
  thread->unfair_looks += thread->used_ns != 0;
  bool is_overdue = thread->unfair_looks > MOST_UNFAIR + 2 * look->rivals;
  if (is_overdue)
    thread->waiting_ns = 0;
  if (thread->is_fair || !thread->best_sample.is_fair)
    thread->best_sample = sample_of(thread);
  if (thread->is_fair || is_overdue)
    record(watch->table, thread, thread->in_runtime ? PP_OWN_PLACE : thread->best_sample.place,
           thread->best_sample.site, take_unplaced(thread));
  /* Once may be bad luck, and its last fair sample is then the best guess. */
  thread->best_sample.is_fair &= thread->is_fair || !is_overdue;
  look->wants_another |= thread->used_ns && thread->unfair_looks >= SOON_AFTER;
}

void pp_place_times(struct pp_watch *watch, struct pp_watched *thread, struct pp_look *look) {
  const struct pp_earlier *before = &thread->before;
  int64_t queued_ns = thread->new_queued_ns;
  uint32_t place = thread->said.marks.place;
  bool blocked = thread->state == PP_THREAD_BLOCKED;
  /* Most short threads are never seen, and one that is stands for them. */
  thread->unplaced_cpu_ns +=
      before->is_new && thread->state == PP_THREAD_RUNNING && !look->after_gap ? look->elapsed_ns
                                                                               : thread->used_ns;
  thread->unplaced_queued_ns +=
      before->is_new ? pp_least(queued_ns, look->elapsed_ns - thread->used_ns) : queued_ns;
  if (!blocked)
    place_ready_time(watch, thread, look);
  else if (!look->after_gap)
    record(watch->table, thread, place, thread->site,
           (struct times){.blocked_ns = look->elapsed_ns});
  if (look->after_gap && (before->was_blocked || blocked))
    record(watch->table, thread, before->was_blocked ? before->place : place,
           before->was_blocked ? before->site : thread->site,
           (struct times){.blocked_ns = look->elapsed_ns -
                                        pp_least(thread->used_ns + queued_ns, look->elapsed_ns)});
}

void pp_place_last_times(struct pp_watch *watch, struct pp_watched *thread) {
  if (thread->unfair_looks)
    record(watch->table, thread, thread->best_sample.place, thread->best_sample.site,
           take_unplaced(thread));
}
