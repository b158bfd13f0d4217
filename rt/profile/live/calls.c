/* Reads one thread's calling contexts and open calls into `tree`, `site_threads` and
 * `open_calls`. */
#include "rt/base/value.h"
#include "rt/os/settings.h"
#include "rt/profile/live/reader.h"

/* A node's figures, copied once because the writer may go on. Times are ticks. */
struct context {
  uint32_t id, caller, parent;
  bool recursive, continuation, estimated, timed, used;
  uint32_t flags;
  int64_t calls, only_counted, batch, covered, ticks, mean;
  struct pp_sightings sightings;
  int64_t innermost_ticks;
  int64_t sampled_ticks;                     /* `ticks` before looks and callers had their say */
  uint64_t seen_at;                          /* 0 unless a look found its latest call open */
  int64_t missed_inside;                     /* what looks have added to its children */
  int64_t measured_inside, estimated_inside; /* the times of its children that are not recursive */
  int64_t row;                               /* in `tree` */
};

struct walk {
  struct pp_live_reader *reader;
  const struct pp_live_thread *thread;
  bool stale; /* reset, but not cleared yet */
  struct context *contexts;
  size_t count;
  int64_t depth; /* open calls so far */
};

static void copy_contexts(struct walk *walk, struct pp_vector *memory) {
  struct pp_live_reader *reader = walk->reader;
  for (const struct pp_node *node = PP_LIVE_AT(reader, walk->thread->root); node;
       node = PP_LIVE_AT(reader, node->next)) {
    const struct pp_node *parent = PP_LIVE_AT(reader, node->parent);
    uint32_t parent_number = parent ? parent->number : 0;
    if (node->number != walk->count || (walk->count && parent_number >= walk->count)) {
      pp_live_damaged(reader);
      return;
    }
    struct context *context = pp_vector_grow(memory, sizeof *context);
    if (!context) {
      reader->profile->failed = true;
      return;
    }
    walk->contexts = memory->data;
    *context = (struct context){.id = node->head.id,
                                .caller = node->caller,
                                .parent = walk->count++ ? parent_number : 0,
                                .recursive = node->head.flags & PP_NODE_RECURSIVE,
                                .continuation = pp_is_continuation(node),
                                .flags = node->head.flags,
                                .row = PP_ABSENT};
    if (walk->stale)
      continue;
    context->covered = pp_live_bound((int64_t)node->covered);
    context->ticks = pp_live_bound(node->ticks);
    context->calls = pp_live_bound((int64_t)node->head.calls);
    context->mean = pp_live_bound(node->mean);
    context->estimated = node->head.flags & PP_NODE_ESTIMATED;
    context->timed = context->covered || context->ticks;
    if (reader->header->version == 1)
      continue;
    context->only_counted = pp_live_bound((int64_t)node->only_counted);
    context->batch = pp_live_bound((int64_t)node->batch);
    context->seen_at = node->seen_call == node->head.calls ? node->seen_at : 0;
    context->innermost_ticks = pp_live_bound(node->innermost_ticks);
    context->sightings = (struct pp_sightings){pp_live_bound(node->sightings.ticks),
                                               pp_live_bound(node->sightings.calls),
                                               pp_live_bound(node->sightings.chance_ticks)};
  }
}

static struct context *context_of(const struct walk *walk, const struct pp_node *address) {
  const struct pp_node *node = PP_LIVE_AT(walk->reader, address);
  uint32_t number = node ? node->number : UINT32_MAX;
  return number < walk->count ? &walk->contexts[number] : NULL;
}

static void add_open_call(struct walk *walk, struct context *context, int64_t ticks,
                          int64_t serial) {
  struct pp_live_reader *reader = walk->reader;
  int64_t site = pp_live_site(reader, context->id);
  if (!pp_has(site))
    return;
  context->used = true;
  struct pp_open_calls_row *row = PP_FIND(reader->profile, open_calls, reader->rank, reader->pid,
                                          walk->thread->number, walk->depth - 1, site);
  if (!row) {
    row = PP_ROW(reader->profile, open_calls, reader->rank, reader->pid, walk->thread->number,
                 walk->depth++, site);
    row->open_ns = pp_live_ns(reader, ticks);
    row->serial = serial;
  }
  pp_add(&row->repeats, 1);
}

