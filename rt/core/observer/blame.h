/* Divides the cores' time into useful work and losses, each at the code that causes it. */
#pragma once

#include "rt/core/observer/watched.h"

/* The threads' roles stand for the `ns` before the monotonic clock read `until_ns`. */
void pp_blame(struct pp_watch *watch, int64_t ns, int64_t until_ns);
/* The same for a time in which the process was stopped, which is no fault of its code. */
void pp_blame_stop(struct pp_watch *watch, int64_t ns, int64_t until_ns);
