// A lock's wrapper that is never slow is still shown by its callers. The name of a lock that nobody
// waited for is not worth the symbolizer's time in a short run, unless the report is in detail.
//
// REPEAT: opt
// RUN: %clang %opt -g %plugin %s -o app
// RUN: ./app nap 2>&1 | FileCheck %s
// RUN: PROFPASS_OUT=short.json ./app
// RUN: %expect short.json 'locks[0].name != "mutex" or wall_ns > 5e8 or "stacks" in report'
// RUN: PROFPASS_REPORT=2 PROFPASS_OUT=detailed.json ./app
// RUN: %expect detailed.json 'locks[0].name == "mutex"'
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void take(void) {
  if (pthread_mutex_lock(&mutex))
    abort();
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 3; i++) {
    // CHECK: from free_lock.c:[[#@LINE+1]] {{ *}}mutex
    take();
    if (argc > 1)
      usleep(2000);
    pthread_mutex_unlock(&mutex);
  }
  return 0;
}
