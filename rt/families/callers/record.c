/* Takes the stacks of slow calls, and of calls that may block, and keeps them in live rows. */
#include "rt/families/callers/record.h"

#include "rt/base/hash.h"
#include "rt/core/observer/places.h"
#include "rt/core/probe/budget.h"
#include "rt/core/probe/sampling.h"
#include "rt/core/process/process.h"
#include "rt/core/store/addresses.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/core/store/store.h"
#include "rt/families/callers/budget.h"
#include "rt/os/clock.h"
#include "rt/os/modules.h"
#include "rt/stack/walk.h"

#include <errno.h>

enum {
  ADVANCE_NS = 100 * 1000 * 1000, /* a thread may spend the shares of this much time at once */
  SEEN_STACKS = 1 << 14,
  /* Recursion can make stacks without number. Past the first limit new ones are cut short, and past
   * the second they are left out. */
  WHOLE_STACKS = 2048,
  MOST_STACKS = SEEN_STACKS / 2,
  SHORT_DEPTH = 4,
  MOST_HOLDER_ROWS = 4096, /* in a process */
  JUDGED_SITES = 64,
  KEPT_LOCKS = 32,
  SPARING = 4, /* a thread that is over its budget takes so many times fewer stacks */
  RELEASER_BITS = 1 << 15
};

struct thread_state {
  struct pp_budget budget;
  struct pp_known_pages known;
  struct pp_raw_stacks_row *passed_over; /* marks the latest site that was sampled */
  struct judged_site {
    uint32_t id;
    bool releases;
  } judged[JUDGED_SITES]; /* a cache of releases_a_lock */
  struct kept_lock {
    uint64_t key;
    uint32_t text;
    struct pp_raw_held_stacks_row *row;
  } kept[KEPT_LOCKS]; /* a cache, as this is done before each wait, with locks held */
};

/* The text of each stack seen, by its hash. Ids outlive fork. Added to under the lock. */
static struct seen_stack {
  uint64_t hash;
  uint32_t text;
} seen[SEEN_STACKS];
static unsigned seen_count;

/* The functions that release a lock, by hash. A collision only hides that one is a wrapper. */
static uint8_t releasers[RELEASER_BITS / 8];

static unsigned releaser_bit(const char *function, const char *file) {
  return pp_hash_string(pp_hash_string(0, function), file) % RELEASER_BITS;
}

bool pp_callers_bind(struct profpass_site *site, struct pp_hook *hook) {
  (void)hook;
  if (site->kind == PROFPASS_KIND_LOCK && (site->flags & PROFPASS_SITE_SILENT)) {
    unsigned bit = releaser_bit(site->function, site->file);
    __atomic_fetch_or(&releasers[bit / 8], 1U << bit % 8, __ATOMIC_RELAXED);
  }
  return false;
}

static bool releases_a_lock(const struct pp_site_key *site) {
  unsigned bit = releaser_bit(site->function, site->file);
  return __atomic_load_n(&releasers[bit / 8], __ATOMIC_RELAXED) >> bit % 8 & 1;
}

/* The stack's entry, or the free one where it belongs. */
static struct seen_stack *entry_for(uint64_t hash) {
  for (uint64_t at = hash;; at++) {
    struct seen_stack *entry = &seen[at % SEEN_STACKS];
    if (!__atomic_load_n(&entry->text, __ATOMIC_ACQUIRE) || entry->hash == hash)
      return entry;
  }
}

static uint32_t known_text(uint64_t hash) {
  const struct seen_stack *entry = entry_for(hash);
  uint32_t text = __atomic_load_n(&entry->text, __ATOMIC_ACQUIRE);
  return text && entry->hash == hash ? text : 0;
}

static bool has_seen(unsigned count) {
  return __atomic_load_n(&seen_count, __ATOMIC_RELAXED) >= count;
}

static uint32_t add_text(const struct pp_stack *stack) {
  if (has_seen(MOST_STACKS)) {
    pp_lose(PP_LOSS_ROWS);
    return 0;
  }
  pp_lock();
  struct seen_stack *entry = entry_for(stack->hash);
  if (!entry->text && !has_seen(MOST_STACKS)) {
    entry->hash = stack->hash;
    PP_PUBLISH(entry->text, pp_intern_addresses(stack->calls, stack->count));
    __atomic_fetch_add(&seen_count, 1, __ATOMIC_RELAXED);
  }
  uint32_t text = entry->text;
  pp_unlock();
  return text;
}

