// What following work and span adds to an OpenMP task, with its share of a taskwait.
// ORDER: 60
// BENCH: %clang -O2 %omp %plugin -I%root %s -o bench
// BENCH: PROFPASS_REPORT=0 ./bench tied 'OpenMP task, with work and span' 4
// BENCH: PROFPASS_REPORT=0 ./bench untied 'the same, untied' 5
// BENCH: %expect . 'workspan.spawns > 0'
//
// OpenMP sends its events for all code or for none, so the plain loop runs in a second process,
// with the profiler off. The two take turns, batch by batch.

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
  double floor_ns[BENCH_BATCHES], plain_ns[BENCH_BATCHES], probed_ns[BENCH_BATCHES];
  for (int batch = 0; batch < BENCH_BATCHES; batch++) {
    if (write(turns[1], "", 1) != 1 ||
        read(times[0], &plain_ns[batch], sizeof(double)) != sizeof(double))
      return 1;
    floor_ns[batch] = bench_batch(bench_floor, 10000);
    probed_ns[batch] = bench_batch(loop, TASKS);
  }
  close(turns[1]);
  wait(NULL);
  struct bench_result floor = bench_summarise(floor_ns, BENCH_BATCHES);
  struct bench_result plain = bench_summarise(plain_ns, BENCH_BATCHES);
  struct bench_result probed = bench_summarise(probed_ns, BENCH_BATCHES);
  struct bench_result added = {(probed.best - plain.best) / floor.best,
                               (probed.median - plain.median) / floor.median};
  bench_row_from_arguments(argc - 1, argv + 1, added, "x floor");
  return 0;
}
