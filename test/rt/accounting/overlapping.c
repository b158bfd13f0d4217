// The processor works on several short calls at once, but not while one is timed. Their total still
// fits in the loop that makes them, whether or not they touch memory.
// RUN: %clang -O2 -g %plugin %s -o app && ./app > out
// RUN: for name in loads divides; do %expect . "site('$name').calls == 50000 * 1000" \
// RUN:   "0.3 < site('$name').total_ns / printed('out').$name < 1.5"; done
#include "../../support/real_clock.h"

#include <stdio.h>

enum { ROUNDS = 50000, SIZE = 1000 };
static double values[SIZE];
static volatile double sink;

static __attribute__((annotate("profile"), noinline)) double loads(const double *x) {
  return 1 / (*x * *x + 1) / (*x + 2) / (*x + 3);
}

static __attribute__((annotate("profile"), noinline)) double divides(double x) {
  return 1 / (x * x + 1) / (x + 2) / (x + 3);
}

int main(int argc, char **argv) {
  (void)argv;
  long loads_ns = 0;
  long divides_ns = 0;
  values[argc] = argc;
  for (int round = 0; round < ROUNDS; round++) {
    long start = now_ns();
    for (int i = 0; i < SIZE; i++)
      sink = loads(&values[i]);
    long middle = now_ns();
    for (int i = 0; i < SIZE; i++)
      sink = divides(values[i]);
    loads_ns += middle - start;
    divides_ns += now_ns() - middle;
    for (int i = 0; i < 5 * SIZE; i++)
      sink = sink / 2 + 1;
  }
  printf("loads=%ld divides=%ld\n", loads_ns, divides_ns);
  return 0;
}
