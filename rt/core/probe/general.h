/* Entering and leaving, in every case that the hot path leaves. */
#pragma once

#include "rt/base/attributes.h"
#include "rt/core/store/thread.h"

/* Opens a call that is only counted, as the inline probe does. */
static inline struct profpass_entry pp_open_counted(struct pp_thread *thread, struct pp_node *node,
                                                    void *frame) {
  struct pp_node *outer = thread->live.cursor;
  node->head.calls++;
  node->head.frame = (uintptr_t)frame;
  PP_FENCE();
  thread->live.cursor = node;
  return (struct profpass_entry){(uintptr_t)node, (uintptr_t)outer};
}

/* The same, and lets that probe find the next. Folded calls come in any order: if they took turns
 * in a slot, no branch predictor could tell which will be found there. */
static inline struct profpass_entry pp_enter_counted(struct pp_thread *thread, struct pp_node *node,
                                                     const struct profpass_site *site,
                                                     void *frame) {
  struct profpass_node **slot = &thread->live.cursor->head.kids[site->slot];
  if (!(node->head.flags & (*slot)->flags & PP_NODE_FOLDED) || node->head.id > (*slot)->id)
    *slot = &node->head;
  return pp_open_counted(thread, node, frame);
}

_Static_assert(offsetof(struct pp_node, only_counted) ==
                   offsetof(struct profpass_whole_node, only_counted),
               "ABI");

/* Counts calls that were never open, and lets the inline probe find the next. */
static inline void pp_count_in(struct pp_thread *thread, struct pp_node *node,
                               const struct profpass_site *site, uint64_t calls) {
  thread->live.cursor->head.kids[site->slot] = &node->head;
  node->only_counted += calls;
  node->batch = calls;
}

void pp_add_calls_general(struct profpass_site *site, void *frame, uint64_t calls);

struct profpass_entry pp_enter_claimed(struct pp_thread *thread, struct profpass_site *site,
                                       void *frame);
/* Returns the call's start, or `now` if it was not timed. */
uint64_t pp_leave_claimed(struct pp_thread *thread, uintptr_t token, uintptr_t outer, uint64_t now);
struct profpass_entry pp_enter_general(struct profpass_site *site, void *frame);
void pp_leave_general(uintptr_t token, uintptr_t outer);

static inline int64_t *pp_bytes_in(struct pp_site_threads_row *row,
                                   const struct profpass_site *site) {
  return site->kind == PROFPASS_KIND_RECV ? &row->bytes_received : &row->bytes_sent;
}

void pp_add_bytes_general(struct profpass_site *site, int64_t count);
