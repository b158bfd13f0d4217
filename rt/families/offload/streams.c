/* The hooks of CUDA's runtime and driver and of HIP. */
#include "rt/base/hash.h"
#include "rt/base/lookup.h"
#include "rt/families/offload/launch_sites.h"
#include "rt/families/offload/stream_calls.h"
#include "rt/os/clock.h"

#include <string.h>

static const struct pp_stream_call calls[] = {
#define ROW(name, how, what, ...)                                                                  \
  {.op = name, .form = how, .activity = what, .stream = __VA_ARGS__},
#include "rt/families/offload/stream_calls.def"
};

/* A stream takes only so much, and then any call that adds to it waits, our marks too. A mark or
 * a submission that takes longer than this has waited. */
enum { MARK_NS = 10000, SUBMISSION_NS = 12000 };

/* One for each way that a row is used. */
struct binding {
  const struct pp_stream_call *row;
  enum pp_backend backend;
  bool per_thread; /* stream 0 is the thread's own */
  bool in_stub;
};

struct __attribute__((may_alias)) scratch {
  struct pp_launch launch;
  struct pp_offload *room;
  struct pp_device *device;
  void *mark, *last_mark;
  uint64_t ticks_after; /* what the last mark cost, by which the call's frame has been moved */
  enum pp_capture capture;
};
_Static_assert(sizeof(struct scratch) <= PP_OFFLOAD_SCRATCH * sizeof(uint64_t), "it fits");

static void *stream_of(const struct pp_hooked_call *call) {
  const struct binding *binding = call->data;
  const char *config = pp_pointer(call->call->args[0]);
  void *stream = NULL;
  if (binding->row->stream != IN_CONFIG)
    stream = pp_pointer(pp_stream_argument(call->call, binding->row->stream));
  else if (config)
    memcpy((void *)&stream, config + PP_LAUNCH_CONFIG_STREAM, sizeof stream);
  return stream || !binding->per_thread ? stream : pp_pointer(PP_STREAM_PER_THREAD);
}

static bool is_legacy(const void *stream) {
  return (uintptr_t)stream <= PP_STREAM_LEGACY;
}

static uint64_t lane_of(const struct pp_hooked_call *call, const struct pp_device *device) {
  const void *stream = stream_of(call);
  if ((uintptr_t)stream == PP_STREAM_PER_THREAD)
    stream = call->thread;
  return pp_hash_word((uintptr_t)device, is_legacy(stream) ? 0 : (uintptr_t)stream) | 1;
}

/* The legacy stream waits for the others. */
static void collect_awaited(const struct pp_hooked_call *call, const struct pp_visit *visit,
                            struct pp_wait *wait) {
  uint64_t lane = is_legacy(stream_of(call)) ? 0 : lane_of(call, visit->device);
  pp_pending_collect((struct pp_lanes){visit->backend, lane, visit->device}, PP_SEARCH, wait);
}

/* A copy "from the host" may be given device memory all the same, so the vendor is asked first. */
static void watch_data(struct pp_offload *offload, const struct pp_visit *visit,
                       const struct pp_copy *copy, bool blocked) {
  bool up = copy->activity == PP_SEND;
  const void *host = up ? copy->from : copy->to;
  int64_t bytes = up ? copy->sent : copy->received;
  if (!copy->whole || copy->activity == PP_WITHIN || !pp_repeats_watch(bytes) || !copy->to ||
      !copy->from || pp_memory_of(visit, host) != PP_HOST_MEMORY)
    return;
  if (up)
    pp_note_upload(offload, host, bytes, (uintptr_t)copy->to);
  else
    pp_note_download(offload, host, bytes, (uintptr_t)copy->from, blocked);
}

static uint32_t kernel_name(const struct pp_hooked_call *call, const struct pp_visit *visit) {
  const struct pp_stream_call *row = ((const struct binding *)call->data)->row;
  int64_t function = pp_stream_argument(call->call, row->function);
  const char *symbol = NULL;
  if (row->form == LAUNCH_FUNCTION)
    return visit ? pp_function_name(visit, pp_pointer(function)) : 0;
  pp_note_get(PP_REGISTERED_KERNEL, (uint64_t)function, (void *)&symbol, sizeof symbol);
  return symbol ? pp_kernel_text(symbol) : 0;
}

