/* A rank's life: joining the job, and ending its profile at MPI_Finalize or MPI_Abort. */
#include "rt/mpi/merging.h"
#include "rt/mpi/record.h"
#include "rt/ranks.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { THREAD_MULTIPLE = 3, FEW_RANKS = 16 };

struct pp_mpi_job pp_mpi_job;

static struct pp_mpi_usage usage_at_start;
static bool aborted, init_has_probes;

struct pp_mpi_thread *pp_mpi_thread_state(struct pp_thread *thread) {
  struct pp_mpi_thread *self = thread ? thread->family[PROFPASS_FAMILY_MPI] : NULL;
  if (thread && !self && (self = pp_private_alloc(sizeof *self))) {
    self->thread = thread;
    self->rank = pp_mpi_job.rank;
    thread->family[PROFPASS_FAMILY_MPI] = self;
  }
  return self;
}

void pp_mpi_rank_starts(struct pp_mpi_thread *self) {
  self->usage = pp_mpi_usage(0);
  if (!pp_timing())
    return;
  uint64_t first = pp_data_start();
  pp_mpi_rank_row(self)->startup_ns =
      pp_mpi_job.started > first ? (int64_t)(pp_mpi_job.started - first) : 0;
}

/* A reset may have cut the run short, so the times are scaled to what is left of it. */
static int64_t scaled(int64_t ticks, int64_t from_ns, int64_t to_ns, int64_t wall_ns) {
  if (!pp_has(from_ns) || !pp_has(to_ns) || wall_ns <= 0)
    return PP_ABSENT;
  int64_t part = to_ns - from_ns < wall_ns ? to_ns - from_ns : wall_ns;
  return (int64_t)((__int128)ticks * part / wall_ns);
}

void pp_mpi_rank_ends(struct pp_mpi_thread *self, const struct pp_mpi_usage *at_start) {
  if (!pp_timing())
    return;
  uint64_t first = pp_data_start();
  int64_t ticks = (int64_t)(pp_now() - (pp_mpi_job.started > first ? pp_mpi_job.started : first));
  struct pp_mpi_ranks_row *row = pp_mpi_rank_row(self);
  pp_add(&row->elapsed_ns, ticks);
  if (pp_clock.kind == PP_CLOCK_INJECTED)
    return;
  struct pp_mpi_usage now = pp_mpi_usage(at_start->thread_id);
  int64_t wall_ns = now.wall_ns - at_start->wall_ns;
  int64_t cpu = scaled(ticks, at_start->cpu_ns, now.cpu_ns, wall_ns);
  int64_t queued = scaled(ticks, pp_or_zero(at_start->queued_ns), now.queued_ns, wall_ns);
  pp_add(&row->cpu_ns, cpu);
  /* Where the kernel keeps no such figure, a thread that seldom sleeps was queued when not running.
   */
  pp_add(&row->queued_ns,
         !pp_has(queued) && pp_has(cpu) && now.seldom_sleeps ? ticks - cpu : queued);
}

/* The calls that are open at MPI_Finalize, such as main, end there as far as the profile goes. */
static void close_open_calls(struct pp_profile *profile) {
  PP_EACH_ROW (profile, open_calls, call) {
    struct pp_sites_row *site = PP_AT(profile, sites, call->site);
    if (!site || call->open_ns < 0)
      continue;
    pp_lower(&site->min_ns, call->open_ns);
    pp_raise(&site->max_ns, call->open_ns);
    unsigned bucket = pp_bucket_of((uint64_t)call->open_ns, PP_NS_BITS);
    int64_t middle = (int64_t)pp_bucket_middle(bucket, PP_NS_BITS);
    pp_add(&PP_ROW(profile, durations, call->site, middle)->calls, 1);
  }
  pp_profile_clear(profile, PP_TABLE_open_calls);
}

