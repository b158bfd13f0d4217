// Runs work whose true time it measures itself, in the scenario that its argument names.
//
// Each function has a twin with no probe. Batches of the two take turns, so the twin's time is the
// truth about the probed one under the same conditions. It prints both in nanoseconds.

#include "utils/benchmarks/support/bench.h"

#include <string.h>

enum { BATCHES = 500, CALLS = 4000, CHILDREN = 8, SHORT = 100, LONG = 1000, SLOW = 100000 };

static uint64_t chain = 1;
static long (*length_of)(long call);
static long batch;
static volatile double quotient;

// One chain of multiplications runs through all calls, so the processor cannot overlap them. A
// negative length stands for divisions that it can.
static inline void work(long length) {
  if (length < 0) {
    double x = (double)length;
    quotient = 1 / x / (x + 1) / (x + 2) / (x + 3) / (x - 1) / (x - 2);
    return;
  }
  uint64_t value = chain;
  for (long i = 0; i < length; i++) {
    value *= value;
    BENCH_KEEP(value);
  }
  chain = value;
}

static long steady(long call) {
  return SHORT;
}

static long brief(long call) {
  return SHORT / 3;
}

// A fixed stride of samples would hit all of the long calls, or none.
static long periodic(long call) {
  return call % 16 ? SHORT : LONG;
}

static long late(long call) {
  return batch == BATCHES - 1 && call >= CALLS / 2 ? SLOW : SHORT;
}

static long rare(long call) {
  return batch % 10 == 5 && call == CALLS / 2 ? 50 * SLOW : SHORT / 10;
}

static long overlapping(long call) {
  return -call - 4;
}

static long tiny(long call) {
  return 0;
}

#define TWINS(attributes, name)                                                                    \
  attributes static void name(long length) {                                                       \
    work(length);                                                                                  \
  }                                                                                                \
  attributes static void name##_parent(long children) {                                            \
    work(LONG);                                                                                    \
    for (long i = 0; i < children; i++)                                                            \
      name(SHORT);                                                                                 \
  }                                                                                                \
  BENCH_PLAIN static void name##_loop(long calls) {                                                \
    for (long call = 0; call < calls; call++)                                                      \
      name(length_of(call));                                                                       \
  }

TWINS(BENCH_PLAIN, plain)
TWINS(BENCH_PROBED, probed)

// The truth about a parent's self time is a parent without children.
static void childless_loop(long calls) {
  for (long call = 0; call < calls; call++)
    plain_parent(0);
}

static void parent_loop(long calls) {
  for (long call = 0; call < calls; call++)
    probed_parent(CHILDREN);
}

static const struct scenario {
  const char *name;
  bench_loop *plain, *probed;
  long (*length_of)(long call);
  long calls;
} scenarios[] = {
    {"steady", plain_loop, probed_loop, steady, CALLS},
    {"brief", plain_loop, probed_loop, brief, CALLS},
    {"periodic", plain_loop, probed_loop, periodic, CALLS},
    {"late", plain_loop, probed_loop, late, CALLS},
    {"rare", plain_loop, probed_loop, rare, CALLS},
    {"overlapping", plain_loop, probed_loop, overlapping, CALLS * 40},
    {"tiny", plain_loop, probed_loop, tiny, CALLS * 10},
    {"parent", childless_loop, parent_loop, NULL, CALLS / CHILDREN},
};

// CPU time, so that a spell without a core does not pass for work.
static double cpu_ns(bench_loop *loop, long calls) {
  struct timespec start, end;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  loop(calls);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
  return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

static void run(const struct scenario *scenario) {
  double plain_ns = 0;
  double probed_ns = 0;
  length_of = scenario->length_of;
  for (batch = 0; batch < BATCHES; batch++) {
    plain_ns += cpu_ns(scenario->plain, scenario->calls);
    probed_ns += cpu_ns(scenario->probed, scenario->calls);
  }
  printf("%.0f %.0f\n", plain_ns, probed_ns);
}

int main(int argc, char **argv) {
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
    if (strcmp(argv[1], scenarios[i].name) == 0) {
      run(&scenarios[i]);
      return 0;
    }
  }
  fputs("usage: known_work steady|brief|periodic|late|rare|overlapping|tiny|parent\n", stderr);
  return 2;
}
