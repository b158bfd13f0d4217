/* A clock that moves only when the test says so. Include it in one file of a program. */
#ifndef TEST_TICKS_H
#define TEST_TICKS_H

#include <profpass.h>

#define PROFILE __attribute__((annotate("profile")))

static volatile uint64_t ticks = 1;
static uint64_t read_ticks(void) {
  return ticks;
}
static inline void work(uint64_t nanoseconds) {
  ticks = ticks + nanoseconds;
}
__attribute__((constructor)) static void use_ticks(void) {
  profpass_set_clock(read_ticks);
}

#endif
