/* Derives an MPI profile's figures by rank and its waiting times. docs/internals/methods.md gives
 * the method. */
#include "rt/report/views/mpi/derive.h"

#include "rt/base/histogram.h"
#include "rt/base/sort.h"
#include "rt/base/value.h"
#include "rt/profile/tables/mpi.h"
#include "rt/report/views/mpi/clocks.h"

#include <string.h>

enum {
  NEAR_CLASSES = 4 << PP_MPI_SIZE_BITS, /* sizes within a factor of 16 can be compared */
  /* A good transfer, and one worse than any network's. */
  QUICK_NS = 1000,
  QUICK_BYTES_PER_NS = 2,
  SLOW_NS = 200000,
  SLOW_NS_PER_BYTE = 20,
  MOST_PAIRS = 1 << 18,
  LEAST_PEERS = 6
};

#define MOST ((int64_t)1 << 56)

int64_t pp_mpi_sane(int64_t value) {
  return value < 0 ? 0 : value > MOST ? MOST : value;
}

int64_t pp_mpi_scale(int64_t value, int64_t part, int64_t whole) {
  double result =
      whole > 0 ? (double)pp_mpi_sane(value) * (double)pp_mpi_sane(part) / (double)whole : 0;
  return result < (double)MOST ? (int64_t)result : MOST;
}

static void add_share(struct pp_profile *into, int64_t key, int64_t rank,
                      const struct pp_site_threads_row *share) {
  pp_profile_add(into, PP_TABLE_mpi_calls,
                 (const int64_t[]){key, rank, share->calls, share->total_ns});
}

static void spread(struct pp_profile *profile, enum pp_table_id table,
                   const struct pp_profile *shares) {
  pp_profile_clear(profile, table);
  PP_EACH_ROW (shares, mpi_calls, row)
    pp_profile_add(profile, table,
                   (const int64_t[]){row->name, 1, row->calls, row->calls, row->calls, row->rank,
                                     row->total_ns, row->total_ns, row->total_ns, row->rank});
}

/* Sums site_threads by rank. In the two scratch profiles, `name` holds a site or a thread. */
static void fold_ranks(struct pp_profile *profile, struct pp_profile *sites,
                       struct pp_profile *threads) {
  pp_profile_clear(profile, PP_TABLE_mpi_calls);
  PP_EACH_ROW (profile, site_threads, share) {
    const struct pp_mpi_threads_row *thread =
        PP_FIND(profile, mpi_threads, share->pid, share->thread);
    if (!thread && PP_COUNT(profile, mpi_threads))
      continue;
    int64_t rank = thread ? thread->rank : share->rank;
    add_share(sites, share->site, rank, share);
    if (pp_mpi_is_site(profile, share->site)) {
      add_share(profile, PP_AT(profile, sites, share->site)->name, rank, share);
      add_share(threads, share->thread, rank, share);
    }
  }
  spread(profile, PP_TABLE_mpi_site_spread, sites);
  spread(profile, PP_TABLE_mpi_call_spread, profile);

  PP_EACH_ROW (profile, mpi_ranks, row) {
    row->calls = 0;
    row->mpi_ns = row->calls_ns = PP_COUNT(profile, mpi_times) ? 0 : PP_ABSENT;
  }
  PP_EACH_ROW (threads, mpi_calls, share) {
    struct pp_mpi_ranks_row *row = PP_ROW(profile, mpi_ranks, share->rank);
    pp_add(&row->calls, share->calls);
    pp_add(&row->calls_ns, share->total_ns);
    pp_raise(&row->mpi_ns, share->total_ns);
  }
}

/* A rank that has not been seen to reach MPI_Finalize has run for as long as its process. */
static void fill_elapsed(struct pp_mpi_ranks_row *row, int64_t wall_ns) {
  if (row && !pp_has(row->elapsed_ns) && pp_has(wall_ns))
    row->elapsed_ns = pp_mpi_sane(pp_mpi_sane(wall_ns) - pp_mpi_sane(row->startup_ns));
}

static bool may_overlap(const struct pp_profile *profile) {
  PP_EACH_ROW (profile, mpi_jobs, job)
    if (job->concurrent > 0)
      return true;
  return !PP_COUNT(profile, mpi_jobs);
}

/* The time in which any of a rank's threads was in a site. It lies between the most of one thread,
 * which mpi_ns holds, and their sum. Where those are far apart, only samples can tell. */