static void mark_start(const struct pp_hooked_call *call, struct scratch *scratch) {
  struct pp_visit visit;
  if (!pp_visit_begin(&visit, ((const struct binding *)call->data)->backend))
    return;
  scratch->device = visit.device;
  scratch->capture = pp_stream_capture(&visit, stream_of(call));
  if (scratch->capture == PP_EXECUTES && pp_device_times())
    scratch->room = pp_pending_reserve();
  if (scratch->room)
    scratch->mark = pp_stream_mark(&visit, stream_of(call));
  pp_visit_end(&visit);
}

static void before_work(const struct pp_hooked_call *call) {
  const struct binding *binding = call->data;
  struct scratch *scratch = (struct scratch *)call->scratch;
  *scratch = (struct scratch){.capture = PP_CANNOT_TELL};
  if (binding->in_stub)
    pp_launch_name(call, &scratch->launch);
  pp_launch_enter(call, &scratch->launch);
}

static void mark_end(const struct pp_hooked_call *call, struct scratch *scratch) {
  struct pp_visit visit;
  if (!scratch->mark || !pp_succeeded(call) ||
      !pp_visit_begin(&visit, ((const struct binding *)call->data)->backend))
    return;
  scratch->last_mark = pp_stream_mark(&visit, stream_of(call));
  pp_visit_end(&visit);
}

static void mark_work(const struct pp_hooked_call *call, bool before) {
  struct scratch *scratch = (struct scratch *)call->scratch;
  if (!call->thread || !(call->id || scratch->launch.site))
    return;
  uint64_t start = pp_now_if_timing();
  (before ? mark_start : mark_end)(call, scratch);
  uint64_t ticks = pp_now_if_timing() - start;
  struct pp_frame *frame = call->thread->live.top;
  uint32_t id = scratch->launch.site ? scratch->launch.site : call->id;
  if (ticks >= pp_ns_to_ticks(MARK_NS) || frame->node->head.id != id || frame->start > start)
    return;
  /* What a mark costs is overhead, and no part of the program's call. */
  frame->start += ticks;
  if (before)
    call->thread->live.extra_ticks += ticks;
  else
    scratch->ticks_after = ticks;
}

/* `visit` is null if the vendor cannot be asked. Returns whether the offload is now pending. */
static bool record_work(const struct pp_hooked_call *call, const struct pp_visit *visit,
                        struct scratch *scratch) {
  const struct binding *binding = call->data;
  const struct pp_stream_call *row = binding->row;
  if (visit && !scratch->device && row->form < HOST_ONLY)
    scratch->capture = pp_stream_capture(visit, stream_of(call));
  bool captured = scratch->capture == PP_CAPTURES;
  void *last = visit ? scratch->last_mark : NULL;
  bool blocks = row->blocks || (!row->stream && row->form == COPY);
  uint64_t lane = visit && row->form < HOST_ONLY ? lane_of(call, visit->device) : 0;
  /* The stream may have been full, or the host's memory not pinned. */
  bool waited =
      blocks || (lane && !captured && call->end - call->start > pp_ns_to_ticks(SUBMISSION_NS));
  struct pp_wait wait = pp_wait_of(call);
  if (visit && blocks)
    collect_awaited(call, visit, &wait);
  else if (lane && !captured)
    pp_pending_collect((struct pp_lanes){visit->backend, lane, visit->device}, PP_GLANCE,
                       waited ? &wait : NULL);

  struct pp_offload local;
  struct pp_offload *offload = last ? scratch->room : &local;
  struct pp_copy copy = pp_copy_of(row, call->call, visit);
  pp_offload_from_call(offload, binding->backend, call, copy.activity, PP_ABSENT);
  offload->device = visit ? visit->device : NULL;
  offload->lane = lane;
  if (row->function)
    offload->kernel = binding->in_stub ? scratch->launch.kernel : kernel_name(call, visit);
  if (captured) {
    offload->figures.kernels = offload->figures.untimed = offload->figures.uncounted = PP_ABSENT;
    offload->figures.captured = 1;
  } else {
    pp_count_copy(&offload->figures, &copy);
    if (visit)
      watch_data(offload, visit, &copy, blocks);
  }
  pp_offload_submit_call(call->thread, offload, blocks || wait.credited ? &wait : NULL);
  if (!last) {
    pp_offload_complete(offload, NULL, NULL);
    return false;
  }
  offload->estimated = true;
  offload->timer = &pp_stream_timer;
  offload->words[0] = (uintptr_t)scratch->mark;
  offload->words[1] = (uintptr_t)last;
  pp_pending_add(offload);
  return true;
}

