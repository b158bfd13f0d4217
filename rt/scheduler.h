/* What the kernel's scheduler knows of this process's threads. Each is absent if it does not say.
 */
#ifndef PP_SCHEDULER_H
#define PP_SCHEDULER_H

#include "rt/shared.h"

#include <stdint.h>
#include <sys/types.h>

int64_t pp_cpu_clock_ns(clockid_t clock);
int64_t pp_thread_cpu_ns(int64_t tid) PP_SHARED(pp_thread_cpu_ns);
/* The time for which the thread could have run, but had no CPU. */
int64_t pp_thread_queued_ns(int64_t tid) PP_SHARED(pp_thread_queued_ns);

#endif
