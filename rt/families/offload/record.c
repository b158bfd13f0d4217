/* Writes offloads into the tables: the host's side when submitted, the device's when complete. */
#include "rt/base/hash.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/families/offload/offload.h"
#include "rt/os/clock.h"

#include <string.h>

enum {
  FIGURES = sizeof(struct pp_figures) / sizeof(int64_t),
  /* On a loaded machine a launch can seem to last as long as any kernel. */
  SHORT_KERNEL_NS = 20000,
  /* A kernel that starts this long after its launch was held up by the device, not by the host. */
  BACKLOG_NS = 10000000,
  /* A wait may outlast its work by this much for no other reason. */
  WAKING_NS = 1000000
};

static const struct pp_figures no_figures = {
#define PP_COLUMN(name, type, merge) PP_ABSENT,
    PP_OFFLOAD_FIGURES
#undef PP_COLUMN
};

#define FIGURE(name) (offsetof(struct pp_figures, name) / sizeof(int64_t))
#define NONE FIGURES

static const struct activity {
  uint8_t host, device, bytes; /* which figures */
} activities[] = {
    [PP_INITIALISE] = {FIGURE(initialise_ns), NONE, NONE},
    [PP_ACQUIRE] = {FIGURE(acquire_ns), NONE, NONE},
    [PP_ALLOCATE] = {FIGURE(allocate_ns), NONE, FIGURE(bytes_to_device)},
    [PP_FREE] = {FIGURE(free_ns), NONE, NONE},
    [PP_KERNEL] = {FIGURE(launch_ns), FIGURE(compute_ns), NONE},
    [PP_UNSEEN] = {FIGURE(launch_ns), FIGURE(compute_ns), NONE},
    [PP_SEND] = {FIGURE(send_ns), FIGURE(copy_in_ns), FIGURE(bytes_to_device)},
    [PP_RECEIVE] = {FIGURE(receive_ns), FIGURE(copy_out_ns), FIGURE(bytes_from_device)},
    [PP_WITHIN] = {FIGURE(launch_ns), FIGURE(copy_within_ns), FIGURE(bytes_within)},
};

static int64_t *figures_of(struct pp_offload *offload) {
  return (int64_t *)&offload->figures;
}

/* The figures stand at the same distances from each other in both tables. */
static int64_t *line_figures(const struct pp_offload *offload) {
  return (int64_t *)((char *)offload->line + offsetof(struct pp_offload_lines_row, kernels));
}

static int64_t *record_figures(const struct pp_offload *offload) {
  return (int64_t *)((char *)offload->record + offsetof(struct pp_offloads_row, kernels));
}

void pp_offload_begin(struct pp_offload *offload, enum pp_backend backend, uint32_t site) {
  struct pp_offload_process *process = pp_offload_process;
  offload->figures = no_figures;
  memset(&offload->backend, 0, sizeof *offload - offsetof(struct pp_offload, backend));
  offload->backend = backend;
  offload->site = site;
  offload->epoch = __atomic_load_n(&process->epoch, __ATOMIC_RELAXED);
  offload->number = __atomic_fetch_add(&process->offloads, 1, __ATOMIC_RELAXED);
  offload->device_start = offload->overlap_ns = PP_ABSENT;
}

void pp_offload_from_call(struct pp_offload *offload, enum pp_backend backend,
                          const struct pp_hooked_call *call, enum pp_offload_action activity,
                          int64_t bytes) {
  pp_offload_begin(offload, backend, call->id);
  offload->activity = activity;
  offload->start = call->start;
  offload->end = call->end;
  if (activity == PP_KERNEL)
    offload->figures.kernels = 1;
  if (activity == PP_UNSEEN)
    offload->figures.uncounted = 1;
  if (activities[activity].bytes != NONE && bytes >= 0)
    figures_of(offload)[activities[activity].bytes] = bytes;
  if (activities[activity].device != NONE && pp_timing())
    offload->figures.untimed = 1;
}

static uint32_t backend_text(enum pp_backend backend) {
  uint32_t *known = &pp_offload_process->backend_texts[backend];
  uint32_t text = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (!text)
    PP_PUBLISH(*known, text = pp_intern_text(pp_backend_names[backend]));
  return text;
}

static int64_t text_or_absent(uint32_t text) {
  return text ? (int64_t)text : PP_ABSENT;
}

static void add_record(struct pp_thread *thread, struct pp_offload *offload, uint32_t backend) {
  if (offload->number >= pp_offload_settings.records)
    return;
  struct pp_offloads_row *record = PP_LIVE_ROW(thread, offloads, 0, 0, offload->number);
  record->site = offload->site;
  record->kernel = text_or_absent(offload->kernel);
  record->backend = backend;
  record->device = offload->device ? offload->device->number : PP_ABSENT;
  /* The handle is an address, which is no use to a reader and too large for some. */
  if (offload->lane && offload->backend != PP_HSA)
    record->queue = (int64_t)(pp_hash_word(0, offload->lane) >> 40);
  record->start_unix_ns = (int64_t)offload->start;
  record->device_start_unix_ns = offload->device_start;
  offload->record = record;
  memcpy(record_figures(offload), &offload->figures, sizeof offload->figures);
}

