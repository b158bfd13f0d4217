/* Keeps a thread's figures for each lock at each site, and decides which acquisitions are timed.
 *
 * Memory is bounded: a site's first locks have rows of their own, then only locks that are found
 * contended, and the rest share the site's pool.
 *
 * In `auto` mode an uncontended acquisition is timed, with its hold, while they are rare at its
 * site. Otherwise samples are taken, at the pace that the thread's budget sets. */
#include "rt/core/probe/contexts.h"
#include "rt/core/probe/untimed.h"
#include "rt/core/process/process.h"
#include "rt/core/store/addresses.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/store.h"
#include "rt/families/locks/locks.h"
#include "rt/os/clock.h"

enum { LOCKS_PER_SITE = 64, USES_PER_THREAD = 1024, USES_WITH_CONTENDED = 2048 };

static struct pp_lock_site *site_of(const struct pp_thread *thread, uint32_t id) {
  return (struct pp_lock_site *)pp_find_use(thread->family[PROFPASS_FAMILY_LOCKS], id, NULL);
}

/* For a new row, and for one that a reset has emptied. */
static void start_counting(struct pp_thread *thread, struct pp_lock_use *use) {
  struct pp_lock_sites_row *row = use->row;
  row->first_use = __atomic_fetch_add(&pp_locks_process->uses, 1, __ATOMIC_RELAXED);
  row->acquisitions = row->contended = row->wait_ns = 0;
  row->symbol = use->symbol ? use->symbol : PP_ABSENT;
  struct pp_lock_site *site = site_of(thread, use->id);
  row->held_estimated = site->is_sampled ? true : PP_ABSENT;
  struct pp_site_threads_row *share = site->share = PP_SITE_ROW(thread, use->id);
  pp_add(&share->contended, 0);
  pp_add(&share->wait_ns, 0);
}

static uint64_t hash_of(const void *entry) {
  const struct pp_lock_use *use = entry;
  return pp_hash_use(use->id, use->lock);
}

static struct pp_lock_use *add_use(struct pp_thread *thread, uint32_t id, const void *lock) {
  struct pp_thread_locks *locks = thread->family[PROFPASS_FAMILY_LOCKS];
  struct pp_lock_sites_row *row = PP_LIVE_ROW(thread, lock_sites, 0, 0, (intptr_t)lock, id);
  struct pp_lock_use *use =
      (void *)row == thread->spare_row
          ? NULL
          : pp_thread_alloc(thread, lock ? sizeof *use : sizeof(struct pp_lock_site));
  if (!use)
    return NULL;
  *use = (struct pp_lock_use){.lock = lock, .id = id, .row = row};
  use->symbol = pp_name_static(thread, lock);
  if (!pp_thread_index_add(thread, &locks->uses, use, hash_of))
    return NULL;
  locks->use_count += lock != NULL;
  return use;
}

static struct pp_lock_use *use_for_new_lock(struct pp_thread *thread, uint32_t id, const void *lock,
                                            bool contended) {
  const struct pp_thread_locks *locks = thread->family[PROFPASS_FAMILY_LOCKS];
  struct pp_lock_site *site = site_of(thread, id);
  if (!site && !(site = (struct pp_lock_site *)add_use(thread, id, NULL)))
    return NULL;
  if (contended ? locks->use_count >= USES_WITH_CONTENDED
                : site->siblings >= LOCKS_PER_SITE || locks->use_count >= USES_PER_THREAD) {
    site->is_crowded = true;
    return &site->pool;
  }
  struct pp_lock_use *use = add_use(thread, id, lock);
  if (use) {
    site->siblings++;
    use->next = site->pool.next;
    site->pool.next = use;
  }
  return use;
}

/* A pool's row stays empty for as long as the site may have more locks. */
struct pp_lock_use *pp_use_of(struct pp_thread *thread, uint32_t id, const void *lock,
                              bool contended) {
  struct pp_lock_use *use = pp_find_use(thread->family[PROFPASS_FAMILY_LOCKS], id, lock);
  if (!use)
    use = use_for_new_lock(thread, id, lock, contended);
  if (use && !pp_has(use->row->acquisitions))
    start_counting(thread, use);
  return use;
}

/* Of a call that is only counted. It is never 0, which would tell a reader to use the mean of the
 * timed calls, and those include every wait. */
static uint64_t quick_ticks(const struct pp_lock_site *site) {
  uint64_t reading = pp_clock.floor_ticks / 2;
  return site->least_ticks > reading + 1 ? site->least_ticks - reading - 1 : 1;
}

/* For a new context, and for one whose node a reset has emptied. */
static void start_context(const struct pp_thread *thread, struct pp_node *node) {
  struct pp_lock_context *context = node->family;
  struct pp_lock_site *site = context->site;
  *context = (struct pp_lock_context){
      .until = pp_timing() ? 0 : INT64_MAX, .site = site, .sampled_at = pp_now_if_timing()};
  node->mean = (int64_t)quick_ticks(site) * PP_MEAN_SCALE;
  if (site->epoch == thread->live.epoch)
    return;
  site->epoch = thread->live.epoch;
  site->untimed_holds = (struct pp_running_estimate){0};
}

struct pp_node *pp_lock_node(struct pp_thread *thread, const struct profpass_site *site) {
  uint32_t id = site->id;
  struct pp_node *node = pp_callee(thread, id);
  if (!node)
    return NULL;
  struct pp_lock_context *context = node->family;
  if (!context) {
    if (!(context = pp_thread_alloc(thread, sizeof *context)))
      return NULL;
    context->site = site_of(thread, id);
    PP_PUBLISH(node->family, context);
  }
  if (!node->mean)
    start_context(thread, node);
  return node;
}

