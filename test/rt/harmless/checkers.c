// Instrumented programs are clean under the address, memory and thread sanitizers and valgrind, and
// a real race is still found.
// REQUIRES: valgrind
// REPEAT: opt
// RUN: counts() { %expect . 'site("work").calls == 80 * 2000' 'site("locked").calls == 80'; rm *.json; }
// RUN: for sanitizer in address,undefined memory thread; do
// RUN:   %clang22 %flags -fsanitize=$sanitizer %s -o app
// RUN:   PROFPASS_REPORT=0 ./app 2>&1 | count 0
// RUN:   counts
// RUN: done
// RUN: not ./app race 2> err && grep 'data race' err && counts
// RUN: %clang %flags -gdwarf-4 %s -o app
// RUN: PROFPASS_REPORT=0 valgrind -q --error-exitcode=1 ./app
// RUN: counts
#include "../Inputs/support.h"
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int guarded, races;
static volatile int unguarded;

static PROFILED void work(int depth) {
  if (depth)
    work(depth - 1);
}

static PROFILED void locked(void) {
  pthread_mutex_lock(&mutex);
  guarded++;
  pthread_mutex_unlock(&mutex);
}

static void *run(void *unused) {
  PROFPASS_SCOPE("thread");
  PROFPASS_COUNT("threads", 1);
  for (int i = 0; i < 20; i++)
    work(99);
  locked();
  if (races)
    unguarded++;
  return unused;
}

int main(int argc, char **argv) {
  (void)argv;
  races = argc > 1;
  for (int round = 0; round < 20; round++) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
      MUST(pthread_create(&threads[i], NULL, run, NULL) == 0);
    for (int i = 0; i < 4; i++)
      MUST(pthread_join(threads[i], NULL) == 0);
  }
  return guarded != 80;
}
