// Taking a free lock is work, and has its row beside the unlock's. A wait for one has none.
// RUN: %clang -O2 -g -pthread %plugin %s -o app
// RUN: PROFPASS_OUT=run.json ./app
// RUN: profpass report run.json | FileCheck %s --implicit-check-not='pthread_mutex_lock in main'
// CHECK: where the time goes
// CHECK: pthread_mutex_lock in add_up
// RUN: %expect run.json \
// RUN:   'code(function="main", callee="pthread_mutex_lock", activity="lock").sum("blocked_ns") > 100e6'
#include "../support/real_clock.h"

#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t inner, outer;
static sem_t is_held;
static long sum;

static void *add_up(void *unused) {
  pthread_mutex_lock(&outer);
  sem_post(&is_held);
  while (read_ns(CLOCK_THREAD_CPUTIME_ID) < 400000000)
    for (long i = 0; i < 100000; i++) {
      pthread_mutex_lock(&inner);
      sum += i;
      pthread_mutex_unlock(&inner);
    }
  pthread_mutex_unlock(&outer);
  return unused;
}

int main(void) {
  pthread_t thread;
  sem_init(&is_held, 0, 0);
  pthread_create(&thread, NULL, add_up, NULL);
  sem_wait(&is_held);
  pthread_mutex_lock(&outer);
  pthread_mutex_unlock(&outer);
  return pthread_join(thread, NULL);
}