/* Returns whether this rank's data is in a written profile. */
static bool deliver_at_finalize(struct pp_profile *profile) {
  close_open_calls(profile);
  struct pp_mpi_verdict verdict = pp_mpi_call_roll();
  if (!verdict.why_apart) {
    enum pp_mpi_outcome outcome = pp_mpi_merge_job(profile);
    if (outcome != PP_MPI_NOT_MERGED)
      return outcome == PP_MPI_WRITTEN;
    verdict.why_apart = "the merge failed";
  }
  return pp_deliver_alone(profile, verdict.speaks, verdict.speaks ? verdict.why_apart : NULL);
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, whoever calls it, and MPI is still
 * whole at that point. */
static int finalizing(pp_handle comm, int key, void *value, void *extra) {
  (void)comm, (void)key, (void)value, (void)extra;
  if (__atomic_exchange_n(&pp_mpi_job.phase, PP_MPI_LEFT, __ATOMIC_ACQ_REL) != PP_MPI_JOINED)
    return 0;
  struct pp_thread *thread = pp_thread_claim();
  struct pp_mpi_thread *self = pp_mpi_thread_state(thread);
  if (self)
    pp_mpi_rank_ends(self, &usage_at_start);
  if (thread)
    pp_thread_release(thread);
  if (pp_mpi_job.size > 1)
    pp_report_through(deliver_at_finalize);
  return 0;
}

static bool enter_job(bool saw_init) {
  int level = 0;
  int key = 0;
  if (!pp_mpi_check_library() || pp_mpi.Comm_rank(pp_mpi.world, &pp_mpi_job.rank) != 0 ||
      pp_mpi.Comm_size(pp_mpi.world, &pp_mpi_job.size) != 0)
    return false;
  pp_set_rank(pp_mpi_job.rank, pp_mpi_job.size);
  if (pp_mpi.Query_thread(&level) != 0 || !pp_mpi_handles_start() ||
      pp_mpi.Comm_create_keyval(pp_mpi_copy_nothing, finalizing, &key, NULL) != 0 ||
      pp_mpi.Comm_set_attr(pp_mpi.self, key, NULL) != 0)
    return false;
  pp_mpi_job.concurrent = level >= THREAD_MULTIPLE;
  pp_mpi_job.saw_init = saw_init;
  /* The launcher's answer takes a different time on each rank, which must not look like imbalance.
   */
  if (saw_init && pp_timing())
    pp_mpi_job.started = pp_now();
  usage_at_start = pp_mpi_usage(0);
  pp_mpi_announce();
  return true;
}

static bool join(struct pp_thread *thread, bool saw_init) {
  int phase = __atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE);
  int running = 0;
  int ended = 0;
  if (phase == PP_MPI_OUTSIDE && pp_mpi.Initialized(&running) == 0 && running &&
      pp_mpi.Finalized(&ended) == 0 && !ended &&
      __atomic_compare_exchange_n(&pp_mpi_job.phase, &phase, PP_MPI_JOINING, false,
                                  __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
    bool joined = enter_job(saw_init);
    struct pp_mpi_thread *self = joined ? pp_mpi_thread_state(thread) : NULL;
    if (self)
      pp_mpi_rank_starts(self);
    PP_PUBLISH(pp_mpi_job.phase, joined ? PP_MPI_JOINED : PP_MPI_LEFT);
  }
  while ((phase = __atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE)) == PP_MPI_JOINING)
    syscall(SYS_sched_yield);
  return phase == PP_MPI_JOINED;
}

bool pp_mpi_begin_cold(pp_mpi_call *call) {
  if (!call->thread || (!pp_on_threads(call) && !join(call->thread, false)))
    return false;
  struct pp_mpi_thread *self = pp_mpi_thread_state(call->thread);
  if (!self || (pp_on_threads(call) && !pp_thread_mpi_begin(call)))
    return false;
  if (!call->id && !(call->site->flags & PROFPASS_SITE_SILENT))
    PP_LIVE_ROW(call->thread, mpi_pauses, self->rank)->paused = true;
  return true;
}

void pp_mpi_before(pp_mpi_call *call) {
  pp_mpi_begin(call);
}

static void before_init(pp_mpi_call *call) {
  if (pp_on_threads(call))
    pp_thread_mpi_init();
  else
    init_has_probes = true;
}

void pp_mpi_join_unprobed(bool at_init) {
  /* The hook comes later than this: after any other tool's part of MPI_Init. */
  struct pp_thread *thread = at_init && init_has_probes ? NULL : pp_thread_claim();
  if (thread) {
    join(thread, at_init);
    pp_thread_release(thread);
  }
}

static void after_init(pp_mpi_call *call) {
  if (!pp_on_threads(call) && call->thread)
    join(call->thread, true);
}

static void before_finalize(pp_mpi_call *call) {
  if (call->thread && pp_on_threads(call))
    pp_thread_mpi_finalize(pp_mpi_self(call));
  else if (call->thread)
    join(call->thread, false);
}

static bool deliver_at_abort(struct pp_profile *profile) {
  PP_EACH_ROW (profile, run, run)
    run->complete = false;
  PP_EACH_ROW (profile, processes, process)
    process->complete = false;
  pp_deliver_alone(profile, pp_mpi_job.size <= 1,
                   "it called MPI_Abort, and the others keep their live files");
  /* The live directory then has every rank. */
  return false;
}

/* No exit handler runs after MPI_Abort. */
static void before_abort(pp_mpi_call *call) {
  if (call->thread && !pp_on_threads(call))
    join(call->thread, false);
  if (!__atomic_exchange_n(&aborted, true, __ATOMIC_RELAXED))
    pp_report_through(deliver_at_abort);
}

bool pp_mpi_take_report(struct pp_profile *profile, bool final, bool safe) {
  (void)profile, (void)safe;
  /* Rank 0 says more itself, but the launcher may kill it first. */
  if (final && pp_mpi_job.phase == PP_MPI_JOINED && pp_mpi_job.rank && pp_settings.report &&
      pp_mpi_job.size <= FEW_RANKS)
    PP_WARN("rank ", PP_DECIMAL(pp_mpi_job.rank),
            " ends without MPI_Finalize; 'profpass report' merges what the ranks leave");
  return false;
}

const struct pp_hook pp_mpi_init_hook = {.before = before_init, .after = after_init};
const struct pp_hook pp_mpi_finalize_hook = {.before = before_finalize};
const struct pp_hook pp_mpi_abort_hook = {.before = before_abort};
