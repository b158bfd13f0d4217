/* Times, by looks, the calls that were only counted. The observer writes only fields that are set
 * aside for it. */
#include "rt/core/observer/calls.h"

#include "rt/core/probe/budget.h"
#include "rt/os/clock.h"

/* After a gap, only a call that was open before it is known to have lasted through it. */
static void sight(struct pp_node *node, int64_t ticks, bool after_gap) {
  uint64_t calls = node->head.calls;
  if (node->seen_call == calls) {
    pp_sightings_add(&node->sightings, ticks, 0);
    return;
  }
  if (!after_gap)
    pp_sightings_add(&node->sightings, ticks, ticks);
  node->seen_at = pp_latest_look();
  PP_PUBLISH(node->seen_call, calls);
}

void pp_look_at_calls(struct pp_watch *watch, struct pp_watched *thread,
                      const struct pp_look *look) {
  struct pp_thread *table = thread->table;
  if (pp_clock.kind == PP_CLOCK_INJECTED || table->live.epoch != watch->table->live.epoch)
    return;
  int64_t ticks = (int64_t)pp_ns_to_ticks((uint64_t)look->elapsed_ns);
  int64_t away = (int64_t)pp_ns_to_ticks((uint64_t)(look->elapsed_ns - thread->used_ns));
  table->away_ticks += (uint64_t)away;
  pp_sightings_add(&table->live.root->sightings, look->after_gap ? away : ticks,
                   look->after_gap ? 0 : ticks);
  if (!thread->cursor || !thread->cursor->parent)
    return;
  thread->cursor->innermost_ticks += look->after_gap && thread->used_ns ? 0 : ticks;
  for (struct pp_node *node = pp_anchor(thread->cursor); node->parent; node = node->parent)
    sight(node, ticks, look->after_gap);
}