/* Adds the calls that were only counted: those that lead from `from`, a timed call, to `to`. */
static void add_counted_calls(struct walk *walk, const struct context *from, struct context *to) {
  enum { MOST = 128 };
  uint32_t path[MOST];
  unsigned length = 0;
  if (!to || to == from)
    return;
  const struct context *stop = from->recursive ? &walk->contexts[from->parent] : from;
  for (; to != stop && to != walk->contexts && length < MOST; to = &walk->contexts[to->parent])
    path[length++] = (uint32_t)(to - walk->contexts);
  /* Between two steps of a probe, the cursor can be outside the top frame. */
  if (to != stop && length < MOST)
    return;
  while (length) {
    struct context *context = &walk->contexts[path[--length]];
    int64_t ticks = context->seen_at && !context->recursive
                        ? pp_live_since(walk->reader, context->seen_at, walk->reader->now)
                        : PP_ABSENT;
    add_open_call(walk, context, ticks, PP_ABSENT);
    /* A function gets this time from its sightings. */
    if (ticks > 0 && context->estimated && !(context->flags & PP_NODE_MAY_SAMPLE))
      context->ticks = pp_live_bound(context->ticks + ticks);
  }
}

static void read_open_calls(struct walk *walk) {
  struct pp_live_reader *reader = walk->reader;
  const struct pp_live_thread *thread = walk->thread;
  const struct pp_frame *first = thread->frames;
  /* While the frames move to a larger block, `top` and `frames` disagree. */
  uint64_t count = ((uintptr_t)thread->top - (uintptr_t)first) / sizeof *first + 1;
  bool was_changing = reader->changing;
  reader->changing = true;
  const struct pp_frame *frames = pp_live_at(reader, first, count * sizeof *first);
  const struct context *inner = walk->contexts;
  for (uint64_t i = 1; frames && i < count; i++) {
    struct pp_frame frame = frames[i];
    struct context *context = context_of(walk, frame.node);
    if (!context || context == walk->contexts)
      break;
    add_counted_calls(walk, inner, context_of(walk, frame.outer));
    inner = context;
    context->calls += walk->stale && !context->continuation;
    if (reader->header->mode == PP_MODE_COUNT) {
      add_open_call(walk, context, PP_ABSENT, PP_ABSENT);
      continue;
    }
    int64_t ticks = pp_live_since(reader, frame.start, reader->now);
    add_open_call(walk, context, ticks, pp_token_serial(frame.token));
    context->ticks = pp_live_bound(context->ticks + ticks);
    context->covered += !(frame.token & PP_TOKEN_GENERAL) || frame.weight;
    context->timed = true;
  }
  add_counted_calls(walk, inner, context_of(walk, thread->cursor));
  reader->changing = was_changing;
}

/* Extends each time to the calls that no sample covers yet. */
static void estimate_the_rest(struct context *context) {
  int64_t rest = context->calls - context->covered;
  if (rest <= 0 || !context->covered)
    return;
  __int128 ticks = context->mean ? (__int128)rest * context->mean / PP_MEAN_SCALE
                                 : (__int128)rest * context->ticks / context->covered;
  context->ticks = pp_live_bound(context->ticks + (ticks > INT64_MAX / 2 ? 0 : (int64_t)ticks));
  context->estimated = true;
}

/* The long calls that fell between a context's samples fell between those around it too. */
static void add_missed_calls(struct context *context, struct context *parent) {
  int64_t missed =
      pp_missed_ticks(&context->sightings, context->ticks, context->flags & PP_NODE_UNEVEN);
  int64_t room = context->sightings.ticks - context->ticks;
  pp_raise(&missed, context->missed_inside < room ? context->missed_inside : room);
  if (missed <= 0)
    return;
  context->ticks += missed;
  parent->missed_inside = pp_live_bound(parent->missed_inside + missed);
}

/* Looks cannot tell which recursive calls are open. */
static void take_excess(struct context *context, const struct context *root) {
  if (!context->recursive && !context->continuation)
    context->ticks -=
        pp_excess_ticks(&context->sightings, context->ticks, &root->sightings, root->ticks);
}

/* An estimate must hold what was measured inside it, and fit in what its caller took. */
static void fit_estimates(struct walk *walk) {
  for (size_t i = walk->count; --i;) {
    struct context *context = &walk->contexts[i];
    struct context *parent = &walk->contexts[context->parent];
    if (context->estimated && context->timed && (context->flags & PP_NODE_MAY_SAMPLE)) {
      take_excess(context, walk->contexts);
      add_missed_calls(context, parent);
    }
    if (context->estimated && context->timed)
      pp_raise(&context->ticks, context->measured_inside);
    int64_t *sum = context->estimated ? &parent->estimated_inside : &parent->measured_inside;
    if (!context->recursive)
      *sum = pp_live_bound(*sum + context->ticks);
  }
  for (size_t i = 1; i < walk->count; i++) {
    struct context *context = &walk->contexts[i];
    const struct context *parent = &walk->contexts[context->parent];
    int64_t room = parent->ticks - parent->measured_inside;
    if (context->estimated && !context->recursive && parent->timed && room > 0 &&
        parent->estimated_inside > room)
      context->ticks = (int64_t)((__int128)context->ticks * room / parent->estimated_inside);
  }
}

