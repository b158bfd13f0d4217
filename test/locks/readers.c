// Read locks that the probe takes itself still keep writers out, and are kept out by them, under
// each of glibc's policies. Spinlocks and OpenMP locks still exclude too.
// RUN: %clang -O2 %omp %plugin -D_GNU_SOURCE -pthread %s -o app
// RUN: ./app
// RUN: %expect . 'site("pthread_rwlock_rdlock").acquisitions == 2 * 3 * 99000' \
// RUN:   'site("pthread_rwlock_wrlock").acquisitions == 2 * 3 * 1000' \
// RUN:   'site("omp_set_lock").acquisitions == 2 * 3 * 10000' '"held_locks" not in report'
// LINT-FLAGS: -fopenmp -D_GNU_SOURCE

#include "Inputs/threads.h"

#include <omp.h>

enum { THREADS = 3, TURNS = 100000, WRITE_EVERY = 100, COUNT_EVERY = 10 };

static pthread_rwlock_t lock;
static omp_lock_t counting;
static pthread_spinlock_t spinlock;
static volatile long first, second, count, spun;

static void *take_turns(void *unused) {
  for (int turn = 0; turn < TURNS; turn++) {
    if (turn % WRITE_EVERY == 0) {
      pthread_rwlock_wrlock(&lock);
      first++;
      second++;
    } else if (pthread_rwlock_rdlock(&lock) || first != second) {
      abort();
    }
    if (pthread_rwlock_unlock(&lock))
      abort();
    if (turn % COUNT_EVERY == 0) {
      omp_set_lock(&counting);
      count++;
      omp_unset_lock(&counting);
      pthread_spin_lock(&spinlock);
      spun++;
      pthread_spin_unlock(&spinlock);
    }
  }
  return unused;
}

int main(void) {
  const int kinds[] = {PTHREAD_RWLOCK_PREFER_READER_NP,
                       PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP};
  /* The default lock is a queue, in which each turn waits for a thread to be scheduled. */
  omp_init_lock_with_hint(&counting, omp_sync_hint_uncontended);
  pthread_spin_init(&spinlock, 0);
  for (int kind = 0; kind < 2; kind++) {
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, kinds[kind]);
    pthread_rwlock_init(&lock, &attributes);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
      threads[i] = start(take_turns, NULL);
    for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], NULL);
    if (pthread_rwlock_trywrlock(&lock) || pthread_rwlock_unlock(&lock))
      return 1;
  }
  return spun != count || first != 2L * THREADS * TURNS / WRITE_EVERY ||
         count != 2L * THREADS * TURNS / COUNT_EVERY;
}
