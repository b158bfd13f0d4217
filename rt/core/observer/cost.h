/* What profpass costs the program, as far as looks can tell. Threads have their roles. */
#pragma once

#include "rt/core/observer/watched.h"

/* Adds what the threads' own reckoning has missed, and sets `team` and `stalled`. */
void pp_measure_cost(struct pp_watch *watch, struct pp_look *look);
