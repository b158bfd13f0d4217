/* The model that every back end fills: devices, offloads, and waits for them.
 *
 * A back end begins an offload, fills its figures and submits it. If the device is still to work on
 * it, it then waits in a lane (pending.c) until the back end's timer finds it done. Nothing ever
 * waits for a device.
 *
 * An offload's rows are in the table of the thread that submitted it, but any thread may complete
 * it. So every change to these rows is made under pp_offload_lock. No vendor's function is called
 * under that lock: the vendor may be running the program's callback under a lock of its own. */
#pragma once

#include "profpass/offload.h"
#include "rt/base/spinlock.h"
#include "rt/base/value.h"
#include "rt/core/events/families.h"
#include "rt/core/store/thread.h"
#include "rt/families/offload/device_time.h"

#define PP_BACKENDS(X)                                                                             \
  X(OPENMP, "OpenMP") X(OPENCL, "OpenCL") X(CUDA, "CUDA") X(HIP, "HIP") X(HSA, "HSA")
#define PP_BACKEND(upper, name) PP_##upper,
enum pp_backend { PP_BACKENDS(PP_BACKEND) PP_BACKEND_COUNT };
extern const char *const pp_backend_names[PP_BACKEND_COUNT];

/* What a call does, which decides the phases that its times go to. */
enum pp_offload_action {
  PP_INITIALISE,
  PP_ACQUIRE,
  PP_ALLOCATE,
  PP_FREE,
  PP_KERNEL,
  PP_UNSEEN, /* work whose kernels and copies cannot be told, such as a graph */
  PP_SEND,
  PP_RECEIVE,
  PP_WITHIN /* a fill, or a copy that neither starts nor ends on the host */
};

/* The columns that `offloads` and `offload_lines` share. */
struct pp_figures {
#define PP_COLUMN(name, type, merge) int64_t name;
  PP_OFFLOAD_FIGURES
#undef PP_COLUMN
};

static inline int64_t pp_work_ns(const struct pp_figures *figures) {
  int64_t ns = figures->compute_ns;
  pp_add(&ns, figures->copy_in_ns);
  pp_add(&ns, figures->copy_out_ns);
  pp_add(&ns, figures->copy_within_ns);
  return ns;
}

enum { PP_SPARE_EVENTS = 256, PP_DEVICE_NAME = 128 };

/* One clock domain. In CUDA that is a context, so several may have one number. */
struct pp_device {
  struct pp_device *next;
  enum pp_backend backend;
  uint64_t handle;
  int64_t number;
  uint32_t name, problem; /* texts */
  bool shares_host_clock; /* its work is done within the calls that submit it */

  enum { PP_NOT_ASKED, PP_ASKING, PP_ASKED } frequency_state;
  uint64_t hertz; /* 0 if the clock is of no use */
  bool anchored;
  uint64_t origin;
  int64_t anchor_ns;    /* from `origin` */
  uint64_t anchor_host; /* the host's clock at that moment */
  struct pp_busy busy;

  /* For timing by pairs of events. */
  void *reference;
  int64_t reference_ns;
  bool reading;
  unsigned spare_count;
  void *spare[PP_SPARE_EVENTS];
};

enum { PP_OFFLOAD_SCRATCH = 12 }; /* words, for a hook */

struct pp_offload {
  struct pp_figures figures;
  enum pp_backend backend;
  enum pp_offload_action activity;
  struct pp_device *device; /* may be null */
  uint32_t site, kernel, epoch;
  bool estimated; /* of the device's phases */
  int64_t number;
  uint64_t start, end;  /* the call's, on the host's clock */
  int64_t device_start; /* on the host's clock; may be absent */
  int64_t overlap_ns;
  struct pp_offload_lines_row *line;
  struct pp_offload_devices_row *device_row; /* may be null */
  struct pp_offloads_row *record;            /* null past the bound */

  /* While it is pending. */
  struct pp_offload *next;
  const struct pp_timer *timer;
  uint64_t lane;     /* its queue, stream or signal */
  uint64_t words[3]; /* the timer's */
};

/* A call that blocks until earlier offloads are done. */
struct pp_wait {
  struct pp_thread *thread;
  uint32_t site;
  uint64_t start, end;
  int64_t credited; /* the ticks from `start` on that offloads have been charged */
  bool explained;   /* it waited for some offload */
  bool by_events;   /* they were charged no more than they ran, so the rest is others' work */
  bool untimed;     /* but one has no time */
};

/* What a device says of finished work, in its own ticks. */
struct pp_stamps {
  uint64_t start, end;
  bool has_queued;
  uint64_t queued;
  /* When the host's clock must have been at `queued`, or at `start` if there is none. */
  uint64_t earliest, latest;
};

