/* Stands in for MPI_Send and MPI_Recv from C, whose cost adds straight to a message's latency.
 *
 * A call like the site's last one updates the same rows, so they are remembered. Any other goes
 * through the hook that every message has, which alone decides what a call counts for. */
#include "rt/mpi/record.h"

#include <errno.h>
#include <string.h>

/* What a wrapper adds to a timed call, in hundredths of two bare clock readings. */
enum { SHORTCUT_COST = 80 };

typedef int send_function(const void *data, int count, pp_handle type, int to, int tag,
                          pp_handle comm);
typedef int receive_function(void *data, int count, pp_handle type, int from, int tag,
                             pp_handle comm, void *status);

/* The clock readings of a call; equal if it was not timed. */
struct span {
  uint64_t start, end;
};

struct arguments {
  int count, peer;
  pp_handle type, comm;
  void *status;
};

/* The upper half of a register that passes an int may hold anything. */
static pp_handle clean(pp_handle handle) {
  return pp_mpi.abi.handle_size == sizeof(int) ? (int)handle : handle;
}

static inline struct span leave(struct profpass_entry entry) {
  const struct pp_thread *thread = pp_link->table;
  bool timed = thread && (entry.token & PP_TOKEN_TIMED) &&
               (thread->live.top->token ^ entry.token) < PP_TOKEN_STEP;
  uint64_t start = timed ? thread->live.top->start : 0;
  pp_leave(entry.token, entry.outer);
  return (struct span){start, timed && thread->live.last > start ? thread->live.last : start};
}

static inline int64_t count_word(const void *status) {
  int64_t word = 0;
  memcpy(&word, (const char *)status + pp_mpi.abi.count_offset, sizeof word);
  return word;
}

static struct pp_mpi_shortcut *shortcut_of(struct pp_mpi_thread *self, uint32_t site) {
  return &self->shortcuts[site % PP_MPI_SHORTCUTS];
}

static void remember(pp_mpi_call *call, const struct arguments *arguments) {
  struct pp_mpi_thread *self = pp_mpi_self(call);
  uint32_t site = call->id;
  bool receives = arguments->status != NULL;
  struct pp_mpi_shortcut shortcut = {.site = site,
                                     .generation = pp_mpi_generation,
                                     .count = arguments->count,
                                     .peer = arguments->peer,
                                     .type = arguments->type,
                                     .comm = arguments->comm};
  if (receives) {
    shortcut.bytes = pp_mpi_read_status(&pp_mpi.abi, arguments->status).bytes;
    shortcut.count_word = count_word(arguments->status);
  } else {
    const struct pp_mpi_type_memo *type =
        &self->types[pp_mpi_slot((uint64_t)clean(shortcut.type), PP_MPI_TYPE_BITS)];
    int receiver = pp_mpi_world_rank(call, pp_comm_of(call), shortcut.peer);
    if (type->handle != clean(shortcut.type) || !pp_has(type->size) || receiver < 0)
      return;
    shortcut.bytes = type->size * shortcut.count;
    shortcut.pair = pp_mpi_pair_row(self, self->rank, receiver);
    shortcut.rank = pp_mpi_rank_row(self);
  }
  shortcut.total = PP_MPI_ROW(self, site_threads, site, site, 0, 0, 0);
  shortcut.size = pp_mpi_size_row(self, site, shortcut.bytes);
  shortcut.times = pp_mpi_times_row(self, site, pp_operation(call)->activity, shortcut.bytes, 0);
  shortcut.share = pp_mpi_share_row(self, PP_MPI_WAIT_PEER);
  if (pp_recording() && (void *)shortcut.times != self->thread->spare_row)
    *shortcut_of(self, site) = shortcut;
}

/* Runs a hook on a call that is described as generated code would have. Without `span`, the call
 * is yet to be made. */
static __attribute__((noinline)) void run_hook(struct profpass_site *site,
                                               const struct arguments *arguments,
                                               const struct span *span, int error) {
  int saved = errno;
  struct profpass_call record;
  const int64_t words[] = {0, arguments->count,       clean(arguments->type),     arguments->peer,
                           0, clean(arguments->comm), (intptr_t)arguments->status};
  for (unsigned i = 0; i < sizeof words / sizeof *words; i++)
    record.args[i] = words[i];
  record.result = error;
  struct pp_hooked_call call = {.site = site,
                                .call = &record,
                                .data = site->binding,
                                .scratch = record.scratch,
                                .thread = pp_thread_claim(),
                                .start = span ? span->start : 0,
                                .end = span ? span->end : 0};
  call.id = call.thread && pp_recording() ? pp_site_id(site) : 0;
  if (pp_mpi_begin(&call) && span) {
    pp_mpi_message_hook.after(&call);
    if (call.id && !error && pp_timing() && arguments->peer != pp_mpi.abi.proc_null)
      remember(&call, arguments);
  }
  if (call.thread)
    pp_thread_release(call.thread);
  errno = saved;
}

