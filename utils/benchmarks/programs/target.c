/* Prints the nanoseconds that an OpenMP target region takes, in the best of many batches. */
#include "utils/benchmarks/support/bench.h"

static void regions(long count) {
  int value = 0;
  for (long i = 0; i < count; i++) {
#pragma omp target map(value)
    value++;
  }
  if (value != count)
    abort();
}

int main(void) {
  double samples[200];
  for (int i = 0; i < 200; i++)
    samples[i] = bench_batch(regions, 100);
  printf("%f\n", bench_summarise(samples, 200).best);
  return 0;
}