bool pp_cache_use(struct pp_thread *thread, struct profpass_site *site, const void *callee,
                  const void *lock) {
  static uint32_t hot_sites;
  struct pp_thread_locks *locks = thread->family[PROFPASS_FAMILY_LOCKS];
  uint32_t id = site->id;
  struct pp_node *node = pp_cached_callee(thread->live.cursor, id);
  struct pp_lock_context *context = node->head.id == id ? node->family : NULL;
  if (!context || node->head.calls >= context->until || !node->mean || pp_own.top == locks->deepest)
    return false;
  bool is_crowded = context->site->is_crowded;
  const struct pp_lock_use *use = is_crowded ? &context->site->pool : pp_find_use(locks, id, lock);
  if (!use || !pp_has(use->row->acquisitions))
    return false;
  if (!locks->caches && !(locks->caches = pp_thread_alloc_lines(thread, sizeof *locks->caches)))
    return false;
  pp_own_locks_are(locks);
  if (!__atomic_load_n(&site->number, __ATOMIC_RELAXED))
    PP_PUBLISH(site->number, __atomic_add_fetch(&hot_sites, 1, __ATOMIC_RELAXED));
  struct pp_cached_site *cached = pp_cached_site(locks->caches, site);
  *cached = (struct pp_cached_site){.is_crowded = is_crowded,
                                    .left = (int64_t)(context->until - node->head.calls),
                                    .cursor = thread->live.cursor,
                                    .calls = &node->head.calls,
                                    .callee = callee,
                                    .try_call =
                                        ((const struct pp_lock_operation *)site->binding)->try_call,
                                    .lock = lock,
                                    .acquisitions = &use->row->acquisitions};
  if (!is_crowded)
    *pp_cached_use(locks->caches, site, lock) =
        (struct pp_cached_use){id, lock, cached->acquisitions};
  PP_PUBLISH(cached->id, id);
  return true;
}

void pp_forget_cached_uses(struct pp_thread *thread) {
  const struct pp_thread_locks *locks = thread->family[PROFPASS_FAMILY_LOCKS];
  struct pp_lock_caches *caches = locks ? locks->caches : NULL;
  for (unsigned i = 0; caches && i < PP_CACHED_USES; i++)
    caches->uses[i].id = caches->sites[i % PP_CACHED_SITES].id = 0;
}

static void mark_as_sampled(struct pp_lock_site *site) {
  site->is_sampled = true;
  for (struct pp_lock_use *use = &site->pool; use; use = use->next)
    if (pp_has(use->row->acquisitions))
      use->row->held_estimated = true;
}

uint64_t pp_lock_sampled(struct pp_thread *thread, struct pp_node *node, uint64_t ticks,
                         uint64_t now) {
  struct pp_lock_context *context = node->family;
  struct pp_lock_site *site = context->site;
  if (ticks < thread->long_ticks && (!site->least_ticks || ticks < site->least_ticks))
    site->least_ticks = (uint32_t)ticks + 1;
  uint64_t skipped = pp_credit_untimed(thread, node, quick_ticks(site)) + context->waiters;
  uint64_t skip = pp_pace_skip(thread, &context->pace, node->head.calls, now);
  context->waiters = 0;
  context->sampled_at = now;
  context->until = node->head.calls + skip;
  if (skip && !site->is_sampled)
    mark_as_sampled(site);
  return skipped;
}

uint64_t pp_add_timed_hold(const struct pp_timed_hold *hold, uint64_t now) {
  struct pp_lock_sites_row *row = hold->use->row;
  uint64_t reading = pp_clock.kind == PP_CLOCK_INJECTED ? 0 : pp_clock.floor_ticks / 2;
  /* A hold that began before a reset, or by another core's clock, is left out. */
  if (!pp_has(row->acquisitions) || (int64_t)(now - hold->start) < 0)
    return 0;
  uint64_t ticks = now - hold->start > reading ? now - hold->start - reading : 0;
  if (hold->sampled) {
    /* A sample that was interrupted cannot stand for more time than there was. */
    unsigned __int128 others = (unsigned __int128)ticks * hold->skipped;
    uint64_t credit = others < hold->skipped_ticks ? (uint64_t)others : hold->skipped_ticks;
    hold->sampled->site->untimed_holds.ticks += (int64_t)credit;
    hold->sampled->sampled_at = now;
    ticks += credit;
  }
  pp_add(&row->held_ns, (int64_t)ticks);
  return ticks;
}

uint64_t pp_add_seen_hold(struct pp_thread *thread, const struct pp_hold *hold, uint64_t now) {
  uint32_t id = (uint32_t)hold->row.site;
  struct pp_lock_site *site = site_of(thread, id);
  if (!site || !site->is_sampled || site->epoch != thread->live.epoch ||
      (hold->stamp && (int64_t)(hold->stamp - pp_data_start()) < 0))
    return 0;
  pp_add_sighting(&site->untimed_holds.sightings, hold->stamp, now);
  int64_t missed = pp_catch_up(&site->untimed_holds);
  struct pp_lock_use *use =
      missed ? pp_use_of(thread, id, (const void *)hold->row.lock, false) : NULL;
  if (use)
    pp_add(&use->row->held_ns, missed);
  return (uint64_t)missed;
}