/* Looks cannot mend the samples of recursive calls, but those must hold what was timed inside them.
 * What a site lacks goes to the first way by which it was called. That is older than all ways out
 * of it, so one pass takes the time back to the parent. */
static void balance_recursion(struct walk *walk) {
  struct pp_profile flows = {0}; /* by site and parent: `self_ns`, and the first way in `calls` */
  bool is_estimated = false;
  for (size_t i = 1; i < walk->count; i++) {
    const struct context *it = &walk->contexts[i];
    if (!it->recursive || !it->timed || it->id == walk->contexts[it->parent].id)
      continue;
    pp_lower(&PP_ROW(&flows, site_threads, it->id, it->parent, 0, 0)->calls, (int64_t)i);
    is_estimated |= it->estimated;
  }
  for (size_t i = walk->count; is_estimated && --i;) {
    struct context *it = &walk->contexts[i];
    if (!it->timed || it->caller == it->id)
      continue;
    struct pp_site_threads_row *own =
        it->recursive ? PP_FIND(&flows, site_threads, it->id, it->parent, 0, 0) : NULL;
    if (own)
      pp_add(&own->self_ns, it->ticks);
    if (own && own->calls == (int64_t)i && own->self_ns < 0) {
      it->ticks = pp_live_bound(it->ticks - own->self_ns);
      it->estimated = true;
    }
    struct pp_site_threads_row *caller =
        PP_FIND(&flows, site_threads, it->caller, it->parent, 0, 0);
    if (caller)
      pp_add(&caller->self_ns, -it->ticks);
  }
  walk->reader->profile->failed |= flows.failed;
  pp_profile_free(&flows);
}

static void add_sightings(struct pp_sightings *to, const struct pp_sightings *part, int sign) {
  to->ticks += sign * part->ticks;
  to->calls += sign * part->calls;
  to->chance_ticks += sign * part->chance_ticks;
}

/* In a series, only what is new is fitted. Else a second of missed calls would pass for chance in
 * an old run, and an hour's could be put right all at once. */
static void settle_times(struct walk *walk) {
  const struct pp_vector *kept = walk->reader->earlier;
  const struct context *earlier = kept ? kept->data : NULL;
  size_t known = kept ? kept->size / sizeof *earlier : 0;
  for (size_t i = 0; i < walk->count; i++) {
    struct context *context = &walk->contexts[i];
    context->timed &= !i || !(context->flags & PP_NODE_FOLDED);
    estimate_the_rest(context);
    context->sampled_ticks = context->ticks;
    if (i < known) {
      context->ticks = pp_live_bound(context->ticks - earlier[i].sampled_ticks);
      add_sightings(&context->sightings, &earlier[i].sightings, -1);
    }
  }
  fit_estimates(walk);
  balance_recursion(walk);
  for (size_t i = 0; i < walk->count && i < known; i++) {
    walk->contexts[i].ticks = pp_live_bound(walk->contexts[i].ticks + earlier[i].ticks);
    add_sightings(&walk->contexts[i].sightings, &earlier[i].sightings, 1);
  }
}

static struct pp_site_threads_row *share_of(const struct walk *walk, int64_t site) {
  struct pp_live_reader *reader = walk->reader;
  return PP_ROW(reader->profile, site_threads, site, reader->rank, reader->pid,
                walk->thread->number);
}

/* Adds to the self time of site `id` under `parent`. Recursive calls of the parent's own site
 * share the parent's row for this. */
static void add_self(const struct walk *walk, const struct context *parent, uint32_t id, int64_t ns,
                     bool estimated) {
  struct pp_profile *profile = walk->reader->profile;
  int64_t site = pp_live_site(walk->reader, id);
  if (!pp_has(site))
    return;
  struct pp_tree_row *row = id == parent->id ? PP_AT(profile, tree, parent->row)
                                             : PP_ROW(profile, tree, parent->row, site, 1);
  if (row) {
    pp_add(&row->self_ns, ns);
    pp_raise(&row->estimated, estimated);
  }
  struct pp_site_threads_row *share = share_of(walk, site);
  pp_add(&share->self_ns, ns);
  pp_raise(&share->estimated, estimated);
}

/* Whether an error in a context's time would show in its caller's self time. */
static bool is_felt_by(const struct context *context, const struct context *parent) {
  enum { PARTS = 100 };
  return context->caller != parent->id ||
         parent->estimated_inside > (parent->ticks - parent->measured_inside) / PARTS;
}

