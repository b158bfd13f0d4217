/* Opens frames, and credits their time as they close. */
#include "rt/core/probe/frames.h"

#include "rt/core/probe/sample_clock.h"
#include "rt/core/probe/sampling.h"
#include "rt/core/probe/slow_calls.h"
#include "rt/core/probe/timings.h"
#include "rt/core/process/process.h"
#include "rt/core/store/sites.h"
#include "rt/core/store/store.h"
#include "rt/os/clock.h"

#include <string.h>

static bool grow_frames(struct pp_thread *thread) {
  size_t count = (size_t)(thread->last_frame - thread->live.frames) + 1;
  if (count >= PP_MAX_FRAMES)
    return false;
  pp_lock();
  struct pp_frame *frames = pp_thread_alloc(thread, 2 * count * sizeof *frames);
  if (frames) {
    memcpy(frames, thread->live.frames, count * sizeof *frames);
    PP_PUBLISH(thread->live.frames, frames);
    PP_PUBLISH(thread->live.top, frames + count - 1);
    thread->last_frame = frames + 2 * count - 1;
  }
  pp_unlock();
  return frames != NULL;
}

struct pp_frame *pp_frame_prepare(struct pp_thread *thread, struct pp_node *node, void *address,
                                  uint64_t weight) {
  if (thread->live.top == thread->last_frame && !grow_frames(thread))
    return NULL;
  struct pp_frame *below = thread->live.top;
  thread->token += PP_TOKEN_STEP;
  node->head.frame = (uintptr_t)address;
  /* With no address of its own, a frame lives as long as the one below. */
  below[1] =
      (struct pp_frame){.node = node,
                        .outer = thread->live.cursor,
                        .token = thread->token | PP_TOKEN_GENERAL,
                        .address = address ? (uintptr_t)address : below->address,
                        .return_address = address ? *(uintptr_t *)address : below->return_address,
                        .weight = weight};
  return below + 1;
}

void pp_frame_open(struct pp_thread *thread, struct pp_frame *frame) {
  PP_ASSERT(frame == thread->live.top + 1);
  PP_FENCE();
  thread->live.top = frame;
  thread->live.cursor = frame->node;
}

static void add_event(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks) {
  uint64_t count = thread->live.event_count;
  thread->live.events[count % PP_EVENT_CAPACITY] =
      (struct pp_event){frame->node->head.id, frame->start, ticks};
  PP_PUBLISH(thread->live.event_count, count + 1);
}

static void note_long_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                           uint64_t now) {
  pp_sampling_long_call(frame->node, ticks, now);
  if (now >= pp_clock.next_calibration)
    pp_store_calibrate();
  if (!pp_leave_untold(thread, frame->node, ticks))
    pp_tell_of_slow_call(thread, frame, ticks, now);
}

void pp_frame_close(struct pp_thread *thread, uint64_t now, enum pp_ending ending) {
  struct pp_frame *frame = thread->live.top;
  struct pp_node *node = frame->node;
  PP_ASSERT(frame > thread->live.frames && frame <= thread->last_frame);
  thread->live.cursor = frame->outer;
  thread->live.top = frame - 1;
  PP_FENCE();
  if (!pp_timing())
    return;
  bool general = frame->token & PP_TOKEN_GENERAL;
  uint64_t weight = general ? frame->weight : 1;
  uint64_t ticks = now - frame->start;
  if (ending == PP_WAS_LOST) {
    node->head.flags |= PP_NODE_ESTIMATED;
    /* With no probe since its start, nothing is known of its length. */
    if ((int64_t)ticks <= 0)
      return;
  }
  if (ticks >= thread->long_ticks && !pp_clock_plausible(ticks)) {
    node->head.flags |= PP_NODE_ESTIMATED;
    pp_lose(PP_LOSS_CLOCK);
    return;
  }
  thread->live.last = now;
  if (thread->live.events)
    add_event(thread, frame, ticks);

  uint64_t duration = ticks + (general ? frame->carried : 0);
  uint64_t calls = 1;
  if (frame->token & PP_TOKEN_SAMPLE) {
    int64_t net = pp_sample_length(thread, ticks);
    calls = pp_sampling_credit(thread, node, net, weight, now);
    duration = net < 0 ? 0 : (uint64_t)net;
  } else {
    node->ticks += (int64_t)ticks;
    node->covered += weight;
  }
  if (ending != PP_ENDS || pp_is_continuation(node))
    return;
  pp_timings_add(thread, node->timings, duration, calls);
  if (ticks >= thread->long_ticks)
    note_long_call(thread, frame, ticks, now);
}

void pp_frame_close_overtaken(struct pp_thread *thread, uint64_t now) {
  if (pp_is_continuation(thread->live.top->node))
    return pp_frame_close(thread, now, PP_ENDS);
  bool region = pp_site_key(thread->live.top->node->head.id)->kind == PROFPASS_KIND_REGION;
  pp_lose(region ? PP_LOSS_REGION : PP_LOSS_JUMP);
  pp_frame_close(thread, region ? now : thread->live.last, region ? PP_ENDS : PP_WAS_LOST);
}

struct pp_frame *pp_frame_expose(struct pp_thread *thread, uint64_t token, uint64_t now) {
  struct pp_frame *frame = pp_frame_find(thread, token);
  while (frame && thread->live.top > frame)
    pp_frame_close_overtaken(thread, now);
  return frame;
}
