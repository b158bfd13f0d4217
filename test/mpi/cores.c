// Ranks that share one core are told so, and MPI is not blamed. Ranks that sleep are not.
// RUN: %mpicc -g -O1 -D_GNU_SOURCE %plugin %s -o app
// RUN: PROFPASS_OUT=shared.json %mpirun -n 3 ./app share
// RUN: %expect shared.json 'findings[0].id == "too-few-cores"' 'mpi.cpu_ns < mpi.elapsed_ns / 2'
// On a loaded machine, even those may queue for long.
// RUN: PROFPASS_OUT=asleep.json %mpirun -n 2 ./app
// RUN: %expect asleep.json 'mpi.cpu_ns + mpi.get("queued_ns", 0) < mpi.elapsed_ns - 2 * 1.9e9' \
// RUN:   'not findings or mpi.queued_ns > mpi.elapsed_ns / 10'
// LINT-FLAGS: -D_GNU_SOURCE
#include "Inputs/mpi_test.h"

#include <sched.h>

static void share_first_core(void) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  for (int core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > 1; core--)
    CPU_CLR(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

int main(int argc, char **argv) {
  (void)argv;
  start();
  if (argc > 1)
    share_first_core();
  for (int i = 0; argc > 1 && i < 10; i++) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;)
      continue;
    MPI_Barrier(WORLD);
  }
  if (argc == 1)
    sleep(2);
  MPI_Barrier(WORLD);
  return MPI_Finalize();
}
