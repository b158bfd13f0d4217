/* What each catalogued lock call does, and which of them can be tried first. */
#pragma once

#include "profpass/abi.h"

#include <stdbool.h>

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
  PP_CRITICAL = 8,  /* the lock is the third argument */
  PP_OPENMP = 16    /* its try is the OpenMP runtime's */
};

static inline bool pp_try_succeeded(int result, unsigned traits) {
  return traits & PP_OPENMP ? result != 0 : result == 0;
}

struct pp_lock_operation {
  const char *op;
  uint8_t role, result, traits;
  const char *try_symbol; /* does the same without waiting; null if nothing does */

  /* Set once, if calls of `genuine` reach the library's own function, so that others may stand in.
   */
  const void *genuine;
  pp_unary_call *try_call;
  bool looked_up;
};

/* glibc's pthread_mutex_unlock. Null unless pp_mutex_take and pp_mutex_give have been seen to do
 * just what glibc does, and nothing stands in for it. */
extern const void *pp_plain_unlock __attribute__((visibility("hidden")));

/* May call the program's allocator, so it comes before any site is armed. */
void pp_lock_operations_start(void);
/* Null for an op that is no lock call. May use the loader, so it is for constructors. */
const struct pp_lock_operation *pp_lock_operation_of(const struct profpass_site *site);

bool pp_lock_was_taken(enum pp_lock_result convention, long result);
bool pp_lock_timed_out(enum pp_lock_result convention, long result);
