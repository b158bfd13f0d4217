/* A tiny function, with and without a probe, and a loop that calls each. It does nothing, unless
 * TINY_STORES or TINY_CALLS is defined: each of the three gets a different probe. */
#ifndef PP_BENCH_TINY_H
#define PP_BENCH_TINY_H

#include "utils/benchmarks/support/bench.h"

enum { TINY_ITERATIONS = 20000 };

#if defined(TINY_STORES)
static long cell;
static long *volatile place = &cell;
#define TINY_BODY(value) (*place = (value))
#elif defined(TINY_CALLS)
BENCH_PLAIN static void callee(long value) {
  BENCH_KEEP(value);
}
#define TINY_BODY(value) callee(value)
#else
#define TINY_BODY(value) (void)0
#endif

#define TINY_FUNCTION(attributes, name)                                                            \
  attributes static void name(long value) {                                                        \
    TINY_BODY(value);                                                                              \
    __asm__ volatile("");                                                                          \
  }                                                                                                \
  BENCH_PLAIN static void name##_loop(long iterations) {                                           \
    for (long i = 0; i < iterations; i++)                                                          \
      name(i);                                                                                     \
  }

TINY_FUNCTION(BENCH_PLAIN, plain)
TINY_FUNCTION(BENCH_PROBED, probed)

#endif