struct pp_offload_settings {
  int64_t records; /* the bound on individual records */
  bool device_times;
  bool print_each;   /* our own line for each offload */
  int intel_level;   /* OFFLOAD_REPORT */
  bool intel_phases; /* H_TIME */
  bool muted;
  profpass_device_frequency frequency;
};
extern struct pp_offload_settings pp_offload_settings;

/* All zero again in a forked child, where the parent's devices and rows must be left alone. */
struct pp_offload_process {
  uint32_t locked, reading_packets; /* spinlocks */
  bool times_hsa_copies;
  uint32_t hsa_users, hsa_session; /* its unmatched starts, and how often it has shut down */
  uint32_t epoch;                  /* counts resets */
  int64_t offloads;
  struct pp_device *devices;
  unsigned device_count;
  uint32_t backend_texts[PP_BACKEND_COUNT];
};
extern struct pp_offload_process *pp_offload_process;

static inline void pp_offload_lock(void) {
  pp_spin_lock(&pp_offload_process->locked);
}

static inline void pp_offload_unlock(void) {
  pp_spin_unlock(&pp_offload_process->locked);
}

static inline bool pp_device_times(void) {
  return pp_offload_settings.device_times;
}

static inline void *pp_pointer(int64_t argument) {
  return (void *)(intptr_t)argument; /* NOLINT(performance-no-int-to-ptr) */
}

/* Whether a hooked call is to be recorded. */
static inline bool pp_is_recorded(const struct pp_hooked_call *call) {
  return call->thread && call->id && !call->unwinding;
}

static inline bool pp_succeeded(const struct pp_hooked_call *call) {
  return call->thread && !call->unwinding && !call->call->result;
}

/* What the back ends keep for one thread. */
enum { PP_NESTED_LAUNCHES = 8 };
struct pp_offload_thread {
  struct openmp_thread *openmp; /* made at its first use */
  /* A kernel's arguments are evaluated after its push, and may launch others. */
  uint32_t push_depth, push_sites[PP_NESTED_LAUNCHES];
  uint32_t wait_site; /* of the wait with no frame that it is in, for other threads to read */
  uint64_t wait_start;
};
/* Null if there is no thread, or no memory. */
struct pp_offload_thread *pp_offload_thread(struct pp_thread *thread);

/* record.c. The thread must be claimed. */

/* Gives the offload its number. Every figure starts absent. */
void pp_offload_begin(struct pp_offload *offload, enum pp_backend backend, uint32_t site);
/* Begins an offload that is one finished call, and notes its bytes, which may be absent. */
void pp_offload_from_call(struct pp_offload *offload, enum pp_backend backend,
                          const struct pp_hooked_call *call, enum pp_offload_action activity,
                          int64_t bytes);
void pp_offload_submit(struct pp_thread *thread, struct pp_offload *offload);
/* Also puts the call's time in its activity's phase, less what `wait`, if any, spent on others. */
void pp_offload_submit_call(struct pp_thread *thread, struct pp_offload *offload,
                            const struct pp_wait *wait);
/* `stamps` and `wait` may be null. Needs no claim but for the wait's thread. */
void pp_offload_complete(struct pp_offload *offload, const struct pp_stamps *stamps,
                         struct pp_wait *wait);
/* Whether the caller is to record this call. One that `failed` is recorded here. */
bool pp_offload_worked(enum pp_backend backend, const struct pp_hooked_call *call,
                       enum pp_offload_action activity, bool failed);
/* Notes that `wait` spent `ticks`, which may be absent, on an offload. */
void pp_offload_awaited(struct pp_wait *wait, const struct pp_offload *offload, int64_t ticks);
/* Ends a call that only waits, and notes the time that it waited for no offload. */
void pp_wait_end(const struct pp_wait *wait);
/* Adds the time since the call's end to the estimate of overhead. */
void pp_offload_charge(const struct pp_hooked_call *call);

static inline struct pp_wait pp_wait_of(const struct pp_hooked_call *call) {
  return (struct pp_wait){
      .thread = call->thread, .site = call->id, .start = call->start, .end = call->end};
}

/* devices.c */

struct pp_device *pp_device_find(enum pp_backend backend, uint64_t handle);
/* The one after `device`, or the first if that is null. */
struct pp_device *pp_device_next(enum pp_backend backend, const struct pp_device *device);
/* An absent `number` is the next of that back end. Null past a limit. */
struct pp_device *pp_device_add(enum pp_backend backend, uint64_t handle, int64_t number,
                                const char *name);
/* Asks for the frequency if nobody has. A null `query` stands for a clock in nanoseconds. */
void pp_device_ask_frequency(struct pp_device *device, int (*query)(uint64_t *hertz));
/* `problem` goes into the report, with the device's next offload. */
void pp_device_problem(struct pp_device *device, const char *problem);

struct pp_placed_work {
  int64_t queued_ns, ns, overlap_ns;
  uint64_t start, end; /* on the host's clock */
};
/* Converts stamps, and notes the work as the device's. False if they are of no use. Needs the lock.
 * `launched`, unless 0, is the end of a call that may have handed the work over only at its end. */
