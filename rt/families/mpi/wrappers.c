/* Stands in for the calls whose cost adds straight to a message's latency: Send, Recv, Isend, Irecv
 * and Wait, from C and from mpif.h. */
#include "rt/base/lookup.h"
#include "rt/core/probe/budget.h"
#include "rt/core/probe/general.h"
#include "rt/core/probe/probe.h"
#include "rt/families/mpi/counted.h"

#define INLINE static inline __attribute__((always_inline))

INLINE pp_handle read_request(const void *request, bool fortran) {
  if (!fortran && pp_mpi.abi.handle_size == sizeof(pp_handle))
    return *(const pp_handle *)request;
  int value = *(const int *)request;
  return pp_mpi.Request_f2c ? pp_mpi.Request_f2c(value) : value;
}

/* Until the rank has joined, the size of a status is unchecked. */
INLINE void *status_for(void *status, void *own, bool fortran) {
  return pp_status_is_ignored(status, fortran) &&
                 PP_LIKELY(__atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE) == PP_MPI_JOINED)
             ? own
             : status;
}

static struct span span_from(const struct pp_thread *thread, uint64_t start) {
  return (struct span){start, thread->live.last > start ? thread->live.last : start};
}

static __attribute__((noinline)) struct span leave_generally(struct profpass_entry entry) {
  const struct pp_thread *thread = pp_link->table;
  bool timed = thread && (entry.token & PP_TOKEN_TIMED) &&
               (thread->live.top->token ^ entry.token) < PP_TOKEN_STEP;
  uint64_t start = timed ? thread->live.top->start : 0;
  pp_leave(entry.token, entry.outer);
  return timed ? span_from(thread, start) : (struct span){0};
}

struct open_call {
  struct profpass_entry entry;
  struct pp_mpi_shortcut *counted; /* null if it is the core's to time */
};

INLINE struct pp_mpi_thread *own_state(void) {
  const struct pp_thread *thread = pp_link->active;
  return PP_LIKELY(thread && !thread->busy) ? thread->family[PROFPASS_FAMILY_MPI] : NULL;
}

INLINE bool is_counted(const struct pp_mpi_shortcut *shortcut, const struct profpass_site *site,
                       int count) {
  return shortcut->left > 0 && shortcut->site == site->id && shortcut->count == count &&
         shortcut->cursor == shortcut->thread->live.cursor;
}

INLINE struct open_call enter_counted(struct pp_mpi_shortcut *shortcut, void *frame) {
  shortcut->left--;
  return (struct open_call){pp_open_counted(shortcut->thread, shortcut->node, frame), shortcut};
}

/* `shortcut` is the one that the call will take if it is like the last, or null. */
INLINE struct open_call enter_by(struct pp_mpi_shortcut *shortcut, struct profpass_site *site,
                                 void *frame, int count) {
  return shortcut && is_counted(shortcut, site, count)
             ? enter_counted(shortcut, frame)
             : (struct open_call){pp_enter(site, frame), NULL};
}

INLINE struct pp_mpi_thread *leave_counted(struct open_call call, struct span *span) {
  struct pp_node *node = (struct pp_node *)call.entry.token;
  struct pp_thread *thread = pp_link->active;
  *span = (struct span){0, (uint64_t)call.counted->mean};
  if (PP_LIKELY(thread && thread->live.cursor == node)) {
    thread->live.cursor = (struct pp_node *)call.entry.outer;
  } else {
    pp_leave(call.entry.token, call.entry.outer);
    /* The tables are the parent's, if the call has forked. */
    if (pp_link->table != call.counted->thread)
      return NULL;
  }
  node->ticks += call.counted->mean;
  node->covered++;
  if (PP_UNLIKELY(__atomic_load_n(&node->seen_call, __ATOMIC_ACQUIRE) == node->head.calls))
    *span = pp_mpi_seen_call(call.counted, node);
  return own_state();
}

