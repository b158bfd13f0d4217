// What a probe adds to a tiny function, in each mode.
// ORDER: 10
// BENCH: %clang -O2 %plugin -I%root %s -o bench
// BENCH: PROFPASS_MODE=exact ./bench 'tiny function, `exact`' 1.05/1.25
// BENCH: PROFPASS_MODE=auto ./bench 'tiny function, `auto` (the default)' 0.05
// BENCH: PROFPASS_MODE=count ./bench 'tiny function, `count`'
// BENCH: PROFPASS_MODE=off ./bench 'tiny function, `off`' 0.02
// Each mode but `off` must have counted every call: 3 x 5,001 batches x 20,000.
// BENCH: %expect . 'site("probed").calls == 3 * 5001 * 20000'

#include "utils/benchmarks/support/tiny.h"

int main(int argc, char **argv) {
  struct bench_result added = bench_added(plain_loop, probed_loop, TINY_ITERATIONS);
  bench_row_from_arguments(argc, argv, added, "x floor");
  return 0;
}