bool pp_device_place(struct pp_device *device, const struct pp_stamps *stamps, uint64_t launched,
                     struct pp_placed_work *work);

/* pending.c: offloads that a device has yet to finish. They are looked at when the program next
 * calls the vendor's library, and never waited for. */
enum pp_progress {
  PP_RUNNING,
  PP_TIMED,  /* done, and the stamps are filled */
  PP_UNTIMED /* done or failed, with no stamps to be had */
};

struct pp_timer {
  /* Unless the offload is still running, this also frees what its `words` hold. */
  enum pp_progress (*poll)(struct pp_offload *offload, struct pp_stamps *stamps);
  /* Frees them although it is still running. Only PP_GIVE_UP needs it. */
  void (*give_up)(struct pp_offload *offload);
};

/* Which pending offloads are meant. A `lane` of 0 and a null `device` stand for any. */
struct pp_lanes {
  enum pp_backend backend;
  uint64_t lane;
  const struct pp_device *device;
};

/* How many running offloads a look passes before it stops. The first two leave none behind. */
enum pp_lookahead {
  PP_GIVE_UP = -1, /* those that are still running complete with no device times */
  PP_ABANDON = 0,  /* all do, and the vendor is not called */
  PP_GLANCE = 1,
  PP_SEARCH = 16,
  PP_EXHAUST = 1 << 30
};

bool pp_pending_start(void);
/* Room for an offload that will be pending; null past the limit. */
struct pp_offload *pp_pending_reserve(void);
void pp_pending_cancel(struct pp_offload *offload);
/* Takes a reserved offload that has been submitted, and has its `timer` and `lane`. */
void pp_pending_add(struct pp_offload *offload);
/* Completes those that are done. `wait` may be null. */
void pp_pending_collect(struct pp_lanes which, enum pp_lookahead lookahead, struct pp_wait *wait);
/* How many there are, or how many have `word` as their first, if that is not 0. */
unsigned pp_pending_count(struct pp_lanes which, uint64_t word);

/* Has `drain` called for a report on demand, and at exit before the vendor's library shuts down.
 * Call it once that library has started. */
void pp_pending_drain_with(enum pp_backend backend, void (*drain)(enum pp_backend));
void pp_pending_flush(bool final);

/* handles.c: notes on the vendors' handles, such as the properties that a queue was asked for. */
enum pp_handle_kind {
  PP_TARGET_TASK,
  PP_OPENCL_QUEUE,
  PP_OPENCL_MAPPING,
  PP_STREAM_EVENT,
  PP_MANGLED_NAME,
  PP_LAUNCH_SITE,
  PP_REGISTERED_KERNEL,
  PP_HSA_DOORBELL,
  PP_HSA_KERNEL
};

enum { PP_NOTE_SIZE = 96, PP_MOST_NOTES = 1 << 18 };

/* `size` is at most PP_NOTE_SIZE. A new note replaces the old. These take pp_offload_lock. */
bool pp_note_put(enum pp_handle_kind kind, uint64_t handle, const void *note, unsigned size);
bool pp_note_get(enum pp_handle_kind kind, uint64_t handle, void *note, unsigned size);
/* The same, but the note is forgotten. `note` may be null if `size` is 0. */
bool pp_note_take(enum pp_handle_kind kind, uint64_t handle, void *note, unsigned size);

/* repeats.c. `host` must be readable, and `target` names the device's side, or is 0. */
bool pp_repeats_start(void);
bool pp_repeats_watch(int64_t size);
void pp_note_upload(struct pp_offload *offload, const void *host, int64_t size, uint64_t target);
/* Its two halves, for a source that may be gone by the time the call returns. */
bool pp_upload_repeats(const struct pp_device *device, const void *host, int64_t size,
                       uint64_t target);
void pp_count_repeat(struct pp_offload *offload, int64_t size);
/* `arrived` is false for a copy that is still under way. */
void pp_note_download(const struct pp_offload *offload, const void *host, int64_t size,
                      uint64_t target, bool arrived);

/* print.c */
void pp_print_offload(const struct pp_offload *offload);
/* One step of an offload, for OFFLOAD_REPORT=3. `bytes` may be absent. */
void pp_print_event(const struct pp_offload *offload, const char *event, int64_t bytes);
void pp_print_phases(const struct pp_profile *profile);

/* The back ends. Each binds the sites whose `op` it knows. */
bool pp_target_bind(struct profpass_site *site, struct pp_hook *hook);
void pp_target_started(void);
bool pp_opencl_bind(struct profpass_site *site, struct pp_hook *hook);
bool pp_streams_bind(struct profpass_site *site, struct pp_hook *hook);
pp_inner_hook *pp_streams_inner_hook(const struct pp_hook *hook);
bool pp_hsa_bind(struct profpass_site *site, struct pp_hook *hook);
