/* Asks the kernel for a thread's time on a CPU, and in the queue for one. */
#include "rt/scheduler.h"

#include "rt/io.h"
#include "rt/profile/schema.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int64_t pp_cpu_clock_ns(clockid_t clock) {
  struct timespec time;
  if (syscall(SYS_clock_gettime, clock, &time) != 0)
    return PP_ABSENT;
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t pp_thread_cpu_ns(int64_t tid) {
  /* The kernel's encoding of a thread's scheduler clock, as in pthread_getcpuclockid. */
  return pp_cpu_clock_ns((clockid_t)(~(uint32_t)tid << 3 | 6));
}

/* The file holds the time on a CPU, the time in a run queue and the number of turns. A kernel that
 * keeps no such count gives three zeros. */
int64_t pp_thread_queued_ns(int64_t tid) {
  char path[64];
  char text[80];
  PP_APPEND(&PP_LINE(path), "/proc/self/task/", PP_DECIMAL(tid), "/schedstat");
  if (!pp_read_text(path, text, sizeof text))
    return PP_ABSENT;
  const char *at = text;
  pp_read_number(&at);
  int64_t queued = pp_read_number(&at);
  return pp_read_number(&at) > 0 ? queued : PP_ABSENT;
}
