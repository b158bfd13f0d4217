/* Times loops in interleaved batches against the floor, and prints rows for utils/bench. */
#ifndef PP_BENCH_H
#define PP_BENCH_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A peer that logs each call is given fewer. */
#ifndef BENCH_BATCHES
#define BENCH_BATCHES 1001
#endif

/* Two functions with one body, one of each kind, differ by the probe alone, under every peer too.
 * The alignment keeps their places in the cache from telling them apart. */
#define BENCH_PLAIN                                                                                \
  __attribute__((noinline, aligned(64), no_instrument_function, xray_never_instrument))
#define BENCH_PROBED                                                                               \
  __attribute__((noinline, aligned(64), annotate("profile"), xray_always_instrument))

/* Makes the compiler compute a value, and then forget what it is. */
#define BENCH_KEEP(value) __asm__ volatile("" : "+r"(value))

typedef void bench_loop(long iterations);

struct bench_result {
  double best;
  double median;
};

/* Nanoseconds for one iteration. */
struct bench_times {
  struct bench_result floor, plain, probed;
};

static inline double bench_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline uint64_t bench_counter(void) {
#if defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return __builtin_ia32_rdtsc();
#endif
}

/* The floor: two bare counter reads, which anything that times a call must pay. */
static inline void bench_floor(long iterations) {
  for (long i = 0; i < iterations; i++) {
    uint64_t start = bench_counter();
    uint64_t elapsed = bench_counter() - start;
    BENCH_KEEP(elapsed);
  }
}

static inline double bench_batch(bench_loop *loop, long iterations) {
  BENCH_KEEP(loop);
  double start = bench_now_ns();
  loop(iterations);
  return (bench_now_ns() - start) / (double)iterations;
}

static inline int bench_compare(const void *left, const void *right) {
  double a = *(const double *)left;
  double b = *(const double *)right;
  return (a > b) - (a < b);
}

/* Sorts the samples. */
static inline struct bench_result bench_summarise(double *samples, size_t count) {
  qsort(samples, count, sizeof *samples, bench_compare);
  struct bench_result result = {samples[0], samples[count / 2]};
  return result;
}

static inline struct bench_times bench_measure(bench_loop *plain, bench_loop *probed,
                                               long iterations) {
  double floor_ns[BENCH_BATCHES], plain_ns[BENCH_BATCHES], probed_ns[BENCH_BATCHES];
  for (int batch = 0; batch < BENCH_BATCHES; batch++) {
    floor_ns[batch] = bench_batch(bench_floor, 10000);
    plain_ns[batch] = bench_batch(plain, iterations);
    probed_ns[batch] = bench_batch(probed, iterations);
  }
  struct bench_times times = {bench_summarise(floor_ns, BENCH_BATCHES),
                              bench_summarise(plain_ns, BENCH_BATCHES),
                              bench_summarise(probed_ns, BENCH_BATCHES)};
  return times;
}

/* What one iteration of `probed` costs beyond one of `plain`, in floors. */
static inline struct bench_result bench_added(bench_loop *plain, bench_loop *probed,
                                              long iterations) {
  struct bench_times times = bench_measure(plain, probed, iterations);
  struct bench_result added = {(times.probed.best - times.plain.best) / times.floor.best,
                               (times.probed.median - times.plain.median) / times.floor.median};
  return added;
}

/* A target of 0 means none. */
static inline void bench_row(const char *work, struct bench_result result, const char *unit,
                             double target) {
  printf("row\t%s\t%g\t%g\t%s\t%g\n", work, result.best, result.median, unit, target);
}

/* The row of a program that is run as `./bench WORK [TARGET]`. */
static inline void bench_row_from_arguments(int argc, char **argv, struct bench_result result,
                                            const char *unit) {
  bench_row(argc > 1 ? argv[1] : argv[0], result, unit, argc > 2 ? strtod(argv[2], NULL) : 0);
}

#endif
