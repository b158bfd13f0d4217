/* The clocks by which a test knows its own truth. */
#pragma once

#include <time.h>

static inline long read_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static inline long now_ns(void) {
  return read_ns(CLOCK_MONOTONIC);
}
