// An OpenMP barrier shows who came last, and a floor for its imbalance.
// RUN: %clang -O2 -g %omp %plugin -D_GNU_SOURCE %s -o app
// RUN: OMP_WAIT_POLICY=passive PROFPASS_REPORT=2 ./app 2>&1 | FileCheck %s
// LINT-FLAGS: -fopenmp -D_GNU_SOURCE

#include "Inputs/threads.h"

#include <omp.h>

enum { THREADS = 3, ROUNDS = 4 };

static atomic_int early;

int main(void) {
#pragma omp parallel num_threads(THREADS)
  for (int round = 1; round <= ROUNDS; round++) {
    if (omp_get_thread_num() == 1) {
      pthread_setname_np(pthread_self(), "straggler");
      await(&early, round * (THREADS - 1));
      nap_ms(250);
    } else {
      early++;
    }
    // CHECK: imbalance came last
    // CHECK-NEXT: openmp-barrier.c:[[#@LINE+1]] 4 {{.*}} >={{.*}}s {{.*}}straggler{{.*}}, on average
#pragma omp barrier
  }
  return 0;
}
