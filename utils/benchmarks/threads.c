// What a probe costs while a second thread runs through the same site, against its cost alone.
// ORDER: 60
// BENCH: %clang -O2 %plugin -I%root -pthread %s -o bench
// BENCH: PROFPASS_MODE=exact ./bench 'cost of a call on 2 threads against 1, `exact`' 1.05
// BENCH: PROFPASS_MODE=auto ./bench 'cost of a call on 2 threads against 1, `auto`' 1.05

#include "utils/benchmarks/support/tiny.h"

#include <pthread.h>
#include <stdatomic.h>

// The rival keeps its core busy in both cases, so that a shared core or a lower clock rate slows
// both alike, and only what the probes share is left in the ratio.
static _Alignas(128) bench_loop *_Atomic rival_loop = plain_loop;

static void *rival(void *unused) {
  for (bench_loop *loop; (loop = rival_loop);)
    loop(100);
  return unused;
}

static double batch_beside(bench_loop *loop) {
  rival_loop = loop;
  return bench_batch(probed_loop, TINY_ITERATIONS);
}

int main(int argc, char **argv) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, rival, NULL))
    return 1;
  double alone[BENCH_BATCHES], together[BENCH_BATCHES];
  for (int batch = 0; batch < BENCH_BATCHES; batch++) {
    alone[batch] = batch_beside(plain_loop);
    together[batch] = batch_beside(probed_loop);
  }
  rival_loop = NULL;
  pthread_join(thread, NULL);

  struct bench_result one = bench_summarise(alone, BENCH_BATCHES);
  struct bench_result two = bench_summarise(together, BENCH_BATCHES);
  struct bench_result ratio = {two.best / one.best, two.median / one.median};
  bench_row_from_arguments(argc, argv, ratio, "x");
  return 0;
}
