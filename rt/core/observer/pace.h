/* When the observer takes its next look. */
#pragma once

#include "rt/core/observer/watched.h"

struct pp_look_pace {
  int64_t busy_at_ns; /* when some thread last ran */
  int64_t watched_ns; /* without the gaps; each thread that goes its own way adds its own */
  int64_t mean_cost_ns;
  int64_t mean_load; /* in 1/256 CPUs */
  bool idles, takes_extra;
  uint64_t random;
};

/* These return when it is due, by the monotonic clock. `cost_ns` is what the look cost the program.
 */
int64_t pp_first_look_due(struct pp_look_pace *pace, int64_t now_ns);
int64_t pp_next_look_due(struct pp_look_pace *pace, const struct pp_look *look, int64_t cost_ns);
