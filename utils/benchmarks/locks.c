// What profiling adds to taking and releasing a lock that nobody else wants.
// ORDER: 50
// BENCH: %clang -O2 -I%root -DPLAIN -c %s -o plain.o
// BENCH: %clang -O2 %plugin -I%root -pthread %s plain.o -o bench
// BENCH: ./bench
// Every acquisition must have been counted: 5,001 batches x 20,000.
// BENCH: %expect . 'locks("mutex").sum("acquisitions") == 5001 * 20000'

#include "utils/benchmarks/support/bench.h"

#include <pthread.h>
#include <unistd.h>

enum { PAIRS = 20000, BUCKETS = 4096 };

extern pthread_mutex_t mutex, recursive, *buckets;
extern pthread_rwlock_t rwlock;
extern pthread_spinlock_t spinlock;

// The file is compiled twice, so that the same loops exist with probes and without.
#ifdef PLAIN
#define LOOP(name) plain_##name
#else
#define LOOP(name) probed_##name
#endif

#define PAIR(name, take, release, lock)                                                            \
  bench_loop plain_##name, probed_##name;                                                          \
  __attribute__((aligned(64))) void LOOP(name)(long pairs) {                                       \
    for (long i = 0; i < pairs; i++) {                                                             \
      take(lock);                                                                                  \
      release(lock);                                                                               \
    }                                                                                              \
  }

PAIR(mutex, pthread_mutex_lock, pthread_mutex_unlock, &mutex)
PAIR(buckets, pthread_mutex_lock, pthread_mutex_unlock, &buckets[i % BUCKETS])
PAIR(rwlock, pthread_rwlock_rdlock, pthread_rwlock_unlock, &rwlock)
PAIR(writer, pthread_rwlock_wrlock, pthread_rwlock_unlock, &rwlock)
PAIR(recursive, pthread_mutex_lock, pthread_mutex_unlock, &recursive)
PAIR(spinlock, pthread_spin_lock, pthread_spin_unlock, &spinlock)

#ifndef PLAIN
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, recursive, *buckets;
pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_spinlock_t spinlock;

static void *sleeper(void *unused) {
  pause();
  return unused;
}

int main(void) {
  // With one thread glibc uses no atomic instructions, which no parallel program gets to enjoy.
  pthread_t thread;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&recursive, &attributes);
  buckets = calloc(BUCKETS, sizeof(pthread_mutex_t));
  if (!buckets || pthread_spin_init(&spinlock, 0) || pthread_create(&thread, NULL, sleeper, NULL))
    return 1;
  bench_row("uncontended mutex, lock and unlock", bench_added(plain_mutex, probed_mutex, PAIRS),
            "x floor", "0.2");
  bench_row("the same, 4,096 mutexes in turn", bench_added(plain_buckets, probed_buckets, PAIRS),
            "x floor", "0");
  bench_row("the same, read lock", bench_added(plain_rwlock, probed_rwlock, PAIRS), "x floor",
            "0.2");
  bench_row("the same, write lock", bench_added(plain_writer, probed_writer, PAIRS), "x floor",
            "0");
  bench_row("the same, recursive mutex", bench_added(plain_recursive, probed_recursive, PAIRS),
            "x floor", "0");
  bench_row("the same, spinlock", bench_added(plain_spinlock, probed_spinlock, PAIRS), "x floor",
            "0.2");
  return 0;
}
#endif
