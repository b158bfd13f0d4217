/* The hooks that record stacks, as rt/core/events/events.def describes them. */
#pragma once

#include "rt/core/events/families.h"
#include "rt/core/store/thread.h"

bool pp_callers_bind(struct profpass_site *site, struct pp_hook *hook);
void pp_callers_opening(struct pp_thread *thread, const struct pp_frame *frame);
void pp_callers_slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                          uint64_t weight);
void pp_callers_released(struct pp_thread *thread, uint32_t id, const void *lock,
                         struct pp_origin origin, uint64_t waited, uint64_t held);
void pp_callers_kept(struct pp_thread *thread, uint32_t id, int64_t depth, struct pp_origin origin);
