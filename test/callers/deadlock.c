// A deadlock behind a wrapper is reported with the lines that called it.
//
// TIME-LIMIT: 60
// RUN: %clang -O2 -g %plugin %s -o app
// RUN: ./app & pid=$!; trap 'kill -9 $pid || true' EXIT
// RUN: until %expect "$PROFPASS_LIVE_DIR" 'findings(id="deadlock")' 2> /dev/null; do sleep 0.1; done
// RUN: kill -9 $pid; wait $pid || true
// RUN: profpass report "$PROFPASS_LIVE_DIR" | tr -s '\n ' ' ' | FileCheck %s
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

static void take(pthread_mutex_t *lock) {
  if (pthread_mutex_lock(lock))
    abort();
}

static void *backwards(void *unused) {
  // So often that the last acquisition reads no clock.
  for (int i = 0; i < 100000; i++) {
    take(&second);
    pthread_mutex_unlock(&second);
  }
  // CHECK-DAG: second, which thread {{[0-9]+}} took at deadlock.c:[[#@LINE+1]]
  take(&second);
  pthread_barrier_wait(&both);
  // CHECK-DAG: waits at deadlock.c:[[#@LINE+1]] for
  take(&first);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_barrier_init(&both, NULL, 2);
  pthread_create(&thread, NULL, backwards, NULL);
  // CHECK-DAG: first, which thread {{[0-9]+}} took at deadlock.c:[[#@LINE+1]]
  take(&first);
  pthread_barrier_wait(&both);
  // CHECK-DAG: waits at deadlock.c:[[#@LINE+1]] for
  take(&second);
  return 0;
}
