/* Lets recursion that ends in tail calls run in constant stack, with every total and self time
 * kept.
 *
 * A call that keeps its machine frame ends after its tail callee, as the source says. Calls do so
 * unless they are recursive, and deep. Of those, one that its own site called simply ends first:
 * what its callee takes goes to that site all the same.
 *
 * Any other becomes the head of a chain. It keeps its frame, and the calls that follow it at the
 * same place on the stack end first. They would all have ended with the head, so one open frame,
 * the continuation, can stand for whichever of them was last. It takes time but counts no call. */
#include "rt/core/probe/tail_calls.h"

#include "rt/core/probe/contexts.h"
#include "rt/core/probe/frames.h"
#include "rt/core/probe/sampling.h"
#include "rt/core/probe/threads.h"
#include "rt/os/clock.h"

_Static_assert(offsetof(struct pp_node, outermost) ==
                   offsetof(struct profpass_whole_node, outermost),
               "ABI");

enum { CONTINUATION_COST = 100 }; /* in hundredths of two bare clock readings */
enum { KEEP = 0, NO_CONTINUATION = UINT32_MAX };

/* The context that a call was made in. Null if the call is no longer open. */
static struct pp_node *caller_of(const struct pp_thread *thread, uintptr_t token, uintptr_t outer) {
  if (!(token & PP_TOKEN_TIMED))
    return (struct pp_node *)outer;
  const struct pp_frame *frame = pp_frame_find(thread, token);
  return frame ? frame->outer : NULL;
}

static bool is_shallow(const struct pp_node *node, void *frame) {
  /* A region's frame is that of the runtime's call that began it, and so a little too low. */
  return node->outermost->head.frame - (uintptr_t)frame + PROFPASS_SHALLOW <
         (uintptr_t)2 * PROFPASS_SHALLOW;
}

/* A continuation has no duration, so `carried` holds the lowest stack pointer with which a call can
 * start and still return straight to the head. */
static bool is_in_chain(const struct pp_thread *thread, const struct pp_node *caller,
                        uintptr_t first_sp) {
  if (!pp_is_continuation(caller))
    return false;
  const struct pp_frame *frame = thread->live.top;
  while (frame > thread->live.frames && frame->node != caller)
    frame--;
  return frame->node == caller && first_sp >= frame->carried;
}

static bool open_continuation(struct pp_thread *thread, uint32_t id, const struct pp_frame *like,
                              uint64_t now) {
  struct pp_node *node = pp_continuation_context(thread, id);
  struct pp_frame *frame = node ? pp_frame_prepare(thread, node, NULL, 0) : NULL;
  if (!frame)
    return false;
  frame->address = like->address;
  frame->return_address = like->return_address;
  frame->carried = like->carried;
  frame->start = now;
  thread->live.extra_ticks += pp_clock.floor_ticks * CONTINUATION_COST / 100;
  pp_frame_open(thread, frame);
  return true;
}

static uint32_t decide(struct pp_thread *thread, struct pp_node *caller, void *frame,
                       uintptr_t first_sp, uintptr_t callee_sp) {
  struct pp_node *inner = thread->live.cursor;
  if (!caller)
    return NO_CONTINUATION;
  if (!(inner->head.flags & PP_NODE_RECURSIVE) || inner->parent != pp_anchor(caller))
    return KEEP;
  uint32_t id = inner->head.id;
  if (id != caller->head.id)
    pp_sampling_forbid(inner);
  if (is_in_chain(thread, caller, first_sp))
    return id == caller->head.id ? NO_CONTINUATION : id;
  if (is_shallow(inner, frame))
    return KEEP;
  if (id == caller->head.id)
    return NO_CONTINUATION;

  /* A chain does not outlast a change of stacks, and a new head after each would fill the stack. */
  struct pp_frame head = {
      .address = (uintptr_t)frame, .return_address = *(uintptr_t *)frame, .carried = callee_sp};
  if (!thread->switches_stacks && !thread->jumps_unseen &&
      open_continuation(thread, id, &head, pp_now_if_timing()))
    return KEEP;
  inner->head.flags |= PP_NODE_ESTIMATED;
  caller->head.flags |= PP_NODE_ESTIMATED;
  return NO_CONTINUATION;
}

uint32_t pp_may_jump(uintptr_t token, uintptr_t outer, void *frame, void *first_sp,
                     uint64_t argument_bytes) {
  struct pp_thread *thread = pp_link->table ? pp_thread_claim() : NULL;
  if (!thread)
    return KEEP;
  uint32_t answer = decide(thread, caller_of(thread, token, outer), frame, (uintptr_t)first_sp,
                           PP_HERE - argument_bytes);
  pp_thread_release(thread);
  return answer;
}

void pp_jumping(uint32_t answer) {
  struct pp_thread *thread = answer != NO_CONTINUATION && pp_link->table ? pp_thread_claim() : NULL;
  if (!thread)
    return;
  if (pp_in_continuation(thread)) {
    struct pp_frame last = *thread->live.top;
    uint64_t now = pp_now_if_timing();
    pp_frame_close(thread, now, PP_ENDS);
    open_continuation(thread, answer, &last, now);
  }
  pp_thread_release(thread);
}
