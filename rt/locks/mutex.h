/* What the family knows of the inside of glibc's mutex. */
#ifndef PP_LOCKS_MUTEX_H
#define PP_LOCKS_MUTEX_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define PP_ONLY_THREAD __libc_single_threaded
#else
#define PP_ONLY_THREAD false
#endif

/* glibc's mutex is part of its ABI: static initialisers and process-shared memory depend on it. */
static inline int pp_mutex_word(const void *mutex) {
  return __atomic_load_n(&((const pthread_mutex_t *)mutex)->__data.__lock, __ATOMIC_RELAXED);
}

static inline int pp_mutex_owner(const void *mutex) {
  return __atomic_load_n(&((const pthread_mutex_t *)mutex)->__data.__owner, __ATOMIC_RELAXED);
}

static inline int pp_mutex_kind(const void *mutex) {
  return __atomic_load_n(&((const pthread_mutex_t *)mutex)->__data.__kind, __ATOMIC_RELAXED);
}

enum { PP_MUTEX_TYPE = 3, PP_MUTEX_PROCESS_SHARED = 128, PP_MUTEX_NOT_ELIDED = 512 };

/* False for a robust, priority or elided mutex, where a failed try can leave a trace. */
static inline bool pp_mutex_is_ordinary(const void *mutex) {
  return !(pp_mutex_kind(mutex) & ~(PP_MUTEX_TYPE | PP_MUTEX_PROCESS_SHARED | PP_MUTEX_NOT_ELIDED));
}

/* An ordinary mutex's word is 1 while it is held, and 2 once a thread may be asleep on it. */
static inline bool pp_mutex_has_sleepers(const void *mutex) {
  return (unsigned)pp_mutex_word(mutex) > 1;
}

/* The default kind, with or without a call of pthread_mutexattr_settype. */
static inline bool pp_mutex_is_plain(const void *mutex) {
  return !(pp_mutex_kind(mutex) & ~PP_MUTEX_NOT_ELIDED);
}

/* Like glibc, this needs no atomic instruction while the process has one thread. */
static inline bool pp_mutex_change_word(pthread_mutex_t *mutex, int from, int to) {
  if (__builtin_expect(!PP_ONLY_THREAD, true))
    return __atomic_compare_exchange_n(&mutex->__data.__lock, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
  if (pp_mutex_word(mutex) != from)
    return false;
  __atomic_store_n(&mutex->__data.__lock, to, __ATOMIC_RELEASE);
  return true;
}

/* The next two are what glibc does with a plain mutex that nobody else wants. Its own try alone
 * would use up the cost that a probe may add. Each returns false, having changed nothing, in any
 * other case. They are only for an operation that `is_copied`. */
static inline bool pp_mutex_take(pthread_mutex_t *mutex, uint32_t tid) {
  if (!pp_mutex_change_word(mutex, 0, 1))
    return false;
  mutex->__data.__owner = (int)tid;
  mutex->__data.__nusers++;
  return true;
}

static inline bool pp_mutex_release(pthread_mutex_t *mutex) {
  int owner = mutex->__data.__owner;
  mutex->__data.__owner = 0;
  mutex->__data.__nusers--;
  if (__builtin_expect(pp_mutex_change_word(mutex, 1, 0), true))
    return true;
  mutex->__data.__owner = owner;
  mutex->__data.__nusers++;
  return false;
}

#endif
