// What profiling adds to an OpenMP critical section or lock that nobody else wants.
// ORDER: 51
// BENCH: %clang -O2 %omp -I%root -DPLAIN -c %s -o plain.o
// BENCH: %clang -O2 %omp %plugin -I%root %s plain.o -o bench
// BENCH: ./bench
// BENCH: %expect . 'site("omp critical").acquisitions == 5001 * 2000'
// LINT-FLAGS: -fopenmp

#include "utils/benchmarks/support/bench.h"

#include <omp.h>

bench_loop plain_loop, probed_loop, plain_pairs, probed_pairs;
extern omp_lock_t lock;

#ifdef PLAIN
#define LOOP plain_loop
#define PAIRS plain_pairs
#else
#define LOOP probed_loop
#define PAIRS probed_pairs

omp_lock_t lock;

int main(void) {
  bench_row("uncontended OpenMP critical section", bench_added(plain_loop, probed_loop, 2000),
            "x floor", "0");
  omp_init_lock(&lock);
  bench_row("uncontended OpenMP lock, set and unset", bench_added(plain_pairs, probed_pairs, 20000),
            "x floor", "0.25");
  return 0;
}
#endif

void LOOP(long entries) {
  for (long i = 0; i < entries; i++) {
#pragma omp critical
    BENCH_KEEP(i);
  }
}

void PAIRS(long pairs) {
  for (long i = 0; i < pairs; i++) {
    omp_set_lock(&lock);
    omp_unset_lock(&lock);
  }
}