/* The id of the text of the stack that leads to a call, or 0. */
static uint32_t take_stack(struct thread_state *state, const struct pp_frame *frame) {
  struct pp_stack stack;
  unsigned depth = has_seen(WHOLE_STACKS) ? SHORT_DEPTH : PP_STACK_DEPTH;
  /* A call that its thread's end closes has left the stack, and another may have taken its place.
   */
  if (!pp_walk(frame->address, depth, &state->known, &stack) ||
      *(const uintptr_t *)frame->address != frame->return_address)
    return 0;
  uint32_t text = known_text(stack.hash);
  return text ? text : add_text(&stack);
}

/* An injected clock says nothing of cost, and may count its readings. */
static uint64_t cost_clock(void) {
  return pp_clock.kind == PP_CLOCK_INJECTED ? 0 : pp_now();
}

/* Null for the calls that get no stack. Annotated functions and regions have the call tree. */
static struct thread_state *state_for(struct pp_thread *thread, const struct pp_site_key *site) {
  if (site->kind == PROFPASS_KIND_FUNCTION || site->kind == PROFPASS_KIND_REGION || !pp_recording())
    return NULL;
  struct thread_state *state = thread->family[PROFPASS_FAMILY_CALLERS];
  if (!state && (state = pp_thread_alloc(thread, sizeof *state))) {
    state->budget.advance = pp_ns_to_ticks(ADVANCE_NS);
    state->budget.random = thread->random;
    thread->family[PROFPASS_FAMILY_CALLERS] = state;
  }
  pp_note_header_directories(thread);
  return state;
}

/* Charges the time since `start` to a share, if one is given. */
static void pay(struct pp_thread *thread, struct pp_budget *budget, uint64_t start, uint64_t *paid,
                uint64_t earns) {
  uint64_t now = cost_clock();
  uint64_t scale = pp_is_over_budget(thread, now) ? SPARING : 1;
  uint64_t cost = pp_budget_learn(budget, (now - start) * scale);
  thread->live.extra_ticks += cost / scale;
  if (paid)
    pp_budget_pay(paid, start, cost * earns);
}

void pp_callers_slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                          uint64_t weight) {
  uint32_t id = frame->node->head.id;
  const struct pp_site_key *site = pp_site_key(id);
  struct thread_state *state = state_for(thread, site);
  if (!state)
    return;
  struct pp_budget *budget = &state->budget;
  uint64_t now = pp_clock.kind == PP_CLOCK_INJECTED ? 0 : frame->start + ticks;
  /* A context that was slow once may block for ever next time. */
  pp_watch(frame->node, pp_budget_allows(budget, budget->opening_paid, now));
  bool sampled = false;
  weight = pp_budget_weigh(budget, weight, now, &sampled);
  if (!weight) {
    if (!state->passed_over || state->passed_over->site != id ||
        (void *)state->passed_over == thread->spare_row)
      state->passed_over = PP_LIVE_ROW(thread, raw_stacks, id, 0);
    state->passed_over->estimated = true;
    return;
  }
  int saved = errno;
  uint64_t start = cost_clock();
  uint32_t text = take_stack(state, frame);
  if (text) {
    struct pp_raw_stacks_row *row = PP_LIVE_ROW(thread, raw_stacks, id, text);
    if (!pp_has(row->total_ns) && site->kind == PROFPASS_KIND_LOCK)
      row->releases = releases_a_lock(site);
    pp_add(&row->total_ns, (int64_t)weight);
    pp_raise(&row->estimated, weight != ticks);
  }
  pay(thread, budget, start, sampled ? NULL : &budget->every_call_paid, PP_EVERY_CALL_EARNS);
  errno = saved;
}

