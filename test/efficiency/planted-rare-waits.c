// Two threads seldom want the same one of 16 locks. A look that displaces a holder soon finds the
// other thread waiting, which must not make the loss much larger than the timed waits. It may be
// twice as large, where the waits make one thread end late.
// RUN: %clang -O2 -g -pthread %plugin %s -o app
// RUN: taskset -c $(%python -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")') ./app
// RUN: %expect . 'site("pthread_spin_lock").calls == 2 * 300000' \
// RUN:   'efficiency.lost(cause="lock").sum("ns") < 2.5 * site("pthread_spin_lock").wait_ns + 5e6'
#include <pthread.h>

enum { LOCKS = 16, TURNS = 300000, STEPS = 2000 };

static struct { _Alignas(128) pthread_spinlock_t lock; } slots[LOCKS];

static void *visit_slots(void *seed) {
  unsigned long value = (unsigned long)seed;
  for (int turn = 0; turn < TURNS; turn++) {
    pthread_spinlock_t *lock = &slots[(value >> 32) % LOCKS].lock;
    pthread_spin_lock(lock);
    for (int step = 0; step < STEPS; step++) {
      value = value * 5 + 1;
      __asm__ volatile("" : "+r"(value));
    }
    pthread_spin_unlock(lock);
  }
  return NULL;
}

int main(void) {
  for (int i = 0; i < LOCKS; i++)
    pthread_spin_init(&slots[i].lock, PTHREAD_PROCESS_PRIVATE);
  pthread_t other;
  pthread_create(&other, NULL, visit_slots, &other);
  visit_slots(NULL);
  return pthread_join(other, NULL);
}
