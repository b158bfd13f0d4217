/* Which slow calls the families hear of. */
#pragma once

#include "rt/core/store/thread.h"

/* True if a slow call of this length need not be told of, and has then been accounted for. */
static inline bool pp_leave_untold(struct pp_thread *thread, struct pp_node *node, uint64_t ticks) {
  if (ticks >= (uint64_t)node->until_told)
    return false;
  node->until_told -= (int64_t)ticks;
  thread->untold_ticks += node->head.flags & PP_NODE_WAITS ? ticks : 0;
  return true;
}

/* For any other, whose frame has just been closed. */
void pp_tell_of_slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                          uint64_t now);
