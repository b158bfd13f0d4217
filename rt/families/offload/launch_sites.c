/* Puts a launch's site together, and times the launch under it. */
#include "rt/families/offload/launch_sites.h"

#include "rt/base/buffer.h"
#include "rt/core/probe/probe.h"
#include "rt/core/process/process.h"
#include "rt/core/store/filter.h"
#include "rt/core/store/sites.h"
#include "rt/families/offload/vendor.h"
#include "rt/os/clock.h"

#include <string.h>

static const char stub_mark[] = "__device_stub__";

bool pp_is_launch_stub(const char *function) {
  return strstr(function, stub_mark) != NULL;
}

void pp_launch_configured(const struct pp_hooked_call *push) {
  struct pp_offload_thread *own = pp_offload_thread(push->thread);
  if (own && !push->unwinding && !push->call->result)
    own->push_sites[own->push_depth++ % PP_NESTED_LAUNCHES] = pp_site_id(push->site);
}

/* Clang puts the mark before the kernel's own name; nvcc, before its symbol less the underscore. */
static uint32_t kernel_of(const char *stub) {
  char name[1024];
  struct pp_buffer line = PP_BUFFER(name);
  const char *mark = strstr(stub, stub_mark);
  const char *rest = mark + strlen(stub_mark);
  if (mark == stub && rest[0] == 'Z' && rest[1] && strchr("123456789NL", rest[1])) {
    PP_APPEND(&line, "_", rest);
    return pp_kernel_text(name);
  }
  PP_APPEND(&line, stub);
  line.length = (size_t)(mark - stub) < line.length ? (size_t)(mark - stub) : line.length;
  PP_APPEND(&line, rest);
  return pp_intern_text(name);
}

void pp_launch_name(const struct pp_hooked_call *call, struct pp_launch *launch) {
  struct pp_offload_thread *own = pp_offload_thread(call->thread);
  uint32_t push =
      own && own->push_depth ? own->push_sites[--own->push_depth % PP_NESTED_LAUNCHES] : 0;
  uint32_t stub = call->thread && pp_recording() ? pp_site_id(call->site) : 0;
  *launch = (struct pp_launch){0};
  uint64_t pair = (uint64_t)push << 32 | stub;
  if (!stub || pp_note_get(PP_LAUNCH_SITE, pair, launch, sizeof *launch))
    return;
  launch->kernel = kernel_of(call->site->function);
  if (!launch->kernel)
    return;
  struct pp_site_key name = *pp_site_key(push ? push : stub);
  name.name = pp_site_key(launch->kernel)->name;
  name.kind = PROFPASS_KIND_OFFLOAD;
  name.activity = call->site->activity;
  if (!pp_is_filtered(name.name, name.name, name.file))
    launch->site = pp_intern_site(&name);
  pp_note_put(PP_LAUNCH_SITE, pair, launch, sizeof *launch);
}

static void reclaim(struct pp_thread *thread, uintptr_t claim) {
  thread->busy = claim;
  PP_FENCE();
}

/* Null if the launch is not being timed. */
static const struct pp_frame *frame_of(const struct pp_hooked_call *call,
                                       const struct pp_launch *launch) {
  const struct pp_frame *top = call->thread->live.top;
  return top->node->head.id == launch->site ? top : NULL;
}

/* The call's record stands for its frame: it lies in the stub's, and its first word never changes.
 */
void pp_launch_enter(const struct pp_hooked_call *call, struct pp_launch *launch) {
  if (!launch->site)
    return;
  struct profpass_site site = *call->site;
  site.id = launch->site;
  uintptr_t claim = call->thread->busy;
  pp_thread_release(call->thread);
  launch->entry = pp_enter(&site, call->call);
  reclaim(call->thread, claim);
  const struct pp_frame *frame = frame_of(call, launch);
  launch->start = frame ? frame->start : pp_now_if_timing();
}

struct pp_hooked_call pp_launch_leave(const struct pp_hooked_call *call,
                                      const struct pp_launch *launch) {
  struct pp_hooked_call launched = *call;
  if (!launch->site || !call->thread)
    return launched;
  const struct pp_frame *frame = frame_of(call, launch);
  launched.start = frame ? frame->start : launch->start;
  uintptr_t claim = call->thread->busy;
  pp_thread_release(call->thread);
  if (launch->entry.token)
    pp_leave(launch->entry.token, launch->entry.outer);
  reclaim(call->thread, claim);
  launched.id = launch->site;
  launched.end =
      call->thread->live.last > launched.start ? call->thread->live.last : launched.start;
  return launched;
}
