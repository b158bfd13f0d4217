/* What is known of glibc's mutex. It is part of glibc's ABI: static initialisers and process-shared
 * memory depend on it. */
#pragma once

#include "rt/base/attributes.h"
#include "rt/os/glibc.h"

#include <pthread.h>
#include <stdbool.h>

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

/* Of the default type, and private to the process. Only such a mutex is ever written to, and only
 * while nobody waits for it: the call into glibc that this saves pays for most of the counting. */
static inline bool pp_mutex_is_plain(const void *mutex) {
  return !(pp_mutex_kind(mutex) & ~PP_MUTEX_NOT_ELIDED);
}

static inline bool pp_mutex_turn(pthread_mutex_t *mutex, int from, int to, int order) {
  if (PP_LIKELY(pp_may_have_threads()))
    return __atomic_compare_exchange_n(&mutex->__data.__lock, &from, to, false, order,
                                       __ATOMIC_RELAXED);
  if (mutex->__data.__lock != from)
    return false;
  PP_FENCE();
  mutex->__data.__lock = to;
  PP_FENCE();
  return true;
}

/* Takes a plain mutex, if it is free. */
static inline bool pp_mutex_take(pthread_mutex_t *mutex, int tid) {
  if (PP_UNLIKELY(!pp_mutex_turn(mutex, 0, 1, __ATOMIC_ACQUIRE)))
    return false;
  mutex->__data.__owner = tid;
  mutex->__data.__nusers++;
  return true;
}

/* Releases a plain mutex, unless a thread may have to be woken. Its owner is then left unset, as in
 * the first step of glibc's release. */
static inline bool pp_mutex_give(pthread_mutex_t *mutex) {
  mutex->__data.__owner = 0;
  mutex->__data.__nusers--;
  if (PP_LIKELY(pp_mutex_turn(mutex, 1, 0, __ATOMIC_RELEASE)))
    return true;
  mutex->__data.__nusers++;
  return false;
}
