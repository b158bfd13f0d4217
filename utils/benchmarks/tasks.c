// What following work and span adds to an OpenMP task, with its share of a taskwait.
// ORDER: 60
// BENCH: %clang -O2 %omp %plugin -I%root %s -o bench
// BENCH: %one_core ./bench tied 'OpenMP task, with work and span' 4
// BENCH: %one_core ./bench untied 'the same, untied' 4
// BENCH: %expect . 'workspan.spawns > 0'
//
// OpenMP sends its events for all code or for none, so the plain loop runs in a second process,
// with the profiler off. The two take turns on one core, batch by batch.

#include "utils/benchmarks/support/bench.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TASKS = 4000, TASKS_A_WAIT = 4 };

static void tied(long tasks) {
#pragma omp parallel num_threads(1)
  for (long i = 0; i < tasks; i += TASKS_A_WAIT) {
    for (int j = 0; j < TASKS_A_WAIT; j++) {
#pragma omp task
      __asm__ volatile("");
    }
#pragma omp taskwait
  }
}

static void untied(long tasks) {
#pragma omp parallel num_threads(1)
  for (long i = 0; i < tasks; i += TASKS_A_WAIT) {
    for (int j = 0; j < TASKS_A_WAIT; j++) {
#pragma omp task untied
      __asm__ volatile("");
    }
#pragma omp taskwait
  }
}

// Runs a batch for each byte that it reads, and writes the time that it took.
static int serve(bench_loop *loop) {
  char turn;
  while (read(STDIN_FILENO, &turn, 1) == 1) {
    double ns = bench_batch(loop, TASKS);
    if (write(STDOUT_FILENO, &ns, sizeof ns) != sizeof ns)
      return 1;
  }
  return 0;
}

int main(int argc, char **argv) {
  bench_loop *loop = argc > 1 && strcmp(argv[1], "untied") == 0 ? untied : tied;
  if (argc < 3)
    return serve(loop);
  int turns[2], times[2];
  if (pipe(turns) != 0 || pipe(times) != 0)
    return 1;
  if (fork() == 0) {
    dup2(turns[0], STDIN_FILENO);
    dup2(times[1], STDOUT_FILENO);
    close(turns[1]);
    setenv("PROFPASS_MODE", "off", 1);
    execl(argv[0], argv[0], argv[1], (char *)NULL);
    return 1;
  }
  close(times[1]);
  static struct bench_samples samples;
  for (int batch = 0; batch < BENCH_BATCHES; batch++) {
    if (write(turns[1], "", 1) != 1 ||
        read(times[0], &samples.plain[batch], sizeof(double)) != sizeof(double))
      return 1;
    samples.floor[batch] = bench_floor_batch();
    samples.probed[batch] = bench_batch(loop, TASKS);
  }
  close(turns[1]);
  wait(NULL);
  bench_row_from_arguments(argc - 1, argv + 1, bench_added_floors(&samples), "x floor");
  return 0;
}
