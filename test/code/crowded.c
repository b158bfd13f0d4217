// With eight busy threads on one core, a system call at which the scheduler switches gets its own
// few percent, though nearly every thread is always waiting there. At 150 samples, 15 points are
// over six standard errors.
// RUN: %clang %flags %s -o app
// RUN: taskset -c $(%python -c 'import os; print(min(os.sched_getaffinity(0)))') ./app > out
// RUN: %expect . 'code(callee="clock_gettime").sum("running_ns") < printed("out").cpu_ns / 5' \
// RUN:   'near(code(function="compete").sum("running_ns"), printed("out").cpu_ns, 0.25)'
#include "Inputs/work.h"

#include <pthread.h>

enum { THREADS = 8 };

static long cpu_ns;

static void *compete(void *unused) {
  FOR_MS(2000) {
    WORK(50000);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
  }
  __atomic_fetch_add(&cpu_ns, read_ns(CLOCK_THREAD_CPUTIME_ID), __ATOMIC_RELAXED);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    MUST(pthread_create(threads + i, NULL, compete, NULL) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  printf("cpu_ns=%ld\n", cpu_ns);
}
