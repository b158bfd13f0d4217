/* Charges a thread's own time to the places where it is seen. */
#pragma once

#include "rt/core/observer/watched.h"

/* Once all threads have been read, sets `is_fair` of those that the look caught at a random point
 * of their running. One that waits in the queue stands where the scheduler likes to switch. */
void pp_find_fair(struct pp_watch *watch, struct pp_look *look);

void pp_place_times(struct pp_watch *watch, struct pp_watched *thread, struct pp_look *look);

/* For a thread that has ended with time that no fair sample has placed. */
void pp_place_last_times(struct pp_watch *watch, struct pp_watched *thread);