/* Returns the thread's state, unless it is paused or inside the runtime. */
INLINE struct pp_mpi_thread *leave(struct open_call call, struct span *span) {
  if (call.counted)
    return leave_counted(call, span);
  struct pp_thread *thread = pp_link->active;
  if (PP_LIKELY(pp_claim_to_leave(thread, call.entry.token))) {
    *span = (struct span){thread->live.top->start, pp_cycles()};
    if (PP_LIKELY(pp_leave_usual(thread, span->end)))
      return thread->family[PROFPASS_FAMILY_MPI];
    pp_leave_unusual(thread, span->end);
    *span = span_from(thread, span->start);
  } else {
    *span = leave_generally(call.entry);
  }
  return own_state();
}

/* The shortcut, if it is the site's and the call is no longer than others before it. */
INLINE struct pp_mpi_shortcut *fits(struct pp_mpi_shortcut *shortcut,
                                    const struct profpass_site *site, struct span span) {
  return shortcut->site == site->id && (int64_t)(span.end - span.start) <= shortcut->times->max_ns
             ? shortcut
             : NULL;
}

INLINE struct pp_mpi_shortcut *take_shortcut(struct pp_mpi_thread *self,
                                             const struct profpass_site *site,
                                             struct open_call call, struct span span) {
  return self ? fits(call.counted ? call.counted : shortcut_of(self, site->id), site, span) : NULL;
}

/* With two comparisons, the compiler would store count and peer and load them as one word. Such a
 * load waits for every earlier store, the message's among them. */
INLINE bool is_repeat(const struct pp_mpi_shortcut *shortcut, struct arguments arguments) {
  return shortcut && !((shortcut->count ^ arguments.count) | (shortcut->peer ^ arguments.peer)) &&
         shortcut->type == arguments.type && shortcut->comm == arguments.comm &&
         shortcut->generation == __atomic_load_n(&pp_mpi_generation, __ATOMIC_RELAXED);
}

/* A reset empties the rows, and with them `max_ns`; so here these are not absent. The thread needs
 * no claim: only MPI calls write to them, and a signal handler may make none. */
INLINE void add_time(struct pp_mpi_shortcut *shortcut, struct open_call call, struct span span) {
  int64_t ticks = (int64_t)(span.end - span.start);
  shortcut->times->calls++;
  shortcut->times->total_ns += ticks;
  shortcut->share->total_ns += ticks;
  shortcut->share->weight += 1 + (int64_t)((uint64_t)shortcut->bytes / PP_MPI_BYTES_PER_WEIGHT);
  if (call.counted)
    return;
  pp_spend_unseen(pp_link->table, pp_mpi_wrapper_ticks());
  if (ticks < shortcut->times->min_ns)
    shortcut->times->min_ns = ticks;
  if (PP_UNLIKELY(--shortcut->to_time < 0) && (call.entry.token & PP_TOKEN_TIMED))
    pp_mpi_pace(shortcut, (struct pp_node *)call.entry.outer, span);
}

INLINE void add_receive(struct pp_mpi_shortcut *shortcut, struct open_call call, struct span span) {
  pp_mpi_add(&shortcut->total->bytes_received, shortcut->bytes);
  pp_mpi_add(&shortcut->size->received, 1);
  add_time(shortcut, call, span);
}

/* A hung rank must have its number, so the job is joined before the first call. */
INLINE void join(struct profpass_site *site) {
  if (PP_UNLIKELY(__atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE) < PP_MPI_JOINED))
    pp_mpi_wrapped_message(site, &(struct arguments){0}, NULL, false, 0);
}

INLINE struct open_call enter(struct profpass_site *site, void *frame, int count) {
  join(site);
  struct pp_mpi_thread *self = own_state();
  return enter_by(self ? shortcut_of(self, site->id) : NULL, site, frame, count);
}

INLINE void await(const struct profpass_site *site, int64_t source, int64_t destination,
                  pp_handle comm, bool fortran) {
  struct pp_mpi_thread *self = own_state();
  if (PP_LIKELY(self))
    pp_mpi_await(self, site->id, source, destination, comm, fortran);
}

/* The copies keep the shortcut's way from storing what only this one reads. */
INLINE int record_in_full(struct profpass_site *site, struct arguments arguments,
                          struct open_call call, struct span span, int error) {
  pp_mpi_wrapped_message(site,
                         &(struct arguments){arguments.count, arguments.peer, arguments.type,
                                             arguments.comm, arguments.last},
                         &(struct span){span.start, span.end}, call.counted, error);
  return error;
}

