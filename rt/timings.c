/* A thread's histogram of durations for each site. It spans only the durations seen. */
#include "rt/core.h"
#include "rt/profile/hash.h"
#include "rt/profile/histogram.h"

enum { OCTAVE = 1 << PP_TICK_BITS };

static uint64_t hash_timings(const void *entry) {
  return pp_hash_word(0, ((const struct pp_timings *)entry)->id);
}

struct pp_timings *pp_timings_of(struct pp_thread *thread, uint32_t id) {
  struct pp_timings *timings = NULL;
  PP_EACH_CANDIDATE(thread->timings, pp_hash_word(0, id), timings) {
    if (timings->id == id)
      return timings;
  }
  /* An empty window follows, so that the hot path needs no test for null. */
  timings = pp_thread_alloc(thread, sizeof *timings + sizeof(struct pp_bins));
  if (!timings)
    return NULL;
  timings->id = id;
  timings->min = UINT64_MAX;
  timings->bins = (struct pp_bins *)(timings + 1);
  PP_PUBLISH(*thread->timings_tail, timings);
  thread->timings_tail = &timings->next;
  return pp_index_add(thread, &thread->timings, timings, hash_timings) ? timings : NULL;
}

/* Each new window is half as wide again, so the abandoned ones cost at most twice the last. */
static bool widen(struct pp_thread *thread, struct pp_timings *timings, unsigned bucket) {
  const struct pp_bins *old = timings->bins;
  unsigned margin = old->count / 2 + OCTAVE;
  unsigned first = old->count && bucket >= old->first ? old->first
                   : bucket > margin                  ? bucket - margin
                                                      : 0;
  unsigned end = old->count && bucket < old->first ? old->first + old->count : bucket + margin;
  struct pp_bins *bins = pp_thread_alloc(thread, sizeof *bins + (end - first) * sizeof(uint64_t));
  if (!bins)
    return false;
  bins->first = first;
  bins->count = end - first;
  for (unsigned i = 0; i < old->count; i++)
    bins->calls[old->first - first + i] = old->calls[i];
  PP_PUBLISH(timings->bins, bins);
  return true;
}

static void bin(struct pp_thread *thread, struct pp_timings *timings, uint64_t ticks,
                uint64_t calls) {
  timings->min = ticks < timings->min ? ticks : timings->min;
  timings->max = ticks > timings->max ? ticks : timings->max;
  unsigned bucket = pp_bucket_of(ticks, PP_TICK_BITS);
  if (bucket - timings->bins->first < timings->bins->count || widen(thread, timings, bucket))
    timings->bins->calls[bucket - timings->bins->first] += calls;
}

void pp_timings_add(struct pp_thread *thread, struct pp_timings *timings, uint64_t ticks,
                    uint64_t calls) {
  if (calls > 1) {
    bin(thread, timings, ticks, calls);
    return;
  }
  if (timings->pending)
    bin(thread, timings, timings->pending - 1, 1);
  timings->pending = ticks + 1;
}

void pp_timings_clear(struct pp_thread *thread) {
  for (struct pp_timings *timings = thread->live.timings; timings; timings = timings->next) {
    timings->pending = timings->max = 0;
    timings->min = UINT64_MAX;
    for (unsigned i = 0; i < timings->bins->count; i++)
      timings->bins->calls[i] = 0;
  }
}
