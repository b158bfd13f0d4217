// 100,000 short threads, and 1,000 at once: exact counts, and memory that follows the live threads.
// RUN: %clang %flags %s -o app
// RUN: size() { stat -c %%s $PROFPASS_LIVE_DIR/*; }
// RUN: not --crash ./app 25000 4
// RUN: %expect $PROFPASS_LIVE_DIR 'site("work").calls == 200000' 'threads == 100001'
// RUN: test $(size) -lt $((4 << 20)) && profpass clean
// RUN: not --crash ./app 1 1000
// RUN: %expect $PROFPASS_LIVE_DIR 'site("work").calls == 2000' 'len(thread_list) == threads == 1001'
// RUN: test $(size) -lt $((1000 * 64 << 10))
#include "../Inputs/support.h"
#include <pthread.h>
#include <signal.h>

static pthread_barrier_t together;
static int at_once;

static PROFILED void work(void) {
  spend(1);
}

static void *run(void *unused) {
  work();
  if (at_once > 4)
    pthread_barrier_wait(&together);
  work();
  return unused;
}

PROFILED int main(int argc, char **argv) {
  static pthread_t threads[1000];
  MUST(argc == 3);
  at_once = atoi(argv[2]);
  pthread_barrier_init(&together, NULL, at_once);
  for (int round = atoi(argv[1]); round; round--) {
    for (int i = 0; i < at_once; i++)
      MUST(pthread_create(&threads[i], NULL, run, NULL) == 0);
    for (int i = 0; i < at_once; i++)
      MUST(pthread_join(threads[i], NULL) == 0);
  }
  return raise(SIGKILL);
}
