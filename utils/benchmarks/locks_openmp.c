// What profiling adds to an OpenMP critical section that nobody else wants. Each entry is timed.
// ORDER: 51
// BENCH: %clang -O2 %omp -I%root -DPLAIN -c %s -o plain.o
// BENCH: %clang -O2 %omp %plugin -I%root %s plain.o -o bench
// BENCH: ./bench
// BENCH: %expect . 'site("omp critical").acquisitions == 2002000'
// LINT-FLAGS: -fopenmp

#include "utils/benchmarks/support/bench.h"

bench_loop plain_loop, probed_loop;

#ifdef PLAIN
#define LOOP plain_loop
#else
#define LOOP probed_loop

int main(void) {
  bench_row("uncontended OpenMP critical section", bench_added(plain_loop, probed_loop, 2000),
            "x floor", 0);
  return 0;
}
#endif

void LOOP(long entries) {
  for (long i = 0; i < entries; i++) {
#pragma omp critical
    BENCH_KEEP(i);
  }
}
