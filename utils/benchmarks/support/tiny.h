/* A function that does nothing, with and without a probe, and a loop that calls each. */
#ifndef PP_BENCH_TINY_H
#define PP_BENCH_TINY_H

#include "utils/benchmarks/support/bench.h"

enum { TINY_ITERATIONS = 20000 };

#define TINY_FUNCTION(attributes, name)                                                            \
  attributes static void name(long value) {                                                        \
    BENCH_KEEP(value);                                                                             \
  }                                                                                                \
  BENCH_PLAIN static void name##_loop(long iterations) {                                           \
    for (long i = 0; i < iterations; i++)                                                          \
      name(i);                                                                                     \
  }

TINY_FUNCTION(BENCH_PLAIN, plain)
TINY_FUNCTION(BENCH_PROBED, probed)

#endif
