/* What the family knows of the inside of glibc's read-write lock: how readers come and go while no
 * writer has it or wants it. */
#ifndef PP_LOCKS_RWLOCK_H
#define PP_LOCKS_RWLOCK_H

#include <pthread.h>
#include <stdbool.h>

/* One word counts the readers. Its low bits are set while a writer is about, or was the last to
 * hold it. Its top bit means too many readers, and the next is kept clear of here. */
enum { PP_ONE_READER = 8 };
#define PP_NOT_ONLY_READERS 0xc0000007U

/* Each returns false, having changed nothing, in any other case and if it loses a race. They are
 * only for an operation that `is_copied`. */
static inline bool pp_rwlock_add_reader(pthread_rwlock_t *lock) {
  unsigned word = __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
  return !(word & PP_NOT_ONLY_READERS) &&
         __atomic_compare_exchange_n(&lock->__data.__readers, &word, word + PP_ONE_READER, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline bool pp_rwlock_remove_reader(pthread_rwlock_t *lock) {
  unsigned word = __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
  return word && !(word & PP_NOT_ONLY_READERS) &&
         __atomic_compare_exchange_n(&lock->__data.__readers, &word, word - PP_ONE_READER, false,
                                     __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

#endif
