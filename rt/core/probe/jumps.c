/* Keeps the open calls right across setjmp, stack switches and coroutines. */
#include "rt/core/probe/jumps.h"

#include "rt/core/probe/contexts.h"
#include "rt/core/probe/dead_frames.h"
#include "rt/core/probe/frames.h"
#include "rt/core/probe/threads.h"
#include "rt/core/process/process.h"
#include "rt/core/store/sites.h"
#include "rt/os/clock.h"

/* Control flow alone never makes a table. */
static inline __attribute__((always_inline)) struct pp_thread *claim_existing(void) {
  return pp_link->table ? pp_thread_claim() : NULL;
}

static bool is_own_token(const struct pp_thread *thread, uint64_t token) {
  return (thread->token ^ token) >> PP_TOKEN_THREAD_SHIFT == 0;
}

/* A mark made before a thread's first probe. No thread has this token. */
enum { NO_TABLE_YET = 1 };

struct profpass_entry pp_mark(void) {
  if (!pp_link->table)
    return (struct profpass_entry){NO_TABLE_YET, 0};
  struct pp_thread *thread = pp_thread_claim();
  if (!thread)
    return (struct profpass_entry){0};
  struct profpass_entry mark = {thread->token, (uintptr_t)thread->live.cursor};
  thread->jumping = true;
  thread->live.last = pp_now_if_timing();
  pp_thread_release(thread);
  return mark;
}

/* With no token, the mark interrupted a probe and only the stack can tell. A token that is not this
 * table's is older than the table, or from another stack: then it jumps over every open call. */
static bool is_jumped_over(const struct pp_thread *thread, uintptr_t token, uintptr_t here) {
  const struct pp_frame *top = thread->live.top;
  if (!token)
    return top->address < here;
  return !is_own_token(thread, token) || top->token / PP_TOKEN_STEP > token / PP_TOKEN_STEP;
}

void pp_landed(uintptr_t token, uintptr_t outer) {
  struct pp_thread *thread = claim_existing();
  if (!thread)
    return;
  uint64_t now = thread->live.top > thread->live.frames ? pp_now_if_timing() : 0;
  while (thread->live.top > thread->live.frames && is_jumped_over(thread, token, PP_HERE))
    pp_frame_close(thread, now, PP_ENDS);
  thread->live.cursor =
      token && is_own_token(thread, token) ? (struct pp_node *)outer : thread->live.top->node;
  thread->jumping = false;
  pp_thread_release(thread);
}

/* Goes on with a suspended call, as part of the thread's present calls. */
static struct pp_frame *resume(struct pp_thread *thread, uint32_t id, void *address,
                               uint64_t carried, uint64_t now) {
  struct pp_node *node = pp_context(thread, id);
  struct pp_frame *frame = node ? pp_frame_prepare(thread, node, address, 0) : NULL;
  if (frame) {
    frame->carried = carried;
    frame->start = now;
    pp_frame_open(thread, frame);
  }
  return frame;
}

/* Closes the top frame for now, and returns the time that its call has had. */
static uint64_t suspend(struct pp_thread *thread, uint64_t now) {
  const struct pp_frame *frame = thread->live.top;
  uint64_t ticks = (int64_t)(now - frame->start) < 0 ? 0 : now - frame->start;
  uint64_t carried = ticks + (frame->token & PP_TOKEN_GENERAL ? frame->carried : 0);
  pp_frame_close(thread, now, PP_SUSPENDS);
  return carried;
}

enum { SAVED_CALLS = 16 };

struct __attribute__((may_alias)) saved_stack {
  uint64_t count;
  uint64_t token; /* tells whose nodes these are */
  struct pp_node *cursor;
  struct {
    struct pp_node *outer;
    uint64_t token, address;
    uint64_t id : 20, carried : 44;
  } calls[SAVED_CALLS];
};
_Static_assert(sizeof(struct saved_stack) <= sizeof(struct profpass_context), "ABI");
_Static_assert(PP_MAX_SITES <= 1 << 20, "an id must fit");

static const struct pp_frame *last_to_save(const struct pp_thread *thread) {
  const struct pp_frame *last = thread->live.frames;
  while (last < thread->live.top && last - thread->live.frames < SAVED_CALLS &&
         !pp_is_continuation(last[1].node))
    last++;
  return last;
}

