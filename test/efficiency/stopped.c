// The time in which a signal has stopped the program is not charged to what it was doing just then.
// RUN: %clang -O2 -g %omp %plugin %s -o app
// RUN: ./app > truth
// RUN: %expect . 'lost_time(cause="idle").sum("lost_ns") > 0.8 * efficiency.cores * 2e9' \
// RUN:   'efficiency.useful_ns < 1.5 * printed("truth").cpu_ns' \
// RUN:   'workspan.work_ns < 1.5 * printed("truth").cpu_ns'
// LINT-FLAGS: -fopenmp
#include "../support/real_clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void work(void) {
  while (read_ns(CLOCK_THREAD_CPUTIME_ID) < 600000000)
    for (volatile int i = 0; i < 100000; i++)
      continue;
}

int main(void) {
  if (system("(sleep 0.3; kill -STOP $PPID; sleep 2; kill -CONT $PPID) &")) // NOLINT(cert-env33-c)
    return 1;
#pragma omp parallel num_threads(2)
  work();
  printf("cpu_ns=%ld\n", read_ns(CLOCK_PROCESS_CPUTIME_ID));
  return 0;
}
