// A preloaded counter of pthread calls that owes nothing to profpass.
//
// The file named by COUNTS_FILE gets NAME=CALLS lines when the program calls _exit.

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EACH_CALL(X)                                                                               \
  X(pthread_create)                                                                                \
  X(pthread_join)                                                                                  \
  X(pthread_mutex_lock)                                                                            \
  X(pthread_cond_wait)

// None of these has more than four arguments, and each is a pointer or an integer.
typedef int call(void *, void *, void *, void *);

#define COUNTER(name)                                                                              \
  static atomic_long name##_calls;                                                                 \
  int counted_##name(void *, void *, void *, void *) __asm__(#name);                               \
  int counted_##name(void *a, void *b, void *c, void *d) {                                         \
    name##_calls++;                                                                                \
    return ((call *)dlsym(RTLD_NEXT, #name))(a, b, c, d);                                          \
  }

EACH_CALL(COUNTER)

void _exit(int status) {
  FILE *file = fopen(getenv("COUNTS_FILE"), "w");
#define PRINT(name) fprintf(file, #name "=%ld\n", name##_calls);
  EACH_CALL(PRINT)
  fclose(file);
  for (;;)
    syscall(SYS_exit_group, status);
}