void pp_callers_opening(struct pp_thread *thread, const struct pp_frame *frame) {
  uint32_t id = frame->node->head.id;
  const struct pp_site_key *site = pp_site_key(id);
  struct thread_state *state = state_for(thread, site);
  if (!state)
    return;
  struct pp_budget *budget = &state->budget;
  uint64_t start = cost_clock();
  bool allowed = pp_budget_allows(budget, budget->opening_paid, start);
  pp_watch(frame->node, allowed);
  if (!allowed)
    return;
  int saved = errno;
  uint32_t text = take_stack(state, frame);
  if (text) {
    /* The call is not open yet, so no reader pairs it with half of this. */
    struct pp_raw_open_stacks_row *row = PP_LIVE_ROW(thread, raw_open_stacks, id, 0, 0, 0);
    if (!pp_has(row->serial) && site->kind == PROFPASS_KIND_LOCK)
      row->releases = releases_a_lock(site);
    row->serial = pp_token_serial(frame->token);
    pp_site_record(text);
    PP_PUBLISH(row->addresses, text);
  }
  pay(thread, budget, start, &budget->opening_paid, PP_OPENING_EARNS);
  errno = saved;
}

/* Only a function that returns with its lock held can be a wrapper for taking it. */
static bool may_wrap_lock(struct pp_thread *thread, uint32_t id, struct pp_origin origin) {
  if (!origin.outer || !pp_recording())
    return false;
  struct thread_state *state = thread->family[PROFPASS_FAMILY_CALLERS];
  if (!state || state->judged[id % JUDGED_SITES].id != id) {
    const struct pp_site_key *site = pp_site_key(id);
    if (!(state = state_for(thread, site)))
      return false;
    state->judged[id % JUDGED_SITES] = (struct judged_site){id, releases_a_lock(site)};
  }
  return !state->judged[id % JUDGED_SITES].releases;
}

static uint32_t origin_text(struct pp_origin origin) {
  struct pp_module module;
  if (!pp_find_module(origin.inner, &module))
    return 0;
  struct pp_stack stack = {.count = 2, .calls = {origin.inner - 1, origin.outer - 1}};
  stack.hash = pp_hash_word(pp_hash_word(module.key, origin.inner), origin.outer);
  if (pp_find_module(origin.outer, &module))
    stack.hash = pp_hash_word(stack.hash, module.key);
  int saved = errno;
  uint32_t text = known_text(stack.hash);
  text = text ? text : add_text(&stack);
  errno = saved;
  return text;
}

void pp_callers_released(struct pp_thread *thread, uint32_t id, const void *lock,
                         struct pp_origin origin, uint64_t waited, uint64_t held) {
  static unsigned rows;
  if (!may_wrap_lock(thread, id, origin))
    return;
  /* Locks that nobody waits for may be without number, and need not be told apart. */
  bool pooled = !waited || __atomic_load_n(&rows, __ATOMIC_RELAXED) >= MOST_HOLDER_ROWS;
  int64_t hash = (int64_t)(pp_hash_word(pp_hash_word(0, origin.inner), origin.outer) >> 1);
  struct pp_raw_holder_stacks_row *row =
      PP_LIVE_ROW(thread, raw_holder_stacks, id, pooled ? 0 : (intptr_t)lock, hash);
  if (!pp_has(row->addresses) && (void *)row != thread->spare_row) {
    row->addresses = origin_text(origin);
    __atomic_fetch_add(&rows, !pooled, __ATOMIC_RELAXED);
  }
  if (waited)
    pp_add(&row->wait_ns, (int64_t)waited);
  if (held)
    pp_add(&row->held_ns, (int64_t)held);
}

void pp_callers_kept(struct pp_thread *thread, uint32_t id, int64_t depth,
                     struct pp_origin origin) {
  if (!may_wrap_lock(thread, id, origin))
    return;
  struct thread_state *state = thread->family[PROFPASS_FAMILY_CALLERS];
  const int64_t keys[] = {id, depth, (int64_t)origin.inner, (int64_t)origin.outer};
  uint64_t key = pp_hash_words(0, keys, sizeof keys / sizeof *keys);
  struct kept_lock *kept = &state->kept[key % KEPT_LOCKS];
  if (kept->key != key) {
    uint32_t text = origin_text(origin);
    void *row = text ? PP_LIVE_ROW(thread, raw_held_stacks, id, 0, 0, 0, depth) : NULL;
    if (!row || row == thread->spare_row)
      return;
    pp_site_record(text);
    *kept = (struct kept_lock){key, text, row};
  }
  PP_PUBLISH(kept->row->addresses, kept->text);
}
