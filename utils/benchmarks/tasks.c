// What following work and span adds to an OpenMP task, with its share of a taskwait.
// ORDER: 60
// BENCH: %clang -O2 %omp %plugin -I%root %s -o at_once
// BENCH: %one_core ./at_once 'OpenMP task with work and span, run at once' 4
// BENCH: %clang -O2 %omp %plugin -I%root -DTEAM=2 %s -o queued
// With more threads than cores, libomp would yield after each task.
// BENCH: KMP_USE_YIELD=0 %one_core ./queued 'the same, queued' 4
// BENCH: %clang -O2 %omp %plugin -I%root -DCLAUSE=untied %s -o untied
// BENCH: %one_core ./untied 'the same, untied and run at once' 4
// BENCH: %expect . 'workspan.spawns == 3 * 5001 * 2000'
//
// OpenMP sends its events for all code or for none, so the plain loop runs in a second process,
// with the profiler off. The two take turns on one core, batch by batch.

#include "utils/benchmarks/support/bench.h"

#include <omp.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

// A team of one runs each task at once. A team of two queues it, though its second thread sleeps.
#ifndef TEAM
#define TEAM 1
#endif
#ifndef CLAUSE
#define CLAUSE
#endif

enum { TASKS = 2000, TASKS_A_WAIT = 4 };

static int turns[2], times[2];
static struct bench_samples samples;

static void loop(long tasks) {
  for (long i = 0; i < tasks; i += TASKS_A_WAIT) {
    for (int j = 0; j < TASKS_A_WAIT; j++) {
#pragma omp task CLAUSE
      __asm__ volatile("");
    }
#pragma omp taskwait
  }
}

// Runs a batch for each byte that it reads, and writes the time that it took.
static int serve(void) {
  char turn;
  while (read(STDIN_FILENO, &turn, 1) == 1) {
    double ns = bench_batch(loop, TASKS);
    if (write(STDOUT_FILENO, &ns, sizeof ns) != sizeof ns)
      return 1;
  }
  return 0;
}

static int measure(void) {
  for (int batch = 0; batch < BENCH_BATCHES; batch++) {
    if (write(turns[1], "", 1) != 1 ||
        read(times[0], &samples.plain[batch], sizeof(double)) != sizeof(double))
      return 1;
    samples.floor[batch] = bench_floor_batch();
    samples.probed[batch] = bench_batch(loop, TASKS);
  }
  return 0;
}

static int in_a_team(int (*run)(void)) {
  int status = 0;
  sem_t done;
  sem_init(&done, 0, 0);
#pragma omp parallel num_threads(TEAM)
  if (omp_get_thread_num() == 0) {
    status = run();
    sem_post(&done);
  } else {
    sem_wait(&done);
  }
  return status;
}

int main(int argc, char **argv) {
  if (argc < 2)
    return in_a_team(serve);
  if (pipe(turns) != 0 || pipe(times) != 0)
    return 1;
  if (fork() == 0) {
    dup2(turns[0], STDIN_FILENO);
    dup2(times[1], STDOUT_FILENO);
    close(turns[1]);
    setenv("PROFPASS_MODE", "off", 1);
    execl(argv[0], argv[0], (char *)NULL);
    return 1;
  }
  close(times[1]);
  if (in_a_team(measure) != 0)
    return 1;
  close(turns[1]);
  wait(NULL);
  bench_row_from_arguments(argc, argv, bench_added_floors(&samples), "x floor");
  return 0;
}
