/* A clock for each thread that moves only when the test says so, which makes every figure exact. */
#include <profpass.h>

static __thread uint64_t test_time;

static uint64_t read_test_time(void) {
  return test_time;
}

static inline void work(uint64_t ns) {
  test_time += ns;
}

static inline void use_test_clock(void) {
  if (!profpass_set_clock(read_test_time))
    abort();
}
