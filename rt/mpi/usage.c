/* Reads how long a thread has run, and how long it has stood ready with no core to run on.
 *
 * CPU time alone would not do: a rank that sleeps or reads a file also has less than wall time. */
#include "rt/mpi/state.h"
#include "rt/scheduler.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool seldom_sleeps(void) {
  struct rusage usage;
  return syscall(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 && usage.ru_nivcsw > usage.ru_nvcsw;
}

struct pp_mpi_usage pp_mpi_usage(int thread_id) {
  int own_id = (int)syscall(SYS_gettid);
  struct pp_mpi_usage usage = {.wall_ns = (int64_t)pp_monotonic_ns(),
                               .thread_id = thread_id ? thread_id : own_id};
  usage.cpu_ns = pp_thread_cpu_ns(usage.thread_id);
  usage.queued_ns = pp_thread_queued_ns(usage.thread_id);
  usage.seldom_sleeps = usage.thread_id == own_id && seldom_sleeps();
  return usage;
}