static void after_work(const struct pp_hooked_call *hooked) {
  const struct binding *binding = hooked->data;
  struct scratch *scratch = (struct scratch *)hooked->scratch;
  struct pp_hooked_call call = pp_launch_leave(hooked, &scratch->launch);
  call.start -= scratch->ticks_after;
  call.end -= scratch->ticks_after;
  bool pending = false;
  if (pp_offload_worked(binding->backend, &call, binding->row->activity, call.call->result)) {
    struct pp_visit now;
    bool visiting = pp_visit_begin(&now, binding->backend);
    pending = record_work(&call, visiting ? &now : NULL, scratch);
    if (visiting)
      pp_visit_end(&now);
    pp_offload_charge(&call);
  }
  if (scratch->last_mark && !pending)
    pp_stream_unmark(scratch->device, scratch->last_mark);
  if (scratch->mark && !pending)
    pp_stream_unmark(scratch->device, scratch->mark);
  if (scratch->room && !pending)
    pp_pending_cancel(scratch->room);
}

static void before_host_call(const struct pp_hooked_call *call) {
  *(struct scratch *)call->scratch = (struct scratch){.capture = PP_EXECUTES};
}

/* The work that a wait for the call's stream, or for an event in it, may have waited for. */
static struct pp_lanes lanes_before(const struct pp_hooked_call *call,
                                    const struct pp_visit *visit) {
  void *stream = ((const struct binding *)call->data)->row->stream ? stream_of(call) : NULL;
  const struct pp_device *device = pp_stream_device(visit, stream);
  return (struct pp_lanes){visit->backend, is_legacy(stream) ? 0 : lane_of(call, device), device};
}

static void after_wait(const struct pp_hooked_call *call) {
  const struct binding *binding = call->data;
  struct pp_visit visit;
  if (!pp_succeeded(call) || !pp_visit_begin(&visit, binding->backend))
    return;
  struct pp_wait wait = pp_wait_of(call);
  struct pp_lanes lanes = lanes_before(call, &visit);
  if (binding->row->form == AWAIT_EVENT)
    pp_note_get(PP_STREAM_EVENT, (uint64_t)call->call->args[0], &lanes, sizeof lanes);
  pp_pending_collect(lanes, PP_SEARCH, call->id && binding->row->blocks ? &wait : NULL);
  pp_visit_end(&visit);
  if (binding->row->blocks)
    pp_wait_end(&wait);
  pp_offload_charge(call);
}

static void after_event(const struct pp_hooked_call *call) {
  struct pp_visit visit;
  if (!pp_succeeded(call) || !pp_device_times() ||
      !pp_visit_begin(&visit, ((const struct binding *)call->data)->backend))
    return;
  struct pp_lanes lanes = lanes_before(call, &visit);
  pp_note_put(PP_STREAM_EVENT, (uint64_t)call->call->args[0], &lanes, sizeof lanes);
  pp_visit_end(&visit);
}

/* HIP's query of an event goes back to the stream that it was recorded in. That spoils a capture
 * which has begun there since, and reads freed memory if the stream has been destroyed. */
