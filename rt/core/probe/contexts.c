/* Finds, makes and caches contexts.
 *
 * Functions that call each other in every order, as an interpreter's do, have contexts without
 * number. A thread that cannot afford them calls those sites tangled, and folds a call from one to
 * another as if it were recursive. Such calls are counted, and only the observer times them. */
#include "rt/core/probe/contexts.h"

#include "rt/base/hash.h"
#include "rt/core/probe/budget.h"
#include "rt/core/probe/sampling.h"
#include "rt/core/probe/timings.h"
#include "rt/core/process/process.h"
#include "rt/core/store/sites.h"
#include "rt/core/store/store.h"
#include "rt/os/settings.h"

/* Fills the empty slots of caches, so that the probe needs no test for null. No site has its id. */
static struct pp_node no_node = {.head.id = PP_ID_PENDING - 1};

static struct pp_node *no_callees[1] = {&no_node};

enum {
  FIRST_CALLEES = 4,
  MOST_CALLEES = 4096,
  UNFOLDED_NODES = 1024,  /* on a thread */
  UNFOLDED_CONTEXTS = 32, /* of a site */
  MANY_NODES = 24576,     /* past which every call that needs another is folded */
  NODE_COST = 40          /* to make one and report it, in pairs of clock readings */
};

struct pp_node *pp_node_new(struct pp_thread *thread) {
  /* An odd number of lines apart, so that the nodes' first lines spread over the whole cache. */
  size_t lines = (sizeof(struct pp_node) + PP_CACHE_LINE - 1) / PP_CACHE_LINE | 1;
  struct pp_node *node = pp_thread_alloc_lines(thread, lines * PP_CACHE_LINE);
  if (!node)
    return NULL;
  for (unsigned i = 0; i < PROFPASS_NODE_SLOTS; i++)
    node->head.kids[i] = &no_node.head;
  node->callees = no_callees;
  return node;
}

static void widen_callees(struct pp_thread *thread, struct pp_node *outer) {
  uint32_t count = outer->callee_mask ? 2 * (outer->callee_mask + 1) : FIRST_CALLEES;
  struct pp_node **callees = pp_thread_alloc(thread, count * sizeof(struct pp_node *));
  if (!callees)
    return;
  for (uint32_t i = 0; i < count; i++)
    callees[i] = outer->callees[i & outer->callee_mask];
  PP_PUBLISH(outer->callees, callees);
  PP_PUBLISH(outer->callee_mask, count - 1);
  outer->callee_misses = 0;
}

/* The cache doubles when it has missed twice as often as it has slots, so a caller pays for its
 * memory with calls. Ids are dense, so it soon stops missing. */
void pp_remember_callee(struct pp_thread *thread, struct pp_node *node) {
  struct pp_node *outer = thread->live.cursor;
  if (++outer->callee_misses > 2 * outer->callee_mask && outer->callee_mask + 1 < MOST_CALLEES)
    widen_callees(thread, outer);
  if (outer->callee_mask)
    outer->callees[node->head.id & outer->callee_mask] = node;
}

static uint64_t hash_key(const struct pp_node *parent, uint32_t caller, uint32_t id) {
  return pp_hash_word((uintptr_t)parent << 16, (uint64_t)caller << 44 | id);
}

static uint64_t hash_node(const void *entry) {
  const struct pp_node *node = entry;
  return hash_key(node->parent, node->caller, node->head.id);
}

static bool is_tangled(const struct pp_node *node) {
  return node->timings && node->timings->is_tangled;
}

bool pp_is_outdated(const struct pp_thread *thread, const struct pp_node *node) {
  return is_tangled(node) && !(node->head.flags & PP_NODE_FOLDED) &&
         is_tangled(thread->live.cursor);
}

/* Among folded calls no time flows, so each site needs one node, and all of them fit in a cache. */
static uint32_t caller_of(const struct pp_thread *thread, uint32_t id) {
  const struct pp_node *cursor = thread->live.cursor;
  const struct pp_timings *site =
      cursor->head.flags & PP_NODE_FOLDED ? pp_find_timings(thread, id) : NULL;
  return site && site->is_tangled ? id : cursor->head.id;
}

static struct pp_node *find(const struct pp_thread *thread, uint32_t id, bool continuation) {
  const struct pp_node *parent = pp_anchor(thread->live.cursor);
  uint32_t caller = caller_of(thread, id);
  struct pp_node *node = NULL;
  PP_EACH_CANDIDATE (thread->nodes, hash_key(parent, caller, id), node) {
    if (node->head.id == id && node->parent == parent && node->caller == caller &&
        pp_is_continuation(node) == continuation && !pp_is_outdated(thread, node))
      return node;
  }
  return NULL;
}

