/* Sets a thread's cost against the time that it has run, and the pace of samples by the result. */
#include "rt/core/probe/budget.h"

#include "rt/base/random.h"
#include "rt/base/value.h"
#include "rt/core/process/process.h"
#include "rt/os/clock.h"
#include "rt/profile/meaning.h"

enum {
  PARTS = 200,         /* a thread may spend one in so many; the observer has as much */
  ADVANCE_NS = 500000, /* and this besides, so that a short run is timed in full */
  WINDOW_CALLS = 256,  /* between reviews of a period */
  WINDOW_SAMPLES = 8,  /* or the time of so many samples, for a site that has slowed down */
  SAMPLE_EVERY_NS = 32000,
  LONGEST_PERIOD = 1024,
  /* Over the budget, a site's samples are so many times as far apart, within these bounds, that
   * half of all the thread's are SPARING_GAP_NS from the one before. */
  LEAST_SPARING = 64,
  MOST_SPARING = 1024,
  SPARING_GAP_NS = 500000,
  LONGEST_SPARING_PERIOD = 8192,
  SHORTEST_PERIOD = 4
};

struct pp_looks pp_looks;

/* A clock that stands still while the thread does not run. It may step back a little. */
static uint64_t running_clock(const struct pp_thread *thread, uint64_t now) {
  return now - __atomic_load_n(&thread->away_ticks, __ATOMIC_RELAXED);
}

bool pp_is_over_budget(const struct pp_thread *thread, uint64_t now) {
  if (pp_settings.mode != PP_MODE_AUTO || pp_clock.kind == PP_CLOCK_INJECTED)
    return false;
  int64_t ran =
      (int64_t)(running_clock(thread, now) - thread->live.started + thread->live.earlier_ticks);
  uint64_t advance = thread->long_ticks * (ADVANCE_NS / PP_LONG_CALL_NS);
  return pp_spent_ticks(thread) > advance + (ran > 0 ? (uint64_t)ran / PARTS : 0);
}

bool pp_must_save(const struct pp_thread *thread, uint64_t now) {
  return pp_latest_look() && pp_is_over_budget(thread, now) && pp_process->observer_tid;
}

static uint64_t sparing(struct pp_thread *thread, uint64_t now) {
  enum { STEPS = 16 };
  int64_t step = thread->sparing / STEPS;
  bool is_soon = now - thread->paced_at < thread->long_ticks * (SPARING_GAP_NS / PP_LONG_CALL_NS);
  thread->paced_at = now;
  thread->sparing += is_soon ? step : -step;
  pp_raise(&thread->sparing, LEAST_SPARING);
  pp_lower(&thread->sparing, MOST_SPARING);
  return (uint64_t)thread->sparing;
}

static void review(struct pp_thread *thread, struct pp_pace *pace, uint64_t calls, uint64_t now) {
  bool is_over = pp_is_over_budget(thread, now);
  now = running_clock(thread, now);
  uint64_t scale = is_over ? sparing(thread, now) : 1;
  uint64_t interval = thread->long_ticks * (SAMPLE_EVERY_NS / PP_LONG_CALL_NS) * scale;
  uint64_t count = calls - pace->window_calls;
  uint64_t ticks = (int64_t)(now - pace->window_at) > 0 ? now - pace->window_at : 0;
  if (count < WINDOW_CALLS && !(pace->period && ticks > WINDOW_SAMPLES * interval))
    return;
  uint64_t period = interval * count / (ticks + 1);
  uint64_t longest = scale > 1 ? LONGEST_SPARING_PERIOD : LONGEST_PERIOD;
  *pace = (struct pp_pace){calls, now,
                           (uint32_t)(period < SHORTEST_PERIOD ? 0
                                      : period < longest       ? period
                                                               : longest)};
}

uint64_t pp_pace_skip(struct pp_thread *thread, struct pp_pace *pace, uint64_t calls,
                      uint64_t now) {
  if (pp_settings.mode != PP_MODE_AUTO)
    return 0;
  if (!pace->window_at || calls < pace->window_calls)
    *pace = (struct pp_pace){calls, running_clock(thread, now), 0};
  if (pace->period || calls - pace->window_calls >= WINDOW_CALLS)
    review(thread, pace, calls, now);
  /* Even over two periods, so that no rhythm of the program's is in step with it. */
  return pace->period ? pp_random_below(&thread->random, 2 * (uint64_t)pace->period) : 0;
}

void pp_note_look(uint64_t now, bool after_gap) {
  if (pp_clock.kind == PP_CLOCK_INJECTED)
    return;
  if (!after_gap && pp_looks.latest)
    pp_looks.usual_gap = now - pp_looks.latest;
  pp_looks.previous = pp_looks.latest;
  PP_PUBLISH(pp_looks.latest, now);
}

uint64_t pp_add_sighting(struct pp_sightings *sightings, uint64_t stamp, uint64_t now) {
  uint64_t latest = __atomic_load_n(&pp_looks.latest, __ATOMIC_ACQUIRE);
  int64_t gap = (int64_t)pp_looks.usual_gap;
  int64_t known = (int64_t)(now - latest);
  int64_t ticks = (int64_t)(latest - stamp);
  if (!stamp || stamp == pp_looks.previous)
    ticks = ticks < gap ? ticks : gap;
  else
    known += ticks > gap ? ticks - gap : 0;
  ticks = ticks > known ? ticks : known;
  if (known < 0 || !pp_clock_plausible((uint64_t)ticks))
    return 0;
  pp_sightings_add(sightings, ticks, ticks < gap ? ticks : gap);
  return (uint64_t)known;
}
