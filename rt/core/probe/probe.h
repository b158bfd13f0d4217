/* The hot path's entries, and their steps for a wrapper that shares their readings of the clock. */
#pragma once

#include "rt/core/probe/threads.h"
#include "rt/core/probe/timings.h"

/* Times a call as generated code would, for WRAP sites. The thread must not be claimed. */
struct profpass_entry pp_enter(struct profpass_site *site, void *frame) PP_SHARED(pp_enter);
void pp_leave(uintptr_t token, uintptr_t outer) PP_SHARED(pp_leave);

/* Whether a call of the cursor's callee `node`, made at `frame`, is timed on the hot path. The top
 * frame must still be on the machine's stack. */
static inline bool pp_has_plain_frame(const struct pp_thread *thread, const struct pp_node *node,
                                      const void *frame) {
  const struct pp_frame *top = thread->live.top;
  return node->head.calls < node->plain_until && top->node == thread->live.cursor &&
         top != thread->last_frame &&
         (PP_LIKELY(top->address > (uintptr_t)frame) ||
          (top->address == (uintptr_t)frame && top->return_address == *(const uintptr_t *)frame &&
           !(node->head.flags & PP_NODE_RECURSIVE)));
}

/* Counts such a call. Follow with pp_start_plain_frame. */
static inline struct pp_frame *pp_fill_plain_frame(struct pp_thread *thread, struct pp_node *node,
                                                   const void *frame) {
  struct pp_frame *top = thread->live.top + 1;
  uintptr_t return_address = *(const uintptr_t *)frame;
  top->outer = thread->live.cursor;
  top->token = thread->token += PP_TOKEN_STEP;
  top->address = node->head.frame = (uintptr_t)frame;
  top->return_address = return_address;
  node->head.calls++;
  top->node = node;
  return top;
}

static inline void pp_start_plain_frame(struct pp_thread *thread, struct pp_frame *top,
                                        uint64_t now) {
  struct pp_node *node = top->node;
  top->start = now;
  PP_FENCE();
  thread->live.top = top;
  thread->live.cursor = node;
}

/* Claims the thread, which may be null, if the token's call is its innermost and on the hot path.
 * Follow with pp_leave_usual. */
static inline __attribute__((always_inline)) bool pp_claim_to_leave(struct pp_thread *thread,
                                                                    uintptr_t token) {
  if (PP_UNLIKELY(!thread || thread->live.top->token != token))
    return false;
  thread->busy = PP_HERE;
  PP_FENCE();
  return true;
}

/* All that closing it takes but the histogram. */
static inline void pp_close_plain_frame(struct pp_thread *thread, uint64_t now) {
  struct pp_frame *top = thread->live.top;
  struct pp_node *node = top->node;
  uint64_t ticks = now - top->start;
  thread->live.cursor = top->outer;
  thread->live.top = top - 1;
  thread->live.last = now;
  PP_FENCE();
  node->ticks += (int64_t)ticks;
  node->covered++;
}

/* Closes that call and releases the thread. False, with nothing done, for a long call or one unlike
 * those before it: follow with pp_leave_unusual. */
static inline bool pp_leave_usual(struct pp_thread *thread, uint64_t now) {
  const struct pp_frame *top = thread->live.top;
  if (PP_UNLIKELY(!pp_timings_add_usual(top->node->timings, now - top->start)))
    return false;
  pp_close_plain_frame(thread, now);
  pp_thread_release(thread);
  return true;
}

void pp_leave_unusual(struct pp_thread *thread, uint64_t now) PP_SHARED(pp_leave_unusual);

/* As `count` and `bytes` in struct profpass_link. */
void pp_add_calls(struct profpass_site *site, void *frame, uint64_t calls);
void pp_add_bytes(struct profpass_site *site, int64_t count);
