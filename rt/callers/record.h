/* The hooks that record stacks, as struct pp_family describes them. */
#ifndef PP_RECORD_H
#define PP_RECORD_H

#include "rt/family.h"

bool pp_callers_bind(struct profpass_site *site, struct pp_hook *hook);
void pp_callers_opening(struct pp_thread *thread, const struct pp_frame *frame);
void pp_callers_slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks);

#endif
