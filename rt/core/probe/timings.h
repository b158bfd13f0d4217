/* A thread's histogram of durations for each site. */
#pragma once

#include "rt/base/attributes.h"
#include "rt/base/histogram.h"
#include "rt/core/store/thread.h"

/* What every struct pp_timings is part of: one cache line. */
struct pp_own_timings {
  struct pp_timings live;
  /* The durations from `min` up to `min + usual` are short and have bins. While that is any, the
   * other two members hold. */
  uint32_t usual;
  uint32_t pending_bucket;
  uintptr_t bucket_zero; /* where its counter would be */
};

struct pp_timings *pp_find_timings(const struct pp_thread *thread, uint32_t id);
/* Adds them if need be. */
struct pp_timings *pp_timings_of(struct pp_thread *thread, uint32_t id);
void pp_timings_add(struct pp_thread *thread, struct pp_timings *timings, uint64_t ticks,
                    uint64_t calls);
void pp_timings_clear(struct pp_thread *thread);

/* Adds one call, or returns false. The counter that rises is the previous call's, whose address
 * need not wait for the clock. */
static inline bool pp_timings_add_usual(struct pp_timings *timings, uint64_t ticks) {
  struct pp_own_timings *own = (struct pp_own_timings *)timings;
  if (PP_UNLIKELY(ticks - timings->min >= own->usual))
    return false;
  ++*(uint64_t *)(own->bucket_zero + own->pending_bucket * sizeof(uint64_t));
  timings->pending = ticks + 1;
  own->pending_bucket = pp_small_bucket_of(ticks, PP_TICK_BITS);
  return true;
}
