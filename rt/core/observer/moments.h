/* A look stalls a rank that has no core to spare, and all that wait for it. So the ranks of a job
 * look at the same moments, and wait once. */
#pragma once

#include "rt/base/hash.h"

/* The first moment after `after_ns`, by the time of day. Each period, rounded to a power of two,
 * has one, drawn by a hash of it. A longer period takes one of the two moments in its halves. */
static inline int64_t pp_common_moment(int64_t after_ns, int64_t period_ns) {
  enum { SHORTEST_BITS = 20 };
  unsigned longest_bits = 63 - (unsigned)__builtin_clzll((uint64_t)(period_ns + period_ns / 2));
  for (uint64_t period = (uint64_t)after_ns >> longest_bits;; period++) {
    uint64_t at = period << longest_bits;
    for (unsigned bits = longest_bits; bits > SHORTEST_BITS; bits--)
      at |= pp_hash_word(pp_hash_word(0, at), bits) & 1ULL << (bits - 1);
    at |= pp_hash_word(pp_hash_word(0, at), 0) % (1 << SHORTEST_BITS);
    if ((int64_t)at > after_ns)
      return (int64_t)at;
  }
}