static void before_leaving_stream(const struct pp_hooked_call *call) {
  struct pp_visit visit;
  if (!call->thread || is_legacy(stream_of(call)))
    return;
  bool visiting = pp_visit_begin(&visit, PP_HIP);
  for (struct pp_device *device = NULL; (device = pp_device_next(PP_HIP, device));)
    pp_pending_collect((struct pp_lanes){PP_HIP, lane_of(call, device), device},
                       visiting ? PP_GIVE_UP : PP_ABANDON, NULL);
  if (visiting)
    pp_visit_end(&visit);
}

typedef int registrar(void *, const void *, char *, const char *, int, void *, void *, void *,
                      void *, void *);

/* A wrapper, as a hook would give the thread its tables before main. The symbol lasts as long as
 * the function does. */
static int register_kernel(struct profpass_site *site, void *frame, registrar *callee, void *module,
                           const void *function, char *on_device, const char *symbol, int limit,
                           void *thread, void *block, void *block_size, void *grid_size,
                           void *warp_size) {
  (void)site, (void)frame;
  pp_note_put(PP_REGISTERED_KERNEL, (uintptr_t)function, (const void *)&symbol, sizeof symbol);
  return callee(module, function, on_device, symbol, limit, thread, block, block_size, grid_size,
                warp_size);
}

/* A reset may follow a fault, after which HIP fails every call, and cannot say which device is
 * meant. */
static void before_ending(const struct pp_hooked_call *call) {
  const struct binding *binding = call->data;
  bool resets = binding->row->form == RESET;
  struct pp_visit visit;
  if (!call->thread)
    return;
  if (pp_visit_begin(&visit, binding->backend)) {
    pp_pending_collect((struct pp_lanes){visit.backend, 0, visit.device}, PP_EXHAUST, NULL);
    if (resets)
      pp_stream_forget(visit.device);
    pp_visit_end(&visit);
  } else if (resets && binding->backend == PP_HIP) {
    for (struct pp_device *device = NULL; (device = pp_device_next(PP_HIP, device));)
      pp_stream_forget(device);
  }
}

/* For the forms that put nothing in a stream. */
static const struct pp_hook host_hooks[] = {
    [HOST_ONLY] = {.before = before_host_call, .after = after_work},
    [SYNCHRONISE] = {.after = after_wait},
    [AWAIT_EVENT] = {.after = after_wait},
    [RECORD_EVENT] = {.after = after_event},
    [CONFIGURE] = {.after = pp_launch_configured},
    [LEAVE_STREAM] = {.before = before_leaving_stream},
    [RESET] = {.before = before_ending},
    [RELEASE] = {.before = before_ending}};

pp_inner_hook *pp_streams_inner_hook(const struct pp_hook *hook) {
  return hook->before == before_work ? mark_work : NULL;
}

bool pp_streams_bind(struct profpass_site *site, struct pp_hook *hook) {
  static struct binding bindings[sizeof calls / sizeof *calls][2][2][2];
  const char *op = site->op;
  bool hip = strncmp(op, "hip", 3) == 0;
  if (!hip && strncmp(op, "cu", 2) != 0)
    return false;
  const struct pp_stream_call *row = PP_LOOK_UP(calls, op);
  if (!row)
    row = PP_LOOK_UP(calls, op + (hip ? 3 : strncmp(op, "cuda", 4) == 0 ? 4 : 2));
  if (row && row->form == REGISTER)
    site->wrapper = (const void *)register_kernel;
  if (!row || row->form == REGISTER)
    return false;
  bool per_thread = strstr(site->symbol, hip ? "_spt" : "_pt") != NULL;
  bool in_stub = row->form == LAUNCH && pp_is_launch_stub(site->function);
  struct binding *binding = &bindings[row - calls][hip][per_thread][in_stub];
  if (!binding->row)
    *binding = (struct binding){row, hip ? PP_HIP : PP_CUDA, per_thread, in_stub};
  if (in_stub)
    site->flags |= PROFPASS_SITE_SILENT;
  *hook = row->form < HOST_ONLY ? (struct pp_hook){before_work, after_work, NULL}
                                : host_hooks[row->form];
  hook->data = binding;
  return true;
}
