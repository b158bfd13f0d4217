// Each real clock agrees with the program's own timing. A bad clock never gives a huge duration.
// REPEAT: opt
// RUN: %clang %flags %s -o app
// RUN: for clock in cycles monotonic; do
// RUN:   PROFPASS_CLOCK=$clock PROFPASS_OUT=$clock.json ./app > out
// RUN:   %expect $clock.json "clock == '$clock'" \
// RUN:     '0.995 * printed("out").inside <= site("nap").total_ns <= 1.005 * printed("out").outside'
// RUN: done
// RUN: %clang %fake %s -o fake
// RUN: PROFPASS_OUT=fake.json ./fake 2>&1 | FileCheck %s
// RUN: %expect fake.json 'site("step").calls == 3' 'site("step").max_ns == 100' \
// RUN:   'site("step").total_ns == 300' 'site("step").estimated'
// CHECK: 1 clock readings ran backwards
#include "../Inputs/support.h"
#include <time.h>

static long inside;

static long monotonic(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static PROFILED void nap(void) {
  long start = monotonic();
  while ((inside = monotonic() - start) < 30000000)
    ;
}

static PROFILED void step(int ns) {
  spend(ns);
}

int main(void) {
  step(100);
  step(-5000);
  step(100);
  long start = monotonic();
  nap();
  printf("outside=%ld inside=%ld\n", monotonic() - start, inside);
  return 0;
}