/* Each of these ends a call that has just returned, and passes its error on. */

INLINE int end_send(struct profpass_site *site, struct open_call call, int error,
                    struct arguments arguments, bool fortran) {
  struct span span;
  struct pp_mpi_thread *self = leave(call, &span);
  struct pp_mpi_shortcut *shortcut = take_shortcut(self, site, call, span);
  if (PP_UNLIKELY(error || !is_repeat(shortcut, arguments)))
    return record_in_full(site, arguments, call, span, error);
  struct pp_mpi_send send = shortcut->request.send;
  shortcut->total->bytes_sent += send.bytes;
  pp_mpi_add(&shortcut->size->sent, 1);
  pp_mpi_add(&shortcut->pair->messages, 1);
  pp_mpi_add(&shortcut->pair->bytes, send.bytes);
  shortcut->rank->messages++;
  shortcut->rank->buffered_messages += send.buffered;
  add_time(shortcut, call, span);
  if (arguments.last)
    pp_mpi_post_handle(read_request(arguments.last, fortran), pp_mpi_job.concurrent,
                       &shortcut->request);
  return 0;
}

INLINE int end_receive(struct profpass_site *site, struct open_call call, int error,
                       struct arguments arguments) {
  struct span span;
  struct pp_mpi_thread *self = leave(call, &span);
  struct pp_mpi_shortcut *shortcut = take_shortcut(self, site, call, span);
  if (PP_UNLIKELY(error || !shortcut || arguments.peer == pp_mpi.abi.proc_null ||
                  shortcut->count_word != count_word(arguments.last)))
    return record_in_full(site, arguments, call, span, error);
  add_receive(shortcut, call, span);
  return 0;
}

INLINE int end_irecv(struct profpass_site *site, struct open_call call, int error,
                     struct arguments arguments, bool fortran) {
  struct span span;
  struct pp_mpi_thread *self = leave(call, &span);
  struct pp_mpi_shortcut *shortcut = take_shortcut(self, site, call, span);
  if (PP_UNLIKELY(error || !is_repeat(shortcut, arguments)))
    return record_in_full(site, arguments, call, span, error);
  add_time(shortcut, call, span);
  pp_mpi_post_handle(read_request(arguments.last, fortran), pp_mpi_job.concurrent,
                     &shortcut->request);
  return 0;
}

/* The request is taken before the wait, where that delays nobody, unless another thread may still
 * cancel it. */
INLINE void begin_wait(struct awaited *awaited, const void *request, void *status, bool fortran) {
  *awaited =
      (struct awaited){.handle = request ? read_request(request, fortran) : 0, .status = status};
  if (__atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE) != PP_MPI_JOINED ||
      pp_mpi_job.concurrent)
    awaited->serial = pp_mpi_latest_request();
  else
    pp_mpi_update_handle(awaited->handle, false, UINT64_MAX, PP_MPI_COMPLETES, &awaited->request);
}

INLINE struct open_call enter_wait(struct profpass_site *site, void *frame,
                                   const struct awaited *awaited) {
  struct pp_mpi_thread *self = is_plain_receive(&awaited->request) ? own_state() : NULL;
  return enter_by(self ? &self->waits[awaited->request.site % PP_MPI_SHORTCUTS] : NULL, site, frame,
                  (int)awaited->request.send.bytes);
}

INLINE int end_wait(struct profpass_site *site, struct open_call call, int error,
                    struct awaited *awaited) {
  struct span span;
  struct pp_mpi_thread *self = leave(call, &span);
  uint32_t posted_at = awaited->request.site;
  struct pp_mpi_shortcut *shortcut =
      self ? fits(&self->waits[posted_at % PP_MPI_SHORTCUTS], site, span) : NULL;
  if (error || !shortcut || !is_plain_receive(&awaited->request) ||
      shortcut->posted_at != posted_at || shortcut->count_word != count_word(awaited->status))
    pp_mpi_wrapped_wait(site, span, call.counted, awaited, error);
  else
    add_receive(shortcut, call, span);
  return error;
}