static int64_t probed_ns(const struct pp_mpi_ranks_row *rank,
                         const struct pp_mpi_samples_row *seen) {
  enum { LEAST_LOOKS = 10, CLOSE_PARTS = 50 };
  int64_t least_ns = pp_mpi_sane(rank->mpi_ns);
  int64_t ns = pp_mpi_sane(rank->calls_ns);
  pp_lower(&ns, rank->elapsed_ns);
  if (seen && seen->looks >= LEAST_LOOKS)
    pp_lower(&ns, pp_mpi_scale(rank->calls_ns, seen->probed_ns, seen->calls_ns));
  else if (pp_mpi_sane(ns) - least_ns > pp_mpi_sane(rank->elapsed_ns) / CLOSE_PARTS)
    return PP_ABSENT;
  return ns > least_ns ? ns : least_ns;
}

static void derive_mpi_times(struct pp_profile *profile) {
  bool overlaps = may_overlap(profile);
  PP_EACH_ROW (profile, mpi_ranks, rank) {
    const struct pp_mpi_samples_row *seen = PP_FIND(profile, mpi_samples, rank->rank);
    rank->mpi_ns = overlaps && pp_has(rank->calls_ns) ? probed_ns(rank, seen) : rank->calls_ns;
    pp_lower(&rank->mpi_ns, pp_has(rank->mpi_ns) ? rank->elapsed_ns : PP_ABSENT);
    rank->unprobed_ns = rank->overlapped_ns = PP_ABSENT;
    if (!seen || !pp_has(rank->mpi_ns))
      continue;
    int64_t left_ns = pp_mpi_sane(pp_mpi_sane(rank->elapsed_ns) - pp_mpi_sane(rank->mpi_ns));
    if (seen->unprobed_ns > 0)
      rank->unprobed_ns = seen->unprobed_ns < left_ns ? seen->unprobed_ns : left_ns;
    pp_add(&rank->mpi_ns, rank->unprobed_ns);
    if (seen->overlapped_ns > 0)
      rank->overlapped_ns =
          pp_mpi_scale(rank->mpi_ns, seen->overlapped_ns,
                       pp_mpi_sane(seen->probed_ns) + pp_mpi_sane(seen->unprobed_ns));
  }
}

static bool is_message(int64_t activity) {
  return (uint64_t)activity <= PP_MPI_RECEIVE_END;
}

/* The keys under which a row's like are gathered: messages by what the call did, whichever function
 * it was, and other calls by their function, whichever side of it the rank was on. */
static struct pp_mpi_times_row likeness(const struct pp_profile *profile,
                                        const struct pp_mpi_times_row *row) {
  const struct pp_sites_row *site = PP_AT(profile, sites, row->site);
  struct pp_mpi_times_row like = *row;
  like.site = is_message(row->activity) || !site ? PP_ABSENT : site->name;
  like.activity = is_message(row->activity) ? row->activity : PP_MPI_SEND;
  like.bytes = pp_bucket_of((uint64_t)pp_mpi_sane(row->bytes), PP_MPI_SIZE_BITS);
  like.wait_ns = PP_ABSENT;
  return like;
}

static int64_t class_bytes(int64_t size_class) {
  return (int64_t)pp_bucket_middle((unsigned)size_class, PP_MPI_SIZE_BITS);
}

/* How long such a call takes with no waiting. Its own shortest time may hold a delay that every
 * call had, so the other side's calls, and those of nearby sizes, get a say. Only a blocking call
 * of the same size is sure to have included the whole transfer. */
static int64_t transfer_ns(const struct pp_profile *likes, const struct pp_mpi_times_row *own) {
  bool message = !pp_has(own->site);
  int64_t bytes = class_bytes(own->bytes);
  int64_t steps = 64 - __builtin_clzll((uint64_t)own->ranks | 1);
  int64_t quick_ns = (QUICK_NS + bytes / QUICK_BYTES_PER_NS) * steps;
  int64_t best_ns = pp_mpi_sane(own->min_ns);
  if (message)
    pp_lower(&best_ns, SLOW_NS + bytes * SLOW_NS_PER_BYTE);
  for (int64_t activity = 0; activity <= (message ? PP_MPI_RECEIVE_END : 0); activity++) {
    for (int64_t size = own->bytes - NEAR_CLASSES; size <= own->bytes + NEAR_CLASSES; size++) {
      const struct pp_mpi_times_row *other =
          PP_FIND(likes, mpi_times, own->site, activity, size, own->ranks);
      if (!other)
        continue;
      int64_t ns = size < own->bytes ? pp_mpi_scale(other->min_ns, bytes + 1, class_bytes(size) + 1)
                                     : pp_mpi_sane(other->min_ns);
      if (size != own->bytes || activity > PP_MPI_EXCHANGE)
        pp_raise(&ns, quick_ns);
      pp_lower(&best_ns, ns);
    }
  }
  return best_ns;
}

