/* Decides, for each context in `auto` mode, which calls are timed.
 *
 * A context starts with every call timed. It goes over to samples once its calls have been short,
 * with no long one among them, for a while. Samples are a random distance apart, and each stands
 * for the calls since the last. A long sample stands only for itself, as it is most likely an
 * interrupt, and makes the context time every call again.
 *
 * A thread that is over its budget does not wait for the long calls to stop, and leaves them to the
 * observer. It also judges a context by fewer calls. */
#include "rt/core/probe/sampling.h"

#include "rt/base/random.h"
#include "rt/core/probe/budget.h"
#include "rt/os/clock.h"

enum {
  WINDOW_CALLS = 1024,     /* timed before each review */
  PROBATION_CALLS = 64,    /* the same, at first and after a long sample */
  QUIET_NS = 500000,       /* with no long call, before sampling starts */
  LONG_CALL_SHARE = 20,    /* a long call pays for timing every call for this part of its length */
  SAMPLE_EVERY_NS = 16000, /* of the site's own time */
  SHORTEST_PERIOD = 8,
  LONGEST_PERIOD = 512,
  MEAN_MEMORY = 16
};

static bool hot_path_applies(void) {
  return !pp_clock.read && !pp_settings.trace;
}

/* Direct recursion adds nothing to a total or a self time, so it is sampled however long it is. */
static bool calls_itself(const struct pp_node *node) {
  return node->caller == node->head.id;
}

static void time_calls(struct pp_node *node, uint64_t count) {
  node->period = 0;
  node->unconfirmed_ticks = 0;
  node->head.until = 0;
  node->window_calls = node->covered;
  node->window_ticks = node->ticks;
  node->review_at = node->head.flags & PP_NODE_MAY_SAMPLE ? node->head.calls + count : UINT64_MAX;
  node->plain_until = hot_path_applies() ? node->review_at : 0;
}

void pp_watch(struct pp_node *node, bool watched) {
  node->plain_until = watched || node->period || !hot_path_applies() ? 0 : node->review_at;
}

void pp_sampling_start(struct pp_node *node) {
  node->mean = 0;
  node->quiet_at = 0;
  if (pp_timing() && !(node->head.flags & PP_NODE_FOLDED))
    time_calls(node, 0);
  else
    node->head.until = UINT64_MAX;
}

void pp_sampling_forbid(struct pp_node *node) {
  if (!(node->head.flags & PP_NODE_MAY_SAMPLE))
    return;
  node->head.flags &= ~(uint32_t)PP_NODE_MAY_SAMPLE;
  time_calls(node, 0);
}

/* 0 if the calls are too long to be worth sampling. */
static uint32_t period_for(const struct pp_node *node) {
  int64_t ns = pp_ticks_to_ns(node->mean) / PP_MEAN_SCALE;
  if (calls_itself(node) || ns <= SAMPLE_EVERY_NS / LONGEST_PERIOD)
    return LONGEST_PERIOD;
  return ns > SAMPLE_EVERY_NS / SHORTEST_PERIOD ? 0 : (uint32_t)(SAMPLE_EVERY_NS / ns);
}

static void review(const struct pp_thread *thread, struct pp_node *node, uint64_t now) {
  uint64_t calls = node->covered - node->window_calls;
  /* The first review, at the first call, only starts the wait. */
  if (!node->quiet_at) {
    node->quiet_at = now + pp_ns_to_ticks(QUIET_NS);
    time_calls(node, PROBATION_CALLS);
    return;
  }
  /* Looks cannot tell which recursive calls are open. */
  bool must_save = !(node->head.flags & PP_NODE_RECURSIVE) && pp_must_save(thread, now);
  if (!must_save && node->head.calls < WINDOW_CALLS) {
    time_calls(node, WINDOW_CALLS - node->head.calls);
    return;
  }
  int64_t ticks = calls ? (node->ticks - node->window_ticks) / (int64_t)calls : INT32_MAX;
  node->mean = (ticks < INT32_MAX ? ticks : INT32_MAX) * PP_MEAN_SCALE;
  bool is_even = now >= node->quiet_at || calls_itself(node);
  uint32_t period = is_even || must_save ? period_for(node) : 0;
  if (!period) {
    time_calls(node, WINDOW_CALLS);
    return;
  }
  node->head.flags |= is_even ? 0 : PP_NODE_UNEVEN;
  node->period = period;
  node->plain_until = 0;
  node->window_calls = node->head.calls;
  node->head.flags |= PP_NODE_ESTIMATED;
}

uint64_t pp_sampling_weigh(struct pp_thread *thread, struct pp_node *node, bool *sample) {
  if (!node->period && node->head.calls >= node->review_at)
    review(thread, node, pp_now());
  *sample = node->period != 0;
  if (!*sample)
    return 1;
  /* While sampling, `window_calls` is the number of the latest sample. */
  uint64_t number = node->head.calls + 1;
  uint64_t weight = number - node->window_calls;
  node->window_calls = number;
  /* Even over two periods, so that no rhythm of the program's is in step with it. */
  node->head.until = number + pp_random_below(&thread->random, 2 * node->period - 1);
  return weight;
}

void pp_sampling_long_call(struct pp_node *node, uint64_t ticks, uint64_t now) {
  /* A sample's own lateness has been dealt with. */
  if (!(node->head.flags & PP_NODE_MAY_SAMPLE) || node->covered == node->window_calls)
    return;
  /* A second long call straight after the sample is no interrupt: the site has turned slow. */
  if (node->covered == node->window_calls + 1)
    node->ticks += node->unconfirmed_ticks;
  node->unconfirmed_ticks = 0;
  uint64_t quiet_at = now + pp_ns_to_ticks(QUIET_NS) + ticks / LONG_CALL_SHARE;
  if (quiet_at > node->quiet_at)
    node->quiet_at = quiet_at;
}

/* The time of those among `calls` that came after a turn to `ticks` each. The time that has passed
 * unexplained tells how many they were, unless it is too much to be theirs: then guess half. */
static int64_t slow_before(int64_t ticks, uint64_t calls, int64_t unexplained) {
  int64_t all = ticks * (int64_t)calls;
  return unexplained < 0 ? 0 : unexplained <= all + all / 8 ? unexplained : all / 2;
}

uint64_t pp_sampling_credit(struct pp_thread *thread, struct pp_node *node, int64_t ticks,
                            uint64_t weight, uint64_t now) {
  thread->live.samples++;
  thread->live.untimed_calls += weight - 1;
  node->covered += weight;
  /* While sampling, `quiet_at` is when the latest sample ended. */
  uint64_t gap = now - node->quiet_at;
  node->quiet_at = now;
  if (calls_itself(node)) {
    node->ticks += ticks;
    return weight;
  }
  if (ticks >= (int64_t)thread->long_ticks) {
    int64_t usual = (int64_t)(weight - 1) * node->mean / PP_MEAN_SCALE;
    node->ticks += ticks + usual;
    time_calls(node, PROBATION_CALLS);
    node->unconfirmed_ticks = slow_before(ticks, weight - 1, (int64_t)gap - ticks - usual);
    return 1;
  }
  node->ticks += ticks * (int64_t)weight;
  node->mean += (ticks * PP_MEAN_SCALE - node->mean) / MEAN_MEMORY;
  uint32_t period = period_for(node);
  if (period && node->period)
    node->period = period;
  else
    time_calls(node, WINDOW_CALLS);
  return weight;
}
