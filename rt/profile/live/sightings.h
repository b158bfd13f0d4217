/* The time for which the observer's looks found a thread in calls that were mostly not timed.
 *
 * Samples of the calls are the more precise. But they miss rare long ones, and a call that is timed
 * does not overlap its neighbours in the processor, as the others may. Looks have neither fault,
 * but are few. So the samples stand until the looks differ by more than chance can explain. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PP_ERRORS = 3 }; /* standard errors, that chance can explain */

struct pp_sightings {
  int64_t ticks;
  /* Only the first look at a call is a matter of chance. These are the calls, and what those looks
   * stand for. */
  int64_t calls, chance_ticks;
};

static inline void pp_sightings_add(struct pp_sightings *sightings, int64_t ticks,
                                    int64_t chance_ticks) {
  sightings->ticks += ticks;
  sightings->chance_ticks += chance_ticks;
  sightings->calls += chance_ticks != 0;
}

/* What an estimate from samples has missed, if chance cannot explain that; or else 0.
 * Samples that are known to miss long calls get no benefit of the doubt. */
static inline int64_t pp_missed_ticks(const struct pp_sightings *sightings, int64_t estimate,
                                      bool is_uneven) {
  int64_t missed = sightings->ticks - estimate;
  if (missed <= 0 || sightings->calls <= 0)
    return 0;
  __int128 variance =
      (__int128)(sightings->chance_ticks / sightings->calls) * sightings->chance_ticks;
  return is_uneven || (__int128)(missed / PP_ERRORS) * (missed / PP_ERRORS) > variance ? missed : 0;
}

/* What an estimate has too much, likewise. `all` is the part of the thread's `lifetime` that looks
 * can answer for, which they know nothing beyond. */
static inline int64_t pp_excess_ticks(const struct pp_sightings *sightings, int64_t estimate,
                                      const struct pp_sightings *all, int64_t lifetime) {
  enum { UNEVEN_GAPS = 2 }; /* by which those raise the variance */
  if (all->calls <= 0 || all->ticks <= 0)
    return 0;
  int64_t gap = all->chance_ticks / all->calls;
  int64_t unwatched = lifetime > all->ticks ? lifetime - all->ticks : 0;
  int64_t error = (estimate - unwatched - sightings->ticks) / PP_ERRORS;
  if (error <= 0 || (__int128)error * error <= (__int128)gap * estimate * UNEVEN_GAPS)
    return 0;
  /* What no look has found still took some time. */
  __int128 seen = (__int128)(sightings->ticks + gap / 2) * (all->ticks + unwatched) / all->ticks;
  return seen < estimate ? estimate - (int64_t)seen : 0;
}

/* For code that adds to its estimate as it goes. Zero at first. */
struct pp_running_estimate {
  struct pp_sightings sightings;
  int64_t ticks;
  bool is_uneven;
};

/* Returns what the estimate gains by the sightings. */
static inline int64_t pp_catch_up(struct pp_running_estimate *estimate) {
  int64_t missed = pp_missed_ticks(&estimate->sightings, estimate->ticks, estimate->is_uneven);
  estimate->is_uneven |= missed != 0;
  estimate->ticks += missed;
  return missed;
}
