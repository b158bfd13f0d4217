/* Numbers that may be absent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The value of what was not measured. */
#define PP_ABSENT INT64_MIN

static inline bool pp_has(int64_t value) {
  return value != PP_ABSENT;
}

static inline int64_t pp_or_zero(int64_t value) {
  return pp_has(value) ? value : 0;
}

static inline int64_t pp_least(int64_t first, int64_t second) {
  return first < second ? first : second;
}

/* These three take absent values on either side. A sum saturates. */
static inline void pp_add(int64_t *into, int64_t value) {
  int64_t sum = 0;
  if (!pp_has(value))
    return;
  if (__builtin_add_overflow(pp_or_zero(*into), value, &sum) || !pp_has(sum))
    sum = value < 0 ? -INT64_MAX : INT64_MAX;
  *into = sum;
}

static inline void pp_raise(int64_t *into, int64_t value) {
  if (value > *into)
    *into = value;
}

static inline void pp_lower(int64_t *into, int64_t value) {
  if (pp_has(value) && (!pp_has(*into) || value < *into))
    *into = value;
}
