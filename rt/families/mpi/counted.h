/* Times the calls that wrappers only count: those that repeat a short call again and again, on a
 * thread that is over its budget.
 *
 * Each is credited with the mean of the latest samples. What the observer sees beyond that goes to
 * the next call that comes here. */
#pragma once

#include "rt/families/mpi/shortcuts.h"

/* What a wrapper adds to a call, besides the core's probes. */
static inline uint64_t pp_mpi_wrapper_ticks(void) {
  return pp_clock.floor_ticks * 3 / 4;
}

/* After a timed call that took the shortcut: decides how many of the next are only counted. */
void pp_mpi_pace(struct pp_mpi_shortcut *shortcut, struct pp_node *node, struct span span);
/* After a counted call that a look found open. Returns its span, as far as that is known. */
struct span pp_mpi_seen_call(struct pp_mpi_shortcut *shortcut, struct pp_node *node);
