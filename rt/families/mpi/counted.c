/* Sets the pace of a shortcut's samples, and adds what they have missed. */
#include "rt/families/mpi/counted.h"

#include "rt/core/probe/threads.h"
#include "rt/core/probe/untimed.h"

/* The first timed calls after many that were counted find the clock's way out of the caches, and
 * take several times as long. They stand only for themselves. */
enum { MEAN_MEMORY = 4, COLD_CALLS = 3 };

static void add_to_totals(const struct pp_mpi_shortcut *shortcut, struct pp_node *node,
                          int64_t ticks) {
  node->ticks += ticks;
  shortcut->times->total_ns += ticks;
  shortcut->share->total_ns += ticks;
}

static void add_missed(const struct pp_mpi_shortcut *shortcut, struct pp_node *node) {
  int64_t missed =
      pp_missed_ticks(&node->sightings, node->ticks, node->head.flags & PP_NODE_UNEVEN);
  if (!missed || !pp_has(shortcut->times->total_ns))
    return;
  node->head.flags |= PP_NODE_UNEVEN;
  add_to_totals(shortcut, node, missed);
}

/* A rank that does nothing but pass messages would get more time in MPI than there was, as samples
 * are a little slow. */
static void take_back_excess(struct pp_mpi_thread *self, const struct pp_mpi_shortcut *shortcut,
                             struct pp_node *node, uint64_t now) {
  int64_t since_start = (int64_t)(now - pp_mpi_job.started);
  int64_t excess = pp_mpi_job.started ? pp_mpi_own_ticks(self) - since_start : 0;
  int64_t most = shortcut->skip * shortcut->mean / 2;
  excess = excess < most ? excess : most;
  if (excess > 0 && shortcut->times->total_ns > excess)
    add_to_totals(shortcut, node, -excess);
}

static void follow_mean(const struct pp_thread *thread, struct pp_mpi_shortcut *shortcut,
                        uint64_t ticks) {
  uint64_t reading = pp_clock.floor_ticks / 2;
  int64_t net = (int64_t)(ticks > thread->long_ticks ? thread->long_ticks
                          : ticks > reading          ? ticks - reading
                                                     : 0);
  shortcut->mean += shortcut->mean ? (net - shortcut->mean) / MEAN_MEMORY : net;
}

void pp_mpi_pace(struct pp_mpi_shortcut *shortcut, struct pp_node *node, struct span span) {
  struct pp_thread *thread = pp_thread_claim();
  if (!thread)
    return;
  uint64_t ticks = span.end - span.start;
  if (shortcut->skip) {
    pp_add_durations(thread, node, ticks, (uint64_t)shortcut->skip);
    pp_spend_unseen(thread, (uint64_t)shortcut->skip * pp_mpi_wrapper_ticks());
    add_missed(shortcut, node);
    take_back_excess(thread->family[PROFPASS_FAMILY_MPI], shortcut, node, span.end);
  }
  follow_mean(thread, shortcut, ticks);
  bool is_short = ticks < thread->long_ticks && (uint64_t)shortcut->mean < thread->long_ticks / 2;
  shortcut->skip = 0;
  if (is_short && pp_must_save(thread, span.end))
    shortcut->skip = (int64_t)pp_pace_skip(thread, &shortcut->pace, node->head.calls, span.end);
  shortcut->left = shortcut->skip;
  shortcut->to_time = shortcut->skip ? COLD_CALLS : PP_MPI_UNPACED_CALLS;
  shortcut->thread = thread;
  shortcut->cursor = thread->live.cursor;
  shortcut->node = node;
  if (shortcut->skip)
    node->head.flags |= PP_NODE_ESTIMATED;
  pp_thread_release(thread);
}

/* The next call is a sample, as the site may have turned slow. */
struct span pp_mpi_seen_call(struct pp_mpi_shortcut *shortcut, struct pp_node *node) {
  uint64_t now = pp_now();
  int64_t known = (int64_t)(now - node->seen_at);
  int64_t ticks = known > shortcut->mean ? known : shortcut->mean;
  struct pp_thread *thread = pp_thread_claim();
  if (thread) {
    node->ticks += ticks - shortcut->mean;
    pp_add_durations(thread, node, (uint64_t)ticks, 1);
    add_missed(shortcut, node);
    pp_thread_release(thread);
  }
  shortcut->skip -= shortcut->left + 1;
  shortcut->left = 0;
  return (struct span){now - (uint64_t)ticks, now};
}