static void add_context(const struct walk *walk, struct context *context) {
  struct pp_live_reader *reader = walk->reader;
  struct pp_profile *profile = reader->profile;
  const struct context *parent = &walk->contexts[context->parent];
  int64_t site = pp_live_site(reader, context->id);
  if (!pp_has(site))
    return;
  int64_t above = parent->row;
  int64_t caller = pp_live_site(reader, context->caller);
  if (!context->recursive && context->caller != parent->id && pp_has(caller))
    above = pp_profile_insert(profile, PP_TABLE_tree, (const int64_t[]){above, caller, 1});

  int64_t ns = context->timed ? pp_live_ns(reader, context->ticks) : PP_ABSENT;
  int64_t own = context->recursive ? PP_ABSENT : ns;
  int64_t calls = context->calls + context->only_counted;
  context->estimated |= context->timed && context->only_counted;
  pp_add(&((struct pp_live_name *)reader->names.data)[context->id].only_counted,
         context->only_counted);
  struct pp_tree_row row = {.parent = above,
                            .site = site,
                            .recursive = context->recursive,
                            .calls = calls,
                            .total_ns = own,
                            .self_ns = own,
                            .estimated = context->estimated};
  context->row = pp_profile_add(profile, PP_TABLE_tree, &row.parent);
  struct pp_site_threads_row *share = share_of(walk, site);
  pp_add(&share->calls, calls);
  pp_add(&share->total_ns, own);
  pp_add(&share->self_ns, own);
  pp_raise(&share->estimated, context->estimated);

  if (!context->timed || context->caller == context->id)
    return;
  if (context->recursive)
    add_self(walk, parent, context->id, ns, context->estimated);
  add_self(walk, parent, context->caller, -ns, context->estimated && is_felt_by(context, parent));
}

/* Where calls were folded, nothing is known to flow in or out. Self time is then what looks found,
 * and a total is known only if the site was surely open already at each such call. */
static void settle_folded_sites(const struct walk *walk) {
  struct pp_live_reader *reader = walk->reader;
  struct pp_profile folded = {0};
  int64_t seen = 0;
  for (const struct context *it = walk->contexts + 1; it < walk->contexts + walk->count; it++) {
    seen |= it->innermost_ticks;
    if (!(it->flags & PP_NODE_FOLDED) || !it->calls)
      continue;
    PP_ROW(&folded, site_threads, it->caller, 0, 0, 0)->self_ns = 0;
    PP_ROW(&folded, site_threads, it->id, 0, 0, 0)->self_ns = 0;
    if (it->flags & PP_NODE_UNPLACED)
      PP_ROW(&folded, site_threads, it->id, 0, 0, 0)->estimated = true;
    pp_live_add_loss(reader, PP_LOSS_FOLDED, (uint64_t)it->calls);
  }
  for (size_t i = 1; PP_COUNT(&folded, site_threads) && i < walk->count; i++) {
    struct pp_site_threads_row *sum = PP_FIND(&folded, site_threads, walk->contexts[i].id, 0, 0, 0);
    if (sum)
      pp_add(&sum->self_ns, walk->contexts[i].innermost_ticks);
  }
  PP_EACH_ROW (&folded, site_threads, sum) {
    int64_t site = pp_live_site(reader, sum->site);
    if (!pp_has(site))
      continue;
    struct pp_site_threads_row *share = share_of(walk, site);
    share->self_ns = seen ? pp_live_ns(reader, sum->self_ns) : PP_ABSENT;
    share->estimated = true;
    pp_raise(&share->total_ns, share->self_ns);
    ((struct pp_live_name *)reader->names.data)[sum->site].lacks_total |= pp_has(sum->estimated);
  }
  reader->profile->failed |= folded.failed;
  pp_profile_free(&folded);
}

uint64_t pp_live_read_calls(struct pp_live_reader *reader, const struct pp_live_thread *thread,
                            int64_t lifetime) {
  struct pp_vector memory = {0};
  struct walk walk = {.reader = reader, .thread = thread, .stale = thread->epoch != reader->epoch};
  uint64_t calls = 0;
  copy_contexts(&walk, &memory);
  if (walk.count) {
    walk.contexts[0].ticks = lifetime;
    walk.contexts[0].timed = true;
    read_open_calls(&walk);
    settle_times(&walk);
    for (size_t i = walk.count; --i;) {
      struct context *context = &walk.contexts[i];
      context->used |= context->calls || context->only_counted || context->timed;
      walk.contexts[context->parent].used |= context->used;
      calls += (uint64_t)(context->calls +
                          context->only_counted / (context->batch > 0 ? context->batch : 1));
    }
    for (size_t i = 1; i < walk.count; i++)
      if (walk.contexts[i].used)
        add_context(&walk, &walk.contexts[i]);
    settle_folded_sites(&walk);
  }
  pp_vector_free(reader->earlier ? reader->earlier : &memory);
  if (reader->earlier)
    *reader->earlier = memory;
  return calls;
}
