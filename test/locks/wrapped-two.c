// Two locks that are taken through one wrapper each have their own part of the loss: the first
// idles the cores for 300 ms, and the second for 200.
// RUN: %clang -O2 -g -fno-optimize-sibling-calls %plugin -pthread %s -o app
// RUN: ./app > out
// RUN: %expect . 'findings[0].line == printed("out").first and "first_lock" in findings[0].text' \
// RUN:   'near(findings[0].at_stake_ns, wall_ns * 3 / 5 / 2, 0.4)' \
// RUN:   'efficiency.lost(cause="lock", line=printed("out").second)'

#include "Inputs/threads.h"

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;

static __attribute__((noinline)) void take(pthread_mutex_t *mutex) {
  if (pthread_mutex_lock(mutex))
    abort();
}

#define TAKE(name) (dprintf(1, #name "=%d\n", __LINE__), take(&name##_lock))

static void *wait_for(void *mutex) {
  take(mutex);
  pthread_mutex_unlock(mutex);
  return NULL;
}

static void keep_waiting(pthread_mutex_t *mutex, long ms) {
  pthread_t thread = start(wait_for, mutex);
  await_sleeper(mutex);
  compute_for_ms(ms);
  pthread_mutex_unlock(mutex);
  pthread_join(thread, NULL);
}

int main(void) {
  TAKE(first);
  keep_waiting(&first_lock, 300);
  TAKE(second);
  keep_waiting(&second_lock, 200);
  return 0;
}
