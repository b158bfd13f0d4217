/* Finds, widens and clears a thread's histograms. Each spans only the durations seen. */
#include "rt/core/probe/timings.h"

#include "rt/base/hash.h"
#include "rt/core/store/store.h"

enum { OCTAVE = 1 << PP_TICK_BITS };

static uint64_t hash_timings(const void *entry) {
  return pp_hash_word(0, ((const struct pp_timings *)entry)->id);
}

struct pp_timings *pp_find_timings(const struct pp_thread *thread, uint32_t id) {
  struct pp_timings *timings = NULL;
  PP_EACH_CANDIDATE (thread->timings, pp_hash_word(0, id), timings) {
    if (timings->id == id)
      return timings;
  }
  return NULL;
}

struct pp_timings *pp_timings_of(struct pp_thread *thread, uint32_t id) {
  struct pp_timings *timings = pp_find_timings(thread, id);
  if (timings)
    return timings;
  /* An empty window follows. */
  timings = pp_thread_alloc_lines(thread, sizeof(struct pp_own_timings) + sizeof(struct pp_bins));
  if (!timings)
    return NULL;
  timings->id = id;
  timings->min = UINT64_MAX;
  timings->bins = (struct pp_bins *)((struct pp_own_timings *)timings + 1);
  PP_PUBLISH(*thread->timings_tail, timings);
  thread->timings_tail = &timings->next;
  return pp_thread_index_add(thread, &thread->timings, timings, hash_timings) ? timings : NULL;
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

static bool has_bin(const struct pp_bins *bins, unsigned bucket) {
  return bucket - bins->first < bins->count;
}

static void bin(struct pp_thread *thread, struct pp_timings *timings, uint64_t ticks,
                uint64_t calls) {
  unsigned bucket = pp_bucket_of(ticks, PP_TICK_BITS);
  if (has_bin(timings->bins, bucket) || widen(thread, timings, bucket))
    timings->bins->calls[bucket - timings->bins->first] += calls;
}

/* Lets the hot path take the short durations within those seen, once they all have bins. */
static void set_usual(const struct pp_thread *thread, struct pp_own_timings *own) {
  const struct pp_timings *timings = &own->live;
  const struct pp_bins *bins = timings->bins;
  uint64_t last = timings->max < thread->long_ticks ? timings->max : thread->long_ticks - 1;
  own->pending_bucket = pp_bucket_of(timings->pending - 1, PP_TICK_BITS);
  own->bucket_zero = (uintptr_t)bins->calls - bins->first * sizeof(uint64_t);
  if (timings->pending && timings->min <= last && has_bin(bins, own->pending_bucket) &&
      has_bin(bins, pp_bucket_of(timings->min, PP_TICK_BITS)) &&
      has_bin(bins, pp_bucket_of(last, PP_TICK_BITS)))
    PP_PUBLISH(own->usual, (uint32_t)(last - timings->min + 1));
}

void pp_timings_add(struct pp_thread *thread, struct pp_timings *timings, uint64_t ticks,
                    uint64_t calls) {
  struct pp_own_timings *own = (struct pp_own_timings *)timings;
  if (calls <= 1 && pp_timings_add_usual(timings, ticks))
    return;
  if (calls > 1 && ticks - timings->min < own->usual) {
    bin(thread, timings, ticks, calls);
    return;
  }
  own->usual = 0;
  PP_FENCE();
  timings->min = ticks < timings->min ? ticks : timings->min;
  timings->max = ticks > timings->max ? ticks : timings->max;
  if (timings->pending)
    bin(thread, timings, timings->pending - 1, 1);
  timings->pending = 0;
  if (calls > 1)
    bin(thread, timings, ticks, calls - 1);
  timings->pending = ticks + 1;
  /* A site that is long throughout has no use for the hot path. */
  if (timings->min < thread->long_ticks)
    set_usual(thread, own);
}

void pp_timings_clear(struct pp_thread *thread) {
  for (struct pp_timings *timings = thread->live.timings; timings; timings = timings->next) {
    ((struct pp_own_timings *)timings)->usual = 0;
    timings->pending = timings->max = 0;
    timings->min = UINT64_MAX;
    for (unsigned i = 0; i < timings->bins->count; i++)
      timings->bins->calls[i] = 0;
  }
}
