/* The observer: a thread of the runtime's that samples where the program's threads are. */
#pragma once

#include "profpass/abi.h"
#include "rt/base/attributes.h"

#include <stdbool.h>

/* For each module that has marks. The first starts it, and then returns true. */
bool pp_observe(const struct profpass_places *places);

/* Starts it, as in a forked child. */
void pp_observer_begin(void);

/* Between these two there is no such thread. They nest. The next one has the caller's rights. */
void pp_observer_suspend(void);
void pp_observer_resume(void);

/* No more samples are taken once this returns, in this process or its children. With `early`, the
 * profile says so. */
void pp_observer_forbid(bool early);

/* The same for a process that is ending, with no wait for the thread to wake. */
void pp_observer_finish(void);

/* After each look it calls `chore` with the monotonic time, and looks again no later than the time
 * that this returns. */
void pp_observer_set_chore(int64_t (*chore)(int64_t now_ns));

/* The CPU time that it has used. */
int64_t pp_observer_cpu_ns(void);

/* For how much of the last `ns` a signal or a debugger had stopped the process, as far as the
 * observer can tell. `known_ns` is the caller's to keep, and starts at 0. */
int64_t pp_stopped_within(int64_t ns, int64_t *known_ns) PP_SHARED(pp_stopped_within);
