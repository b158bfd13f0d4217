/* Finds a call's context, decides whether to time it, and ties each exit to its entry. */
#include "rt/core/probe/general.h"

#include "rt/base/value.h"
#include "rt/core/events/events.h"
#include "rt/core/probe/contexts.h"
#include "rt/core/probe/dead_frames.h"
#include "rt/core/probe/frames.h"
#include "rt/core/probe/sample_clock.h"
#include "rt/core/probe/sampling.h"
#include "rt/core/probe/threads.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/os/clock.h"

static struct pp_node *context_for(struct pp_thread *thread, uint32_t id, void *frame) {
  pp_drop_dead_frames(thread, id, frame);
  struct pp_node *node = pp_cached_callee(thread->live.cursor, id);
  if (node->head.id == id && !pp_is_outdated(thread, node))
    return node;
  node = pp_find_context(thread, id);
  if (!node && pp_has_room_for_contexts(thread)) {
    pp_drop_overwritten_frames(thread, frame);
    node = pp_context(thread, id);
  }
  if (node)
    pp_remember_callee(thread, node);
  return node;
}

struct profpass_entry pp_enter_claimed(struct pp_thread *thread, struct profpass_site *site,
                                       void *frame) {
  uint32_t id = pp_recording() ? pp_site_id(site) : 0;
  if (!id)
    return (struct profpass_entry){0};
  struct pp_node *node = thread ? context_for(thread, id, frame) : NULL;
  if (node && node->head.calls < node->head.until)
    return pp_enter_counted(thread, node, site, frame);

  struct pp_frame *opened = node ? pp_frame_prepare(thread, node, frame, 1) : NULL;
  if (!opened) {
    pp_count_untimed(id, 1, thread ? PP_LOSS_LIMIT : PP_LOSS_NESTED);
    return (struct profpass_entry){0};
  }
  bool sample = false;
  opened->weight = pp_sampling_weigh(thread, node, &sample);
  uint64_t token = thread->token | (sample ? PP_TOKEN_SAMPLE : 0);
  if (!sample)
    PP_TELL(opening, thread, opened);
  opened->token = !sample && node->plain_until ? token : token | PP_TOKEN_GENERAL;
  node->head.calls++;
  opened->start = sample ? pp_sample_start(thread) : pp_now();
  pp_frame_open(thread, opened);
  return (struct profpass_entry){token, (uintptr_t)node};
}

struct profpass_entry pp_enter_general(struct profpass_site *site, void *frame) {
  /* The runtime itself is calling a function of the program's that stands in for libc's. */
  if (PP_UNLIKELY(pp_lock_is_mine()))
    return (struct profpass_entry){0};
  struct pp_thread *thread = pp_thread_claim();
  struct profpass_entry entry = pp_enter_claimed(thread, site, frame);
  if (thread)
    pp_thread_release(thread);
  return entry;
}

void pp_add_calls_general(struct profpass_site *site, void *frame, uint64_t calls) {
  if (!calls || !pp_recording() || pp_lock_is_mine())
    return;
  struct pp_thread *thread = pp_thread_claim();
  uint32_t id = pp_site_id(site);
  struct pp_node *node = thread && id ? context_for(thread, id, frame) : NULL;
  if (node)
    pp_count_in(thread, node, site, calls);
  else if (id)
    pp_count_untimed(id, calls, thread ? PP_LOSS_LIMIT : PP_LOSS_NESTED);
  if (thread)
    pp_thread_release(thread);
}

/* A counted call is ending, but is not the innermost. It may even be another thread's or another
 * process's, so its node is only compared until it is found among the open calls. */
static void leave_counted(struct pp_thread *thread, const struct pp_node *node,
                          struct pp_node *outer, uint64_t now) {
  if (pp_in_continuation(thread))
    pp_frame_close_overtaken(thread, now);
  struct pp_node *open = thread->live.cursor;
  while (open && open != node && pp_anchor(open) != outer && open != outer)
    open = open->parent;
  if (!open)
    return;
  while (thread->live.top > thread->live.frames && thread->live.top->node->depth > open->depth)
    pp_frame_close_overtaken(thread, now);
  thread->live.cursor = outer;
}

uint64_t pp_leave_claimed(struct pp_thread *thread, uintptr_t token, uintptr_t outer,
                          uint64_t now) {
  if (!(token & PP_TOKEN_TIMED)) {
    if (token)
      leave_counted(thread, (struct pp_node *)token, (struct pp_node *)outer, now);
    return now;
  }
  const struct pp_frame *frame = pp_frame_expose(thread, token, now);
  if (!frame)
    return now;
  uint64_t start = frame->start;
  pp_frame_close(thread, now, PP_ENDS);
  return (int64_t)(now - start) < 0 ? now : start;
}

void pp_leave_general(uintptr_t token, uintptr_t outer) {
  uint64_t now = token & PP_TOKEN_SAMPLE ? pp_sample_time() : 0;
  struct pp_thread *thread = pp_link->table;
  if (!thread || !token)
    return;
  if ((uintptr_t)thread->live.cursor == token) {
    thread->live.cursor = (struct pp_node *)outer;
    return;
  }
  if (!pp_thread_claim())
    return;
  pp_leave_claimed(thread, token, outer, now ? now : pp_now_if_timing());
  pp_thread_release(thread);
}

void pp_add_bytes_general(struct profpass_site *site, int64_t count) {
  struct pp_thread *thread = count >= 0 && pp_recording() ? pp_thread_claim() : NULL;
  if (!thread)
    return;
  uint32_t id = pp_site_id(site);
  if (id) {
    struct pp_site_threads_row *row = PP_SITE_ROW(thread, id);
    struct pp_node *open = thread->live.cursor;
    if (open->head.id == id && site->kind != PROFPASS_KIND_LOCK && (void *)row != thread->spare_row)
      open->site_row = row;
    pp_add(pp_bytes_in(row, site), count);
  }
  pp_thread_release(thread);
}
