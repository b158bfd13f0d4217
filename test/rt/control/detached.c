// main returns while one detached thread waits and another loops: a clean exit, with the open
// calls.
// REPEAT: opt
// RUN: %clang %flags %s -o app
// RUN: ./app 2>&1 | FileCheck %s
// RUN: %expect . complete 'open_calls("waiter")' 'open_calls("looper")' 'site("tick").calls >= 100000'
// RUN: ls $PROFPASS_LIVE_DIR | count 0
// CHECK: waiter
#include "../Inputs/support.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_long ticks, waiting;

static PROFILED void *waiter(void *unused) {
  waiting = 1;
  pause();
  return unused;
}

static PROFILED void tick(void) {
  ticks++;
}

static PROFILED void *looper(void *unused) {
  while (ticks >= 0)
    tick();
  return unused;
}

int main(void) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, waiter, NULL) == 0 && pthread_detach(thread) == 0);
  MUST(pthread_create(&thread, NULL, looper, NULL) == 0 && pthread_detach(thread) == 0);
  while (!waiting || ticks < 100000)
    usleep(100);
  return 0;
}
