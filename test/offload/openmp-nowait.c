// Regions that run side by side share the wait that they held up, and never exceed it.
// RUN: %clang22 -O2 -g %offload22 %plugin %s -o app
// RUN: OMP_WAIT_POLICY=passive PROFPASS_OUT=run.json ./app > out.txt
// RUN: %expect run.json 'offload.kernels == 4' 'offload_waits.sum("offloads") == 4' \
// RUN:   'all(sites[w.site].name == "omp taskwait" for w in offload_waits)' \
// RUN:   '0.99 * 50e6 <= offload.blocked_ns <= 1.01 * printed("out.txt").wait_ns'
// LINT-SKIP: it needs LLVM 22's omp.h

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void submit(int gate, int opener) {
  for (int i = 0; i < 4; i++) {
#pragma omp target nowait
    {
      char byte;
      if (read(gate, &byte, 1) == 1)
        usleep(50000);
    }
  }
  // The other thread is asleep, so this task runs only once the wait has begun.
#pragma omp task
  if (write(opener, "five.", 5) != 5)
    abort();
  double start = omp_get_wtime();
#pragma omp taskwait
  printf("wait_ns=%.0f\n", 1e9 * (omp_get_wtime() - start));
}

int main(void) {
  int ends[2];
  char byte;
  if (pipe(ends))
    return 1;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0)
    submit(ends[0], ends[1]);
  else if (read(ends[0], &byte, 1) != 1)
    abort();
  return 0;
}