/* The site's shortcut, if the call is no longer than others before it. */
static inline struct pp_mpi_shortcut *take_shortcut(const struct profpass_site *site,
                                                    struct span span) {
  struct pp_thread *thread = pp_link->active;
  struct pp_mpi_thread *self = thread ? thread->family[PROFPASS_FAMILY_MPI] : NULL;
  struct pp_mpi_shortcut *shortcut = self ? shortcut_of(self, site->id) : NULL;
  if (!shortcut || thread->busy || shortcut->site != site->id ||
      (int64_t)(span.end - span.start) > shortcut->times->max_ns)
    return NULL;
  return shortcut;
}

/* A reset empties the rows, and with them `max_ns`; so here these are not absent. The thread needs
 * no claim: only MPI calls write to them, and a signal handler may make none. */
static inline void add_time(const struct pp_mpi_shortcut *shortcut, struct span span) {
  int64_t ticks = (int64_t)(span.end - span.start);
  shortcut->times->calls++;
  shortcut->times->total_ns += ticks;
  if (ticks < shortcut->times->min_ns)
    shortcut->times->min_ns = ticks;
  shortcut->share->total_ns += ticks;
  shortcut->share->weight += 1 + shortcut->bytes / PP_MPI_BYTES_PER_WEIGHT;
  pp_link->table->live.extra_ticks += pp_clock.floor_ticks * SHORTCUT_COST / 100;
}

/* A hung rank must have its number, so the job is joined before the first call. */
static inline void join(struct profpass_site *site) {
  if (PP_UNLIKELY(__atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE) == PP_MPI_OUTSIDE))
    run_hook(site, &(struct arguments){0}, NULL, 0);
}

static int wrap_send(struct profpass_site *site, void *frame, send_function *send, const void *data,
                     int count, pp_handle type, int to, int tag, pp_handle comm) {
  join(site);
  struct profpass_entry entry = pp_enter(site, frame);
  int error = send(data, count, type, to, tag, comm);
  struct span span = leave(entry);
  const struct pp_mpi_shortcut *shortcut = take_shortcut(site, span);
  if (PP_UNLIKELY(error || !shortcut || shortcut->count != count || shortcut->peer != to ||
                  shortcut->type != type || shortcut->comm != comm ||
                  shortcut->generation != __atomic_load_n(&pp_mpi_generation, __ATOMIC_RELAXED))) {
    run_hook(site, &(struct arguments){count, to, type, comm, NULL}, &span, error);
    return error;
  }
  shortcut->total->bytes_sent += shortcut->bytes;
  pp_mpi_add(&shortcut->size->sent, 1);
  pp_mpi_add(&shortcut->pair->messages, 1);
  pp_mpi_add(&shortcut->pair->bytes, shortcut->bytes);
  shortcut->rank->messages++;
  shortcut->rank->buffered_messages += shortcut->bytes <= pp_mpi.abi.eager_bytes;
  add_time(shortcut, span);
  return 0;
}

static int wrap_receive(struct profpass_site *site, void *frame, receive_function *receive,
                        void *data, int count, pp_handle type, int from, int tag, pp_handle comm,
                        void *status) {
  int64_t own_status[PP_MPI_STATUS_WORDS] = {0};
  if ((intptr_t)status == pp_mpi.abi.status_ignore)
    status = own_status;
  join(site);
  struct profpass_entry entry = pp_enter(site, frame);
  int error = receive(data, count, type, from, tag, comm, status);
  struct span span = leave(entry);
  const struct pp_mpi_shortcut *shortcut = take_shortcut(site, span);
  if (PP_UNLIKELY(error || !shortcut || from == pp_mpi.abi.proc_null ||
                  shortcut->count_word != count_word(status))) {
    run_hook(site, &(struct arguments){count, from, type, comm, status}, &span, error);
    return error;
  }
  shortcut->total->bytes_received += shortcut->bytes;
  pp_mpi_add(&shortcut->size->received, 1);
  add_time(shortcut, span);
  return 0;
}

const void *pp_mpi_wrapper(const struct pp_mpi_operation *operation) {
  return operation->traits & PP_MPI_RECEIVES ? (const void *)wrap_receive : (const void *)wrap_send;
}
