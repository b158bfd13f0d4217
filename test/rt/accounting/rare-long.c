// The long calls and holds that fall between samples are found by the observer. Its looks are at
// random, so this asks only for most of their time; utils/bench measures how close it comes.
// RUN: %clang -O2 -g %plugin -pthread %s -o app && ./app > out
// RUN: %expect . 'site("put").calls == 8 * 1000000' \
// RUN:   '0.6 * printed("out").put_ns < site("put").total_ns <= site("produce").total_ns' \
// RUN:   'site("produce").estimated == site("put").estimated' \
// RUN:   'site(function="hold").acquisitions == 8 * 1000000' \
// RUN:   'site(function="hold").held_ns > 0.6 * printed("out").held_ns'
#include "../../support/real_clock.h"

#include <pthread.h>
#include <stdio.h>

enum { FLUSHES = 8, CALLS_A_FLUSH = 1000000, FLUSH_NS = 60000000 };

static long put_ns, held_ns;

static void flush_if_due(long call, long *total_ns) {
  if ((call + 1) % CALLS_A_FLUSH)
    return;
  long start = now_ns();
  while (now_ns() - start < FLUSH_NS)
    ;
  *total_ns += now_ns() - start;
}

static __attribute__((annotate("profile"), noinline)) void put(long call) {
  flush_if_due(call, &put_ns);
}

static __attribute__((annotate("profile"), noinline)) void produce(void) {
  for (long call = 0; call < (long)FLUSHES * CALLS_A_FLUSH; call++)
    put(call);
}

static void hold(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  for (long call = 0; call < (long)FLUSHES * CALLS_A_FLUSH; call++) {
    pthread_mutex_lock(&mutex);
    flush_if_due(call, &held_ns);
    pthread_mutex_unlock(&mutex);
  }
}

int main(void) {
  produce();
  hold();
  printf("put_ns=%ld held_ns=%ld\n", put_ns, held_ns);
  return 0;
}
