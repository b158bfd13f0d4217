// What a probe adds when calls come in random order from 8,192 calling contexts.
// ORDER: 20
// BENCH: %clang -O2 %plugin -I%root %s -o bench
// BENCH: PROFPASS_MODE=exact ./bench '8,192 contexts in random order, `exact`' 1.5
// BENCH: PROFPASS_MODE=auto ./bench '8,192 contexts in random order, `auto`'
// BENCH: %expect . 'len(sites) == 64 + 128'
// BENCH: %clang -O2 %plugin -I%root -DINNER_ALONE %s -o inner
// BENCH: PROFPASS_MODE=exact ./inner 'the inner of its two probes alone, `exact`'

#include "utils/benchmarks/support/bench.h"

// Each of 64 outer functions calls any of 128 inner ones, so an iteration passes two probes. With
// INNER_ALONE the plain loop has the outer probes too.
enum { OUTER = 64, INNER = 128 };
#ifdef INNER_ALONE
#define OUTER_OF_PLAIN BENCH_PROBED
#define PROBES 1
#else
#define OUTER_OF_PLAIN BENCH_PLAIN
#define PROBES 2
#endif

typedef void step(uint64_t choice);

// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
                         EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
// clang-format on
#define EACH_OUTER(X, prefix) SIXTY_FOUR(X, prefix##_outer)
#define EACH_INNER(X, prefix) SIXTY_FOUR(X, prefix##_inner0) SIXTY_FOUR(X, prefix##_inner1)
#define LISTED(name) name,

#define INNER_FUNCTION(attributes, name)                                                           \
  attributes static void name(uint64_t choice) {                                                   \
    BENCH_KEEP(choice);                                                                            \
  }
#define PLAIN_INNER(name) INNER_FUNCTION(BENCH_PLAIN, name)
#define PROBED_INNER(name) INNER_FUNCTION(BENCH_PROBED, name)
EACH_INNER(PLAIN_INNER, plain)
EACH_INNER(PROBED_INNER, probed)
static step *const plain_inner[INNER] = {EACH_INNER(LISTED, plain)};
static step *const probed_inner[INNER] = {EACH_INNER(LISTED, probed)};

// The last statement keeps the plain function from ending in a jump, as the probed one cannot.
#define OUTER_FUNCTION(attributes, name, inner)                                                    \
  attributes static void name(uint64_t choice) {                                                   \
    inner[choice % INNER](choice);                                                                 \
    BENCH_KEEP(choice);                                                                            \
  }
#define PLAIN_OUTER(name) OUTER_FUNCTION(OUTER_OF_PLAIN, name, plain_inner)
#define PROBED_OUTER(name) OUTER_FUNCTION(BENCH_PROBED, name, probed_inner)
EACH_OUTER(PLAIN_OUTER, plain)
EACH_OUTER(PROBED_OUTER, probed)
static step *const plain_outer[OUTER] = {EACH_OUTER(LISTED, plain)};
static step *const probed_outer[OUTER] = {EACH_OUTER(LISTED, probed)};

// The sequence runs on from batch to batch, so that no branch predictor can learn it.
BENCH_PLAIN static void call_at_random(step *const *outer, long iterations) {
  static uint64_t state = 1;
  for (long i = 0; i < iterations; i++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    outer[(state >> 56) % OUTER](state >> 40);
  }
}

static void plain_loop(long iterations) {
  call_at_random(plain_outer, iterations);
}

static void probed_loop(long iterations) {
  call_at_random(probed_outer, iterations);
}

int main(int argc, char **argv) {
  struct bench_result added = bench_added(plain_loop, probed_loop, OUTER * INNER);
  added.best /= PROBES;
  added.median /= PROBES;
  bench_row_from_arguments(argc, argv, added, "x floor");
  return 0;
}
