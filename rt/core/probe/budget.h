/* What a thread may spend on reading the clock, for all families together, and what stands in for
 * the readings that it cannot afford.
 *
 * A thread earns a share of the time that it runs. While it has spent more, its hot sites are only
 * counted, but for a few samples of each. Those give the length of the usual call. A rare long one
 * falls between them, and is found by the observer's looks: see struct pp_sightings. */
#pragma once

#include "rt/base/attributes.h"
#include "rt/core/store/thread.h"
#include "rt/os/clock.h"

/* On timed calls and in the families, by the thread's own reckoning. */
static inline uint64_t pp_spent_ticks(const struct pp_thread *thread) {
  return (uint64_t)pp_token_serial(thread->token) * pp_clock.floor_ticks + thread->live.extra_ticks;
}

/* For work that is done with the thread unclaimed, where no look can tell it from the program's. */
static inline void pp_spend_unseen(struct pp_thread *thread, uint64_t ticks) {
  thread->unseen_ticks += ticks;
  thread->live.extra_ticks += ticks;
}

/* False in `exact` mode, and with an injected clock. */
bool pp_is_over_budget(const struct pp_thread *thread, uint64_t now) PP_SHARED(pp_is_over_budget);
/* The same, but also false unless there are looks to stand in for the clock. */
bool pp_must_save(const struct pp_thread *thread, uint64_t now) PP_SHARED(pp_must_save);

/* How often a site is called, and so how many of its calls one sample stands for. Zero at first. */
struct pp_pace {
  uint64_t window_calls, window_at;
  uint32_t period; /* the mean; 0 while every call is timed */
};

/* After a timed call, the site's `calls`th: how many of the next ones need no clock. */
uint64_t pp_pace_skip(struct pp_thread *thread, struct pp_pace *pace, uint64_t calls, uint64_t now)
    PP_SHARED(pp_pace_skip);

/* The clock's readings at the observer's looks. Code that reads no clock notes `latest` before a
 * call, and so learns afterwards whether the call was seen. */
struct pp_looks {
  _Alignas(PP_CACHE_LINE) uint64_t latest;
  uint64_t previous, usual_gap;
};
extern struct pp_looks pp_looks PP_SHARED(pp_looks);

static inline uint64_t pp_latest_look(void) {
  return __atomic_load_n(&pp_looks.latest, __ATOMIC_RELAXED);
}

/* For the observer. A look `after_gap` cannot stand for all the time since the one before. */
void pp_note_look(uint64_t now, bool after_gap);

/* Adds a call that began after the look `stamp`, and has been seen since. Returns about how long it
 * is known to have lasted. */
uint64_t pp_add_sighting(struct pp_sightings *sightings, uint64_t stamp, uint64_t now)
    PP_SHARED(pp_add_sighting);
