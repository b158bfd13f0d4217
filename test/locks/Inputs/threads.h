// What the tests of locks share: naps, and threads that stop the test if they cannot
// start.
#ifndef TEST_THREADS_H
#define TEST_THREADS_H

#include "../../support/real_clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline void compute_for_ms(long ms) {
  long end = read_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
  while (read_ns(CLOCK_THREAD_CPUTIME_ID) < end)
    ;
}

static inline void nap_ms(long ms) {
  nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static inline void await(atomic_int *counter, int value) {
  while (*counter < value)
    usleep(200);
}

// glibc sets the word to 2 before a thread sleeps on the mutex.
static inline void await_sleeper(pthread_mutex_t *mutex) {
  while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 2)
    usleep(200);
}

static inline pthread_t start(void *(*function)(void *), void *argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, function, argument))
    abort();
  return thread;
}

static inline struct timespec in_ms(long ms) {
  long ns = read_ns(CLOCK_REALTIME) + ms * 1000000;
  return (struct timespec){ns / 1000000000, ns % 1000000000};
}

#endif
