/* The hot path: a timed call in a context that this thread has seen before.
 *
 * No lock, allocation or system call, and each function has one way out to the general case. */
#include "rt/core/probe/probe.h"

#include "rt/base/value.h"
#include "rt/core/probe/contexts.h"
#include "rt/core/probe/frames.h"
#include "rt/core/probe/general.h"
#include "rt/core/probe/slow_calls.h"
#include "rt/os/clock.h"

static __attribute__((noinline)) struct profpass_entry
enter_otherwise(struct profpass_site *site, void *frame, struct pp_thread *thread) {
  pp_thread_release(thread);
  return pp_enter_general(site, frame);
}

struct profpass_entry pp_enter(struct profpass_site *site, void *frame) {
  struct pp_thread *thread = pp_link->active;
  if (PP_UNLIKELY(!thread || thread->busy))
    return pp_enter_general(site, frame);
  thread->busy = PP_HERE;
  PP_FENCE();

  uint32_t id = site->id;
  struct pp_node *node = pp_cached_callee(thread->live.cursor, id);
  if (PP_UNLIKELY(node->head.id != id))
    return enter_otherwise(site, frame, thread);
  /* A counted call that the inline probe's smaller cache did not hold. */
  if (node->head.calls < node->head.until) {
    thread->live.extra_ticks += pp_clock.floor_ticks / 4;
    struct profpass_entry entry = pp_enter_counted(thread, node, site, frame);
    pp_thread_release(thread);
    return entry;
  }
  if (PP_UNLIKELY(!pp_has_plain_frame(thread, node, frame)))
    return enter_otherwise(site, frame, thread);
  struct pp_frame *top = pp_fill_plain_frame(thread, node, frame);
  uint64_t token = top->token;
  pp_start_plain_frame(thread, top, pp_cycles());
  pp_thread_release(thread);
  return (struct profpass_entry){token, (uintptr_t)node};
}

void pp_leave(uintptr_t token, uintptr_t outer) {
  struct pp_thread *thread = pp_link->active;
  if (PP_UNLIKELY(!pp_claim_to_leave(thread, token)))
    return pp_leave_general(token, outer);
  uint64_t now = pp_cycles();
  if (PP_UNLIKELY(!pp_leave_usual(thread, now)))
    return pp_leave_unusual(thread, now);
}

void pp_add_calls(struct profpass_site *site, void *frame, uint64_t calls) {
  struct pp_thread *thread = pp_link->active;
  if (PP_UNLIKELY(!thread || thread->busy || !calls))
    return pp_add_calls_general(site, frame, calls);
  struct pp_node *node = pp_cached_callee(thread->live.cursor, site->id);
  if (PP_UNLIKELY(node->head.id != site->id))
    return pp_add_calls_general(site, frame, calls);
  thread->busy = PP_HERE;
  PP_FENCE();
  pp_count_in(thread, node, site, calls);
  pp_thread_release(thread);
}

/* These two follow most system calls, when each page that they touch is a miss in the TLB. */

void pp_leave_unusual(struct pp_thread *thread, uint64_t now) {
  uint64_t ticks = now - thread->live.top->start;
  struct pp_node *node = thread->live.top->node;
  if (ticks >= thread->long_ticks && pp_leave_untold(thread, node, ticks)) {
    pp_close_plain_frame(thread, now);
    pp_timings_add(thread, node->timings, ticks, 1);
  } else {
    pp_frame_close(thread, now, PP_ENDS);
  }
  pp_thread_release(thread);
}

void pp_add_bytes(struct profpass_site *site, int64_t count) {
  struct pp_thread *thread = pp_link->active;
  const struct pp_node *open = thread && !thread->busy ? thread->live.cursor : NULL;
  if (PP_UNLIKELY(!open || open->head.id != site->id || site->kind == PROFPASS_KIND_LOCK ||
                  !open->site_row || count < 0))
    return pp_add_bytes_general(site, count);
  thread->busy = PP_HERE;
  PP_FENCE();
  pp_add(pp_bytes_in(open->site_row, site), count);
  pp_thread_release(thread);
}