static int64_t wait_ns(const struct pp_profile *profile, const struct pp_profile *likes,
                       const struct pp_mpi_times_row *row) {
  int64_t total_ns = pp_mpi_sane(row->total_ns);
  enum pp_mpi_wait kind = pp_mpi_wait_of(row->activity);
  if (kind == PP_MPI_WAITS)
    return PP_ABSENT;
  /* Posting is all signalling, unless the call may have moved a large message itself. */
  if (kind == PP_MPI_WAIT_SIGNAL && row->bytes > PP_MPI_BYTES_PER_WEIGHT)
    pp_lower(&total_ns, pp_mpi_scale(row->calls, QUICK_NS, 1));
  if (kind == PP_MPI_WAIT_SIGNAL)
    return total_ns;
  struct pp_mpi_times_row keys = likeness(profile, row);
  struct pp_mpi_times_row *like = pp_profile_at(
      likes, PP_TABLE_mpi_times, pp_profile_find(likes, PP_TABLE_mpi_times, &keys.site));
  if (!like)
    return PP_ABSENT;
  /* In `likes`, this column remembers the transfer time. */
  if (!pp_has(like->wait_ns))
    like->wait_ns = transfer_ns(likes, like);
  int64_t each_ns = like->wait_ns;
  if (row->activity == PP_MPI_PROBE)
    pp_lower(&each_ns, QUICK_NS);
  return pp_mpi_sane(total_ns - pp_mpi_scale(row->calls, each_ns, 1));
}

/* A call tells what it did only as it ends. */
static enum pp_mpi_activity likely_activity(const struct pp_profile *profile, int64_t site) {
  PP_EACH_ROW (profile, mpi_times, row)
    if (row->site == site && (uint64_t)row->activity <= PP_MPI_SETUP)
      return (enum pp_mpi_activity)row->activity;
  enum profpass_activity activity = pp_site_activity(profile, site);
  enum profpass_kind kind = pp_site_kind(profile, site);
  return activity == PROFPASS_ACTIVITY_IO        ? PP_MPI_TRANSFER
         : activity == PROFPASS_ACTIVITY_BARRIER ? PP_MPI_BARRIER
         : kind == PROFPASS_KIND_COLLECTIVE      ? PP_MPI_COLLECTIVE_RECEIVE
         : kind == PROFPASS_KIND_SEND            ? PP_MPI_SEND
         : kind == PROFPASS_KIND_RECV            ? PP_MPI_RECEIVE
                                                 : PP_MPI_SYNC;
}

/* Most of a hung job's time is in calls that have not ended. All of it is taken for waiting. */
static void file_open_calls(struct pp_profile *profile) {
  PP_EACH_ROW (profile, open_calls, call) {
    if (call->open_ns <= 0 || !pp_mpi_is_site(profile, call->site) ||
        PP_FIND(profile, mpi_open_calls, call->rank, call->pid, call->thread))
      continue;
    int64_t ns = pp_mpi_sane(call->open_ns);
    /* It may be older than a window. */
    const struct pp_site_threads_row *share =
        PP_FIND(profile, site_threads, call->site, call->rank, call->pid, call->thread);
    pp_lower(&ns, share ? share->total_ns : PP_ABSENT);
    enum pp_mpi_activity activity = likely_activity(profile, call->site);
    PP_ROW(profile, mpi_open_calls, call->rank, call->pid, call->thread)->open_ns = ns;
    struct pp_mpi_times_row row = {call->site, activity, 0,  PP_ABSENT, 1,
                                   ns,         0,        ns, PP_ABSENT, PP_ABSENT};
    pp_profile_add(profile, PP_TABLE_mpi_times, &row.site);
    if (pp_mpi_wait_of(activity) != PP_MPI_WAITS)
      pp_profile_add(profile, PP_TABLE_mpi_rank_times,
                     (const int64_t[]){call->rank, pp_mpi_wait_of(activity), ns, 0});
  }
}

/* A sampled site's total has been made to fit in its thread's time, which these rows have not. */
static void fit_waits(struct pp_profile *profile) {
  PP_EACH_ROW (profile, mpi_times, row) {
    const struct pp_sites_row *site = PP_AT(profile, sites, row->site);
    if (site && pp_has(row->wait_ns) && site->total_ns >= 0 && site->wait_ns > site->total_ns)
      row->wait_ns = pp_mpi_scale(row->wait_ns, site->total_ns, site->wait_ns);
  }
  PP_EACH_ROW (profile, sites, site)
    if (pp_has(site->wait_ns) && pp_mpi_is_site(profile, site - site_first))
      pp_lower(&site->wait_ns, site->total_ns);
}

