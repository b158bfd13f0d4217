/* What the family knows of the inside of glibc's spinlock. */
#ifndef PP_LOCKS_SPINLOCK_H
#define PP_LOCKS_SPINLOCK_H

#include <pthread.h>
#include <stdbool.h>

#if defined(__x86_64__)
enum { PP_SPINLOCK_FREE = 1, PP_SPINLOCK_HELD = 0 };
#else
enum { PP_SPINLOCK_FREE = 0, PP_SPINLOCK_HELD = 1 };
#endif

/* What glibc's try does. Only for an operation that `is_copied`. */
static inline bool pp_spinlock_take(void *lock) {
  int expected = PP_SPINLOCK_FREE;
  return __atomic_compare_exchange_n((pthread_spinlock_t *)lock, &expected, PP_SPINLOCK_HELD, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

#endif