struct pp_node *pp_find_context(const struct pp_thread *thread, uint32_t id) {
  return find(thread, id, false);
}

static const struct pp_node *open_context(const struct pp_node *node, uint32_t id) {
  while (node && node->head.id != id)
    node = node->parent;
  return node;
}

static bool may_only_count(uint32_t id) {
  return pp_settings.mode != PP_MODE_EXACT &&
         profpass_may_sample(pp_site_key(id)->kind, pp_site_key(id)->api);
}

static void count_context(struct pp_thread *thread, uint32_t id, struct pp_timings *site,
                          bool closes_cycle) {
  if (pp_clock.kind != PP_CLOCK_INJECTED)
    thread->live.extra_ticks += NODE_COST * pp_clock.floor_ticks;
  site->contexts++;
  site->is_in_cycle |= closes_cycle;
  uint32_t nodes = thread->last_node->number;
  bool is_crowded = nodes > MANY_NODES;
  bool has_many_orders =
      site->is_in_cycle && site->contexts > UNFOLDED_CONTEXTS && nodes > UNFOLDED_NODES;
  if (!(is_crowded || has_many_orders) || !may_only_count(id))
    return;
  if (pp_timing() && !pp_is_over_budget(thread, pp_now()))
    return;
  site->is_tangled = true;
  const struct pp_node *caller = thread->live.cursor;
  if (is_crowded && caller->timings && may_only_count(caller->head.id))
    caller->timings->is_tangled = true;
}

static struct pp_node *find_or_make(struct pp_thread *thread, uint32_t id, bool continuation) {
  struct pp_node *node = find(thread, id, continuation);
  if (node)
    return node;
  struct pp_node *parent = pp_anchor(thread->live.cursor);
  /* A handler's longjmp may have cut the last addition short. */
  while (thread->last_node->next)
    thread->last_node = thread->last_node->next;
  if (!pp_has_room_for_contexts(thread) || parent->depth >= PP_MAX_TREE_DEPTH ||
      !pp_site_record(id))
    return NULL;
  struct pp_timings *timings = pp_timings_of(thread, id);
  node = timings ? pp_node_new(thread) : NULL;
  if (!node)
    return NULL;

  node->outermost = open_context(parent, id);
  count_context(thread, id, timings, node->outermost && id != thread->live.cursor->head.id);
  uint32_t flags = pp_timing() && may_only_count(id) ? PP_NODE_MAY_SAMPLE : 0;
  if (timings->is_tangled && is_tangled(thread->live.cursor)) {
    flags = PP_NODE_FOLDED | (node->outermost ? 0 : PP_NODE_UNPLACED);
    node->outermost = node->outermost ? node->outermost : parent;
  }
  bool recursive = node->outermost != NULL;
  node->head.id = id;
  node->head.flags =
      flags | (recursive ? PP_NODE_RECURSIVE : 0) | (continuation ? PP_NODE_CONTINUATION : 0);
  node->timings = timings;
  node->parent = parent;
  node->caller = caller_of(thread, id);
  node->depth = parent->depth + !recursive;
  node->number = thread->last_node->number + 1;
  pp_sampling_start(node);
  PP_PUBLISH(thread->last_node->next, node);
  thread->last_node = node;
  return pp_thread_index_add(thread, &thread->nodes, node, hash_node) ? node : NULL;
}

struct pp_node *pp_context(struct pp_thread *thread, uint32_t id) {
  return find_or_make(thread, id, false);
}

struct pp_node *pp_callee(struct pp_thread *thread, uint32_t id) {
  struct pp_node *node = pp_cached_callee(thread->live.cursor, id);
  /* A context's first call is to miss the cache, so that `opening` hears of it. */
  if (node->head.id != id && (node = pp_context(thread, id)) &&
      (node->head.calls || node->only_counted))
    pp_remember_callee(thread, node);
  return node;
}

struct pp_node *pp_continuation_context(struct pp_thread *thread, uint32_t id) {
  return find_or_make(thread, id, true);
}

void pp_count_untimed(uint32_t id, uint64_t calls, enum pp_loss why) {
  struct pp_live_site *record = pp_site_record(id);
  if (!record)
    return;
  __atomic_fetch_add(&record->untimed, calls, __ATOMIC_RELAXED);
  if (pp_timing())
    pp_lose(why);
}