static void derive_waits(struct pp_profile *profile, struct pp_profile *likes) {
  PP_EACH_ROW (profile, mpi_times, row) {
    struct pp_mpi_times_row like = likeness(profile, row);
    if (pp_mpi_wait_of(row->activity) != PP_MPI_WAIT_SIGNAL && row->activity < PP_MPI_TRANSFER)
      pp_profile_add(likes, PP_TABLE_mpi_times, &like.site);
    if (PP_AT(profile, sites, row->site))
      PP_AT(profile, sites, row->site)->wait_ns = PP_ABSENT;
  }
  PP_EACH_ROW (profile, mpi_times, row) {
    row->wait_ns = wait_ns(profile, likes, row);
    if (PP_AT(profile, sites, row->site))
      pp_add(&PP_AT(profile, sites, row->site)->wait_ns, row->wait_ns);
  }
  fit_waits(profile);
}

void pp_mpi_normalise(struct pp_profile *profile) {
  const struct pp_run_row *run = PP_AT(profile, run, 0);
  if (run && run->running <= 0)
    pp_profile_clear(profile, PP_TABLE_mpi_awaited);
  bool used = run && run->ranks > 1;
  for (int64_t site = 0; !used && site < (int64_t)PP_COUNT(profile, sites); site++)
    used = pp_mpi_is_site(profile, site);
  struct pp_vector memory = {0};
  struct pp_profile *scratch = used ? pp_vector_grow(&memory, 2 * sizeof *scratch) : NULL;
  profile->failed |= used && !scratch;
  if (!scratch)
    return;
  pp_mpi_align_clocks(profile);
  if (PP_COUNT(profile, mpi_jobs))
    file_open_calls(profile);
  if (PP_COUNT(profile, site_threads))
    fold_ranks(profile, &scratch[0], &scratch[1]);
  PP_EACH_ROW (profile, processes, process)
    fill_elapsed(PP_FIND(profile, mpi_ranks, process->rank), process->wall_ns);
  PP_EACH_ROW (profile, mpi_threads, thread)
    fill_elapsed(PP_FIND(profile, mpi_ranks, thread->rank), run ? run->wall_ns : PP_ABSENT);
  if (PP_COUNT(profile, site_threads))
    derive_mpi_times(profile);
  derive_waits(profile, scratch);
  profile->failed |= scratch[0].failed || scratch[1].failed;
  pp_profile_free(&scratch[0]);
  pp_profile_free(&scratch[1]);
  pp_vector_free(&memory);
}

/* Keeps each sender's heaviest receivers, and sums the rest. */
static void thin_pairs(struct pp_profile *profile, int64_t ranks) {
  size_t most = MOST_PAIRS / ranks > LEAST_PEERS ? (size_t)(MOST_PAIRS / ranks) : LEAST_PEERS;
  if (PP_COUNT(profile, mpi_pairs) <= most)
    return;
  struct pp_ranking order = {0};
  PP_EACH_ROW (profile, mpi_pairs, pair)
    pp_ranking_add(&order, pair->sender, pair->bytes, pair - pair_first);
  pp_ranking_sort(&order);
  struct pp_table old = profile->tables[PP_TABLE_mpi_pairs];
  profile->tables[PP_TABLE_mpi_pairs] = (struct pp_table){0};
  for (size_t i = 0; i < order.count; i++) {
    struct pp_mpi_pairs_row *pair = (struct pp_mpi_pairs_row *)old.rows.data + order.at[i].row;
    if (i >= most && order.at[i - most].group == pair->sender)
      pair->receiver = -1;
    pp_profile_add(profile, PP_TABLE_mpi_pairs, &pair->sender);
  }
  pp_vector_free(&old.rows);
  pp_vector_free(&old.index);
  profile->failed |= !pp_ranking_free(&order);
}

void pp_profile_thin(struct pp_profile *profile, int64_t ranks) {
  if (ranks <= PP_MPI_DETAILED_RANKS || !PP_COUNT(profile, site_threads))
    return;
  pp_mpi_normalise(profile);
  thin_pairs(profile, ranks);
  for (unsigned table = 0; table < PP_TABLE_COUNT; table++)
    if (pp_schemas[table].flags & PP_TABLE_DETAIL)
      pp_profile_clear(profile, table);
}