static void add_site_bytes(struct pp_thread *thread, const struct pp_offload *offload) {
  const struct pp_figures *figures = &offload->figures;
  if (!pp_has(figures->bytes_to_device) && !pp_has(figures->bytes_from_device))
    return;
  struct pp_site_threads_row *row = PP_SITE_ROW(thread, offload->site);
  pp_add(&row->bytes_sent, figures->bytes_to_device);
  pp_add(&row->bytes_received, figures->bytes_from_device);
}

static void describe_device(struct pp_offload_devices_row *row, const struct pp_device *device) {
  row->name = text_or_absent(device->name);
  row->problem = text_or_absent(device->problem);
  if (device->hertz)
    row->frequency_hz = (int64_t)device->hertz;
}

static bool is_current(const struct pp_offload *offload) {
  return offload->epoch == pp_offload_process->epoch;
}

void pp_offload_submit(struct pp_thread *thread, struct pp_offload *offload) {
  if (!is_current(offload))
    return;
  const struct pp_device *device = offload->device;
  uint32_t backend = backend_text(offload->backend);
  offload->line = PP_LIVE_ROW(thread, offload_lines, offload->site, text_or_absent(offload->kernel),
                              backend, device ? device->number : PP_ABSENT);
  if (device)
    offload->device_row = PP_LIVE_ROW(thread, offload_devices, 0, 0, backend, device->number);
  /* A device may have been named before this process had tables. */
  if (device && !pp_has(offload->device_row->name)) {
    pp_site_record(device->name);
    pp_site_record(device->problem);
  }
  add_record(thread, offload, backend);
  add_site_bytes(thread, offload);

  pp_offload_lock();
  int64_t *sums = line_figures(offload);
  for (unsigned i = 0; i < FIGURES; i++)
    pp_add(&sums[i], figures_of(offload)[i]);
  if (!pp_has(offload->line->calls) && pp_has(offload->figures.total_ns)) {
    offload->line->first_unix_ns = (int64_t)offload->start;
    offload->line->first_ns = offload->figures.blocked_ns;
  }
  pp_add(&offload->line->calls, 1);
  if (device)
    describe_device(offload->device_row, device);
  pp_offload_unlock();
  if (offload->backend != PP_OPENMP)
    pp_print_event(offload, "submitted", PP_ABSENT);
}

void pp_offload_submit_call(struct pp_thread *thread, struct pp_offload *offload,
                            const struct pp_wait *wait) {
  struct pp_figures *figures = &offload->figures;
  if (pp_timing()) {
    figures->total_ns = (int64_t)(offload->end - offload->start);
    if (wait && pp_device_times())
      figures->dependencies_ns = wait->credited;
    figures->blocked_ns = figures->total_ns - pp_or_zero(figures->dependencies_ns);
    figures_of(offload)[activities[offload->activity].host] = figures->blocked_ns;
  }
  pp_offload_submit(thread, offload);
}

/* Adds to a figure of an offload that has been submitted. */
static void credit(struct pp_offload *offload, size_t figure, int64_t value) {
  pp_add(&figures_of(offload)[figure], value);
  pp_add(&line_figures(offload)[figure], value);
  if (offload->record)
    record_figures(offload)[figure] = figures_of(offload)[figure];
}

static void credit_work(struct pp_offload *offload, const struct pp_stamps *stamps,
                        const struct pp_placed_work *work) {
  credit(offload, FIGURE(untimed), -1);
  credit(offload, FIGURE(queued_ns), work->queued_ns);
  credit(offload, activities[offload->activity].device, work->ns);
  offload->overlap_ns = work->overlap_ns;
  if (offload->record)
    offload->record->device_start_unix_ns = (int64_t)work->start;
  if (offload->estimated)
    offload->line->estimated = offload->device_row->estimated = true;
  uint64_t mark = stamps->has_queued ? stamps->queued : stamps->start;
  offload->device_row->clock_unix_ns = (int64_t)offload->device->anchor_host;
  offload->device_row->clock_ticks = (int64_t)(mark & INT64_MAX);
}

static bool is_first_of_line(const struct pp_offload *offload) {
  return offload->line->first_unix_ns == (int64_t)offload->start;
}

/* The part of the wait, up to the work's end, that no other offload has been charged. An event
 * before the work is reached once the stream is free, so what precedes it was other work. */