typedef int send_function(const void *data, int count, pp_handle type, int to, int tag,
                          pp_handle comm);
typedef int transfer_function(void *data, int count, pp_handle type, int peer, int tag,
                              pp_handle comm, void *last);

#define C_WRAPPER(name, function, ...)                                                             \
  int name(struct profpass_site *site, void *frame, function *real, void *data, int count,         \
           pp_handle type, int peer, int tag, pp_handle comm, ##__VA_ARGS__)

/* A call that has a site need not go through the stand-in for those that have none. */
static const struct pp_import *send_import, *receive_import, *wait_import;

INLINE void *past(const struct pp_import *import, void *function) {
  return import && function == import->own ? *import->real : function;
}

/* Null unless the call is to be only counted. It then takes a copy of the wrapper in which the
 * compiler knows that, as every instruction there adds to the latency. */
INLINE struct pp_mpi_thread *counts_only(const struct profpass_site *site, int count) {
  struct pp_mpi_thread *self = own_state();
  return self && is_counted(shortcut_of(self, site->id), site, count) ? self : NULL;
}

static __attribute__((noinline)) C_WRAPPER(send_otherwise, send_function) {
  struct open_call call = enter(site, frame, count);
  await(site, PP_ABSENT, peer, comm, false);
  int error = real(data, count, type, peer, tag, comm);
  return end_send(site, call, error, (struct arguments){count, peer, type, comm, NULL}, false);
}

static C_WRAPPER(wrap_send, send_function) {
  real = past(send_import, real);
  struct pp_mpi_thread *self = counts_only(site, count);
  if (PP_UNLIKELY(!self))
    return send_otherwise(site, frame, real, data, count, type, peer, tag, comm);
  pp_mpi_await(self, site->id, PP_ABSENT, peer, comm, false);
  struct open_call call = enter_counted(shortcut_of(self, site->id), frame);
  int error = real(data, count, type, peer, tag, comm);
  return end_send(site, call, error, (struct arguments){count, peer, type, comm, NULL}, false);
}

static C_WRAPPER(wrap_isend, transfer_function, void *request) {
  struct open_call call = enter(site, frame, count);
  int error = real(data, count, type, peer, tag, comm, request);
  return end_send(site, call, error, (struct arguments){count, peer, type, comm, request}, false);
}

static __attribute__((noinline)) C_WRAPPER(receive_otherwise, transfer_function, void *status) {
  int64_t own_status[PP_MPI_STATUS_WORDS] = {0};
  join(site);
  status = status_for(status, own_status, false);
  struct open_call call = enter(site, frame, count);
  await(site, peer, PP_ABSENT, comm, false);
  int error = real(data, count, type, peer, tag, comm, status);
  return end_receive(site, call, error, (struct arguments){count, peer, type, comm, status});
}

static C_WRAPPER(wrap_receive, transfer_function, void *status) {
  real = past(receive_import, real);
  struct pp_mpi_thread *self = counts_only(site, count);
  if (PP_UNLIKELY(!self))
    return receive_otherwise(site, frame, real, data, count, type, peer, tag, comm, status);
  int64_t own_status[PP_MPI_STATUS_WORDS] = {0};
  status = status_for(status, own_status, false);
  pp_mpi_await(self, site->id, peer, PP_ABSENT, comm, false);
  struct open_call call = enter_counted(shortcut_of(self, site->id), frame);
  int error = real(data, count, type, peer, tag, comm, status);
  return end_receive(site, call, error, (struct arguments){count, peer, type, comm, status});
}

static C_WRAPPER(wrap_irecv, transfer_function, void *request) {
  struct open_call call = enter(site, frame, count);
  int error = real(data, count, type, peer, tag, comm, request);
  return end_irecv(site, call, error, (struct arguments){count, peer, type, comm, request}, false);
}

static int wrap_wait(struct profpass_site *site, void *frame, int (*real)(void *, void *),
                     void *request, void *status) {
  int64_t own_status[PP_MPI_STATUS_WORDS] = {0};
  join(site);
  struct awaited awaited;
  begin_wait(&awaited, request, status_for(status, own_status, false), false);
  struct open_call call = enter_wait(site, frame, &awaited);
  real = past(wait_import, real);
  return end_wait(site, call, real(request, awaited.status), &awaited);
}

/* The length that Fortran adds for a character buffer is dropped: MPI's bindings have no such
 * parameter. */
typedef void fortran_send_function(void *, const int *, const int *, const int *, const int *,
                                   const int *, int *error);
typedef void fortran_transfer_function(void *, const int *, const int *, const int *, const int *,
                                       const int *, void *last, int *error);

#define FORTRAN_WRAPPER(name, function, ...)                                                       \
  static void name(struct profpass_site *site, void *frame, function *real, void *data,            \
                   const int *count, const int *type, const int *peer, const int *tag,             \
                   const int *comm, __VA_ARGS__)

static int fortran_error(const int *error) {
  return error ? *error : 0;
}

FORTRAN_WRAPPER(wrap_fortran_send, fortran_send_function, int *error) {
  struct arguments arguments = {*count, *peer, *type, *comm, NULL};
  struct open_call call = enter(site, frame, arguments.count);
  await(site, PP_ABSENT, *peer, *comm, true);
  real(data, count, type, peer, tag, comm, error);
  end_send(site, call, fortran_error(error), arguments, true);
}

FORTRAN_WRAPPER(wrap_fortran_isend, fortran_transfer_function, void *request, int *error) {
  struct arguments arguments = {*count, *peer, *type, *comm, request};
  struct open_call call = enter(site, frame, arguments.count);
  real(data, count, type, peer, tag, comm, request, error);
  end_send(site, call, fortran_error(error), arguments, true);
}

FORTRAN_WRAPPER(wrap_fortran_receive, fortran_transfer_function, void *status, int *error) {
  int64_t own_status[PP_MPI_STATUS_WORDS] = {0};
  join(site);
  struct arguments arguments = {*count, *peer, *type, *comm, status_for(status, own_status, true)};
  struct open_call call = enter(site, frame, arguments.count);
  await(site, *peer, PP_ABSENT, *comm, true);
  real(data, count, type, peer, tag, comm, arguments.last, error);
  end_receive(site, call, fortran_error(error), arguments);
}

FORTRAN_WRAPPER(wrap_fortran_irecv, fortran_transfer_function, void *request, int *error) {
  struct arguments arguments = {*count, *peer, *type, *comm, request};
  struct open_call call = enter(site, frame, arguments.count);
  real(data, count, type, peer, tag, comm, request, error);
  end_irecv(site, call, fortran_error(error), arguments, true);
}

static void wrap_fortran_wait(struct profpass_site *site, void *frame,
                              void (*real)(void *, void *, int *), void *request, void *status,
                              int *error) {
  int64_t own_status[PP_MPI_STATUS_WORDS] = {0};
  join(site);
  struct awaited awaited;
  begin_wait(&awaited, request, status_for(status, own_status, true), true);
  struct open_call call = enter_wait(site, frame, &awaited);
  real(request, awaited.status, error);
  end_wait(site, call, fortran_error(error), &awaited);
}

const void *pp_mpi_wrapper(const char *name, enum pp_mpi_dialect dialect) {
  static const struct wrapper {
    const char *name;
    const void *c, *fortran;
  } wrappers[] = {{"MPI_Send", (const void *)wrap_send, (const void *)wrap_fortran_send},
                  {"MPI_Isend", (const void *)wrap_isend, (const void *)wrap_fortran_isend},
                  {"MPI_Recv", (const void *)wrap_receive, (const void *)wrap_fortran_receive},
                  {"MPI_Irecv", (const void *)wrap_irecv, (const void *)wrap_fortran_irecv},
                  {"MPI_Wait", (const void *)wrap_wait, (const void *)wrap_fortran_wait}};
  send_import = pp_mpi_stand_in("MPI_Send");
  receive_import = pp_mpi_stand_in("MPI_Recv");
  wait_import = pp_mpi_stand_in("MPI_Wait");
  const struct wrapper *wrapper = PP_LOOK_UP(wrappers, name);
  return !wrapper ? NULL : dialect == PP_MPI_C ? wrapper->c : wrapper->fortran;
}
