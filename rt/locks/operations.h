/* What each catalogued lock call does, and which of them can be tried first. */
#ifndef PP_LOCKS_OPERATIONS_H
#define PP_LOCKS_OPERATIONS_H

#include "rt/family.h"

#include <pthread.h>

/* No lock call takes more than four arguments, and each fits a register. */
typedef long pp_lock_call(void *, void *, void *, void *);
typedef int pp_unary_call(void *);

enum pp_lock_role {
  PP_LOCKS,       /* waits as long as it takes */
  PP_LOCKS_UNTIL, /* waits until a deadline */
  PP_TRIES,       /* never waits */
  PP_UNLOCKS
};

/* How a call says that it has the lock. */
enum pp_lock_result { PP_ERROR_NUMBER, PP_C11_STATUS, PP_BOOLEAN, PP_NONZERO, PP_NO_RESULT };

enum pp_lock_trait {
  PP_MUTEX = 1,     /* the lock is a pthread_mutex_t */
  PP_READER = 2,    /* other shared holders do not keep it waiting */
  PP_REENTRANT = 4, /* the exclusive holder does not wait for itself */
  PP_CRITICAL = 8   /* the lock is the third argument */
};

struct pp_lock_operation {
  const char *op;
  uint8_t role, result, traits;
  const char *try_symbol; /* does the same without waiting; null if nothing does */

  /* Set once, if `try_call` may stand in for a call of `genuine`. */
  const void *genuine;
  pp_unary_call *try_call;
  bool is_copied; /* pp_mutex_take has been seen to do exactly what this glibc does */
  bool looked_up;
};

/* Null for an op that is no lock call. May use the loader, so it is for constructors. */
const struct pp_lock_operation *pp_lock_operation_of(const struct profpass_site *site);

bool pp_lock_was_taken(enum pp_lock_result convention, long result);
bool pp_lock_timed_out(enum pp_lock_result convention, long result);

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

/* What glibc does to take a plain mutex that is free; its own try alone would use up the cost that
 * a probe may add. Use it only where an operation `is_copied`. */
static inline bool pp_mutex_take(void *lock, uint32_t tid) {
  pthread_mutex_t *mutex = lock;
  int free = 0;
  if (!__atomic_compare_exchange_n(&mutex->__data.__lock, &free, 1, false, __ATOMIC_ACQUIRE,
                                   __ATOMIC_RELAXED))
    return false;
  mutex->__data.__owner = (int)tid;
  mutex->__data.__nusers++;
  return true;
}

#endif
