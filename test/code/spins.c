// Spins that show their nature only when optimised: a sweep that is repeated, and a bounded spin
// that shares its head with the loop around it.
// REQUIRES: x86_64
// REPEAT: clang
// RUN: %clang -O2 -g %plugin -c %s -o spins.o
// RUN: %python %S/Inputs/activities.py spins.o %s
// clang-format off
#include <pthread.h>
#include <stdatomic.h>

int workers;
atomic_long pending[16];
void spins_work(void);

void await_all(void) {
  for (long sum = 1; sum;) { sum = 0; for (int i = 1; i < workers; i++) sum += pending[i]; }; // spin
}

void serve(pthread_mutex_t *pause) {
  for (;;) {
    for (int i = 0; i < 1000000 && !pending[1]; i++) continue; // spin
    if (pending[1]) {
      spins_work();
    } else {
      pthread_mutex_lock(pause);
      pthread_mutex_unlock(pause);
    }
  }
}
