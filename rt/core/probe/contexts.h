/* A claimed thread's calling contexts; see struct pp_node. */
#pragma once

#include "rt/base/attributes.h"
#include "rt/core/store/thread.h"
#include "rt/profile/losses.h"

/* The context of site `id` under the thread's open calls, or null past a limit. A family counts a
 * call that it does not time with node->head.calls++. */
struct pp_node *pp_context(struct pp_thread *thread, uint32_t id) PP_SHARED(pp_context);

static inline bool pp_has_room_for_contexts(const struct pp_thread *thread) {
  return thread->last_node->number < PP_MAX_NODES;
}

struct pp_node *pp_node_new(struct pp_thread *thread);
/* As pp_context, and keeps it for pp_cached_callee. */
struct pp_node *pp_callee(struct pp_thread *thread, uint32_t id) PP_SHARED(pp_callee);
/* Caches a context under the thread's cursor. */
void pp_remember_callee(struct pp_thread *thread, struct pp_node *node);
/* The result is the right one only if it has that id. */
static inline struct pp_node *pp_cached_callee(const struct pp_node *outer, uint32_t id) {
  return outer->callees[id & outer->callee_mask];
}
/* Whether a cached context's calls are by now to be folded. */
bool pp_is_outdated(const struct pp_thread *thread, const struct pp_node *node);
struct pp_node *pp_find_context(const struct pp_thread *thread, uint32_t id);
struct pp_node *pp_continuation_context(struct pp_thread *thread, uint32_t id);
/* Counts calls that no table can take. */
void pp_count_untimed(uint32_t id, uint64_t calls, enum pp_loss why);
