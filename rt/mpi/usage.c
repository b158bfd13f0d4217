/* Reads how long a thread has run, and how long it has stood ready with no core to run on.
 *
 * CPU time alone would not do: a rank that sleeps or reads a file also has less than wall time. */
#include "rt/mpi/state.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The file holds the time on a core, the time in a run queue, and a count. */
static int64_t queued_ns(int thread_id) {
  char path[64];
  char text[96];
  PP_APPEND(&PP_LINE(path), "/proc/self/task/", PP_DECIMAL(thread_id), "/schedstat");
  if (!pp_read_text(path, text, sizeof text))
    return PP_ABSENT;
  const char *at = text;
  while (*at && *at++ != ' ')
    continue;
  uint64_t ns = 0;
  for (; *at >= '0' && *at <= '9'; at++)
    ns = ns * 10 + (uint64_t)(*at - '0');
  return ns ? (int64_t)ns : PP_ABSENT;
}

static bool seldom_sleeps(void) {
  struct rusage usage;
  return syscall(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 && usage.ru_nivcsw > usage.ru_nvcsw;
}

struct pp_mpi_usage pp_mpi_usage(int thread_id) {
  int own_id = (int)syscall(SYS_gettid);
  struct pp_mpi_usage usage = {.wall_ns = (int64_t)pp_monotonic_ns(),
                               .cpu_ns = PP_ABSENT,
                               .thread_id = thread_id ? thread_id : own_id};
  struct timespec cpu;
  /* The kernel's encoding of a thread's scheduler clock, as in pthread_getcpuclockid. */
  if (syscall(SYS_clock_gettime, (clockid_t)(~(unsigned)usage.thread_id << 3 | 6), &cpu) == 0)
    usage.cpu_ns = (int64_t)cpu.tv_sec * 1000000000 + cpu.tv_nsec;
  usage.queued_ns = queued_ns(usage.thread_id);
  usage.seldom_sleeps = usage.thread_id == own_id && seldom_sleeps();
  return usage;
}
