// A team over its budget passes most short barriers without joining. Counts stay exact, and the
// span still holds the long steps that its threads take in turn.
// RUN: %clang -O2 -g %omp %plugin %s -o app
// RUN: for mode in auto exact; do PROFPASS_MODE=$mode PROFPASS_OUT=$mode.json ./app > out.txt; \
// RUN:   %expect $mode.json 'workspan.barriers == 200000 + 40' \
// RUN:   'sites("omp for").sum("calls") == 2 * 200000' \
// RUN:   'sites("omp barrier").sum("calls") == 2 * (200000 + 40)' \
// RUN:   '[p.tasks for p in workspan.parts if p.part == "loop"] == [64 * 200000]' \
// RUN:   'workspan.span_ns > 0.9 * printed("out.txt").in_turn_ns'; done
// RUN: %expect auto.json '"untold_ns" in workspan'
//
// The time in the probes is a loss of its own.
// RUN: %expect auto.json 'lost_time(cause="profiler")'
// RUN: %expect exact.json '"untold_ns" not in workspan'
// LINT-FLAGS: -fopenmp
#include "../support/real_clock.h"

#include <omp.h>
#include <stdio.h>

enum { TURNS = 40, LOOPS = 5000, ITERATIONS = 64, STEP_NS = 2000000 };

int main(void) {
#pragma omp parallel num_threads(2)
  for (int turn = 0; turn < TURNS; turn++) {
    for (int loop = 0; loop < LOOPS; loop++) {
#pragma omp for
      for (int i = 0; i < ITERATIONS; i++)
        __asm__ volatile("");
    }
    if (omp_get_thread_num() == turn % 2)
      for (long end = read_ns(CLOCK_THREAD_CPUTIME_ID) + STEP_NS;
           read_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        ;
#pragma omp barrier
  }
  printf("in_turn_ns=%d\n", TURNS * STEP_NS);
  return 0;
}
