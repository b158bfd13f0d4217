/* Runs the families' hooks around the calls that they have asked to see. */
#include "rt/core/probe/hooks.h"

#include "rt/core/events/families.h"
#include "rt/core/probe/general.h"
#include "rt/core/probe/probe.h"
#include "rt/core/process/private.h"
#include "rt/core/process/process.h"
#include "rt/core/store/sites.h"
#include "rt/os/clock.h"

#include <errno.h>
#include <string.h>

/* By family. */
struct binding {
  struct pp_hook hooks[PROFPASS_FAMILY_COUNT];
  uint64_t families; /* a bit for each that has hooks */
  pp_inner_hook *inner;
  uint64_t inner_family;
};

struct __attribute__((may_alias)) call_state {
  struct profpass_entry entry;
  uint64_t id;
  uint64_t scratch[PP_ALL_SCRATCH];
};
_Static_assert(sizeof(struct call_state) == PROFPASS_CALL_SCRATCH * sizeof(uint64_t), "ABI");

/* Equal bindings are shared, so that loading a library again and again costs no memory. */
static const struct binding *intern(const struct binding *binding) {
  static struct known {
    struct binding binding;
    struct known *next;
  } * all;
  pp_lock();
  struct known *known = all;
  while (known && memcmp(&known->binding, binding, sizeof *binding) != 0)
    known = known->next;
  if (!known && (known = pp_private_alloc(sizeof *known))) {
    *known = (struct known){*binding, all};
    PP_PUBLISH(all, known);
  }
  pp_unlock();
  return known ? &known->binding : NULL;
}

void pp_bind_site(struct profpass_site *site) {
  struct binding binding = {0};
  for (unsigned i = 0; i < PROFPASS_FAMILY_COUNT; i++)
    if ((site->families >> i & 1) && pp_families[i] && pp_families[i]->bind &&
        pp_families[i]->bind(site, &binding.hooks[i])) {
      binding.families |= 1U << i;
      if (pp_families[i]->inner_hook) {
        binding.inner = pp_families[i]->inner_hook(&binding.hooks[i]);
        binding.inner_family = i;
      }
    }
  if (binding.families && site->shape == PROFPASS_SHAPE_HOOK)
    site->binding = intern(&binding);
}

/* Hooks nest: the last to replace an argument is the first to see the result. */
static void run_hooks(struct pp_hooked_call *hooked, bool before) {
  const struct binding *binding = hooked->site->binding;
  if (!binding)
    return;
  struct call_state *state = (struct call_state *)hooked->call->scratch;
  int saved = errno;
  hooked->id = (uint32_t)state->id;
  for (unsigned left = (unsigned)binding->families, family; left; left &= ~(1U << family)) {
    family = before ? __builtin_ctz(left) : 31 - __builtin_clz(left);
    const struct pp_hook *hook = &binding->hooks[family];
    void (*run)(const struct pp_hooked_call *) = before ? hook->before : hook->after;
    hooked->data = hook->data;
    hooked->scratch = state->scratch + pp_scratch_start[family];
    if (run)
      run(hooked);
  }
  errno = saved;
}

static bool has_inner_hook(const struct profpass_site *site) {
  return site->binding && ((const struct binding *)site->binding)->inner;
}

static __attribute__((noinline)) void run_inner_hook(struct profpass_site *site,
                                                     struct profpass_call *call, bool before) {
  const struct binding *binding = site->binding;
  struct call_state *state = (struct call_state *)call->scratch;
  struct pp_hooked_call hooked = {.site = site,
                                  .call = call,
                                  .data = binding->hooks[binding->inner_family].data,
                                  .scratch =
                                      state->scratch + pp_scratch_start[binding->inner_family],
                                  .thread = pp_thread_claim(),
                                  .id = (uint32_t)state->id};
  int saved = errno;
  binding->inner(&hooked, before);
  errno = saved;
  if (hooked.thread)
    pp_thread_release(hooked.thread);
}

void pp_call_enter(struct profpass_site *site, struct profpass_call *call, void *frame) {
  struct call_state *state = (struct call_state *)call->scratch;
  struct pp_thread *thread = pp_thread_claim();
  bool recorded =
      !(site->flags & PROFPASS_SITE_SILENT) && pp_recording() && (thread || !pp_lock_is_mine());
  state->id = recorded ? pp_site_id(site) : 0;
  state->entry = (struct profpass_entry){0};
  run_hooks(&(struct pp_hooked_call){.site = site, .call = call, .thread = thread}, true);
  if (thread)
    pp_thread_release(thread);
  if (state->id)
    state->entry = pp_enter(site, frame);
  if (PP_UNLIKELY(has_inner_hook(site)))
    run_inner_hook(site, call, true);
}

void pp_call_leave(struct profpass_site *site, struct profpass_call *call, int unwinding) {
  const struct call_state *state = (struct call_state *)call->scratch;
  if (PP_UNLIKELY(has_inner_hook(site)) && !unwinding)
    run_inner_hook(site, call, false);
  uint64_t now = state->entry.token & PP_TOKEN_TIMED ? pp_now() : 0;
  struct pp_hooked_call hooked = {.site = site,
                                  .call = call,
                                  .thread = pp_thread_claim(),
                                  .unwinding = unwinding,
                                  .start = now,
                                  .end = now};
  if (hooked.thread)
    hooked.start = pp_leave_claimed(hooked.thread, state->entry.token, state->entry.outer, now);
  run_hooks(&hooked, false);
  if (hooked.thread)
    pp_thread_release(hooked.thread);
}