void pp_switch_out(struct profpass_context *context) {
  struct saved_stack *saved = (struct saved_stack *)context;
  saved->cursor = NULL;
  struct pp_thread *thread = claim_existing();
  if (!thread)
    return;
  uint64_t now = pp_now_if_timing();
  saved->token = thread->token;
  saved->cursor = thread->live.cursor;
  thread->switches_stacks = true;
  /* Past the room that there is, the inner calls lose their time after the switch. */
  for (const struct pp_frame *last = last_to_save(thread); thread->live.top > last;) {
    pp_lose(PP_LOSS_JUMP);
    pp_frame_close(thread, now, PP_WAS_LOST);
  }
  saved->count = (uint64_t)(thread->live.top - thread->live.frames);
  for (uint64_t i = saved->count; i--;) {
    const struct pp_frame *frame = thread->live.top;
    saved->calls[i].outer = frame->outer;
    saved->calls[i].token = frame->token & ~(uint64_t)PP_TOKEN_SAMPLE;
    saved->calls[i].address = frame->address;
    saved->calls[i].id = frame->node->head.id;
    saved->calls[i].carried = suspend(thread, now);
  }
  thread->live.cursor = thread->live.root;
  pp_thread_release(thread);
}

/* Puts back the counted calls that lead to `node`. Other stacks have used their nodes since. */
static void restore_cursor(struct pp_thread *thread, struct pp_node *node) {
  thread->live.cursor = node;
  for (; node && node->depth > thread->live.top->node->depth; node = node->parent)
    node->head.frame = UINTPTR_MAX;
}

void pp_switch_in(struct profpass_context *context) {
  const struct saved_stack *saved = (struct saved_stack *)context;
  struct pp_thread *thread = saved->cursor ? pp_thread_claim() : claim_existing();
  if (!thread)
    return;
  uint64_t now = pp_now_if_timing();
  /* The stack that was left may have just run to its end, or switched with no probe. */
  while (thread->live.top > thread->live.frames) {
    pp_lose(PP_LOSS_JUMP);
    pp_frame_close(thread, thread->live.last, PP_WAS_LOST);
  }
  thread->live.cursor = thread->live.root;
  if (saved->cursor) {
    bool own = is_own_token(thread, saved->token);
    for (uint64_t i = 0; i < saved->count; i++) {
      if (own)
        restore_cursor(thread, saved->calls[i].outer);
      uint64_t address = saved->calls[i].address;
      struct pp_frame *frame =
          resume(thread, saved->calls[i].id, address == UINTPTR_MAX ? NULL : (void *)address,
                 saved->calls[i].carried, now);
      if (frame)
        frame->token = saved->calls[i].token | PP_TOKEN_GENERAL;
    }
    if (own)
      restore_cursor(thread, saved->cursor);
  }
  pp_thread_release(thread);
}

struct __attribute__((may_alias)) coroutine {
  uint64_t id;    /* 0 if it is not recorded, or has finished */
  uint64_t token; /* 0 while suspended */
  uint64_t carried;
};
_Static_assert(sizeof(struct coroutine) <= sizeof(struct profpass_slices), "ABI");

static void run_slice(struct pp_thread *thread, struct coroutine *coroutine, void *address,
                      bool first) {
  uint32_t id = (uint32_t)coroutine->id;
  pp_drop_dead_frames(thread, id, address);
  struct pp_frame *frame = resume(thread, id, address, coroutine->carried, pp_now_if_timing());
  coroutine->token = frame ? frame->token : 0;
  if (first && frame) {
    frame->weight = 1;
    frame->node->head.calls++;
  } else if (first) {
    pp_count_untimed(id, 1, PP_LOSS_LIMIT);
    coroutine->id = 0;
  }
}

void pp_slice(struct profpass_site *site, struct profpass_slices *slices, int event, void *frame) {
  struct coroutine *coroutine = (struct coroutine *)slices;
  bool first = event == PROFPASS_SLICE_START;
  if (first)
    coroutine->id = pp_recording() && !pp_lock_is_mine() ? pp_site_id(site) : 0;
  bool running = coroutine->token != 0;
  if (!coroutine->id || (event == PROFPASS_SLICE_RESUME && running) ||
      (event == PROFPASS_SLICE_SUSPEND && !running))
    return;
  struct pp_thread *thread = pp_thread_claim();
  if (!thread) {
    if (first) {
      pp_count_untimed((uint32_t)coroutine->id, 1, PP_LOSS_NESTED);
      coroutine->id = 0;
    }
    return;
  }
  /* A coroutine that is destroyed while suspended gets a last, empty slice. */
  if (!running)
    run_slice(thread, coroutine, frame, first);
  if (event == PROFPASS_SLICE_SUSPEND || event == PROFPASS_SLICE_FINISH) {
    uint64_t now = pp_now_if_timing();
    bool open = coroutine->token && pp_frame_expose(thread, coroutine->token, now);
    if (open && event == PROFPASS_SLICE_SUSPEND)
      coroutine->carried = suspend(thread, now);
    else if (open)
      pp_frame_close(thread, now, PP_ENDS);
    coroutine->token = 0;
    if (event == PROFPASS_SLICE_FINISH)
      coroutine->id = 0;
  }
  pp_thread_release(thread);
}