static int64_t credit_wait(struct pp_offload *offload, struct pp_wait *wait,
                           const struct pp_placed_work *work) {
  int64_t until = (int64_t)(work->end - wait->start);
  int64_t length = (int64_t)(wait->end - wait->start);
  if (until <= 0 || (int64_t)(work->start - wait->end) > 0)
    return PP_ABSENT;
  int64_t ticks = (until < length ? until : length) - wait->credited;
  if (offload->estimated)
    pp_lower(&ticks, (int64_t)(work->end - work->start));
  ticks = ticks > 0 ? ticks : 0;
  wait->by_events |= offload->estimated;
  wait->credited += ticks;
  credit(offload, FIGURE(wait_ns), ticks);
  credit(offload, FIGURE(blocked_ns), ticks);
  if (is_first_of_line(offload))
    offload->line->first_ns = offload->figures.blocked_ns;
  return ticks;
}

static void credit_device(const struct pp_offload *offload) {
  struct pp_offload_devices_row *row = offload->device_row;
  pp_add(&row->work_ns, pp_work_ns(&offload->figures));
  pp_add(&row->overlap_ns, offload->overlap_ns);
  if (offload->device->busy.inexact)
    row->estimated = true;
  describe_device(row, offload->device);
}

/* On an idle device, an event before the kernel is reached while the launch is still under way.
 * Behind a backlog, a launch's time may be a wait for room behind work that was not seen. */
static void count_short_kernel(const struct pp_offload *offload,
                               const struct pp_placed_work *work) {
  const struct pp_figures *figures = &offload->figures;
  if (figures->kernels <= 0 || !pp_has(figures->compute_ns) || !pp_has(figures->launch_ns))
    return;
  int64_t early = work && offload->estimated ? (int64_t)(offload->end - work->start) : 0;
  int64_t limit = pp_ticks_to_ns(figures->launch_ns + (early > 0 ? early : 0));
  bool backlog = early < 0 && pp_ticks_to_ns(-early) > BACKLOG_NS;
  pp_add(&offload->line->short_kernels,
         !backlog && figures->compute_ns < SHORT_KERNEL_NS && figures->compute_ns < limit);
}

void pp_offload_awaited(struct pp_wait *wait, const struct pp_offload *offload, int64_t ticks) {
  struct pp_offload_waits_row *row = PP_LIVE_ROW(wait->thread, offload_waits, wait->site,
                                                 offload->site, text_or_absent(offload->kernel));
  pp_add(&row->offloads, 1);
  pp_add(&row->wait_ns, ticks);
  wait->explained = true;
  wait->untimed |= !pp_has(ticks);
}

void pp_wait_end(const struct pp_wait *wait) {
  int64_t rest = (int64_t)(wait->end - wait->start) - wait->credited;
  if (wait->site && pp_device_times() &&
      (!wait->explained ||
       (wait->by_events && !wait->untimed && pp_ticks_to_ns(rest) > WAKING_NS))) {
    struct pp_offload_waits_row *row =
        PP_LIVE_ROW(wait->thread, offload_waits, wait->site, PP_ABSENT, PP_ABSENT);
    pp_add(&row->offloads, 1);
    pp_add(&row->wait_ns, rest);
  }
}

void pp_offload_complete(struct pp_offload *offload, const struct pp_stamps *stamps,
                         struct pp_wait *wait) {
  if (!offload->line)
    return;
  struct pp_placed_work work;
  int64_t waited = PP_ABSENT;
  pp_offload_lock();
  /* After a reset, its rows hold other offloads. */
  if (!is_current(offload))
    return pp_offload_unlock();
  /* CUDA and HIP load a kernel within its first launch, after the event before it. */
  bool loads = offload->estimated && offload->activity == PP_KERNEL && is_first_of_line(offload);
  bool timed = stamps && offload->device &&
               pp_device_place(offload->device, stamps, loads ? offload->end : 0, &work);
  if (timed)
    credit_work(offload, stamps, &work);
  if (timed && wait)
    waited = credit_wait(offload, wait, &work);
  if (offload->device)
    credit_device(offload);
  count_short_kernel(offload, timed ? &work : NULL);
  pp_offload_unlock();
  if (wait && (pp_has(waited) || !timed))
    pp_offload_awaited(wait, offload, waited);
  pp_print_offload(offload);
}

bool pp_offload_worked(enum pp_backend backend, const struct pp_hooked_call *call,
                       enum pp_offload_action activity, bool failed) {
  if (!pp_is_recorded(call) || !failed)
    return pp_is_recorded(call);
  struct pp_offload offload;
  pp_offload_from_call(&offload, backend, call, activity, PP_ABSENT);
  offload.figures.kernels = offload.figures.untimed = offload.figures.uncounted = PP_ABSENT;
  offload.figures.failed = 1;
  pp_offload_submit_call(call->thread, &offload, NULL);
  pp_offload_complete(&offload, NULL, NULL);
  return false;
}

void pp_offload_charge(const struct pp_hooked_call *call) {
  if (pp_timing() && pp_clock.kind != PP_CLOCK_INJECTED && call->end)
    call->thread->live.extra_ticks += pp_now() - call->end;
}
