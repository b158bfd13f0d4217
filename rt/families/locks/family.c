/* Connects locks and waits to the core. */
#include "rt/core/process/private.h"
#include "rt/families/locks/locks.h"

struct pp_locks_process *pp_locks_process;

static void start(void) {
  pp_locks_process = pp_map_wiped(sizeof *pp_locks_process);
  pp_lock_operations_start();
}

static bool bind_site(struct profpass_site *site, struct pp_hook *hook) {
  if (!pp_locks_process)
    return false;
  if (site->shape == PROFPASS_SHAPE_HOOK)
    return pp_bind_wait(site, hook);
  const struct pp_lock_operation *operation =
      site->shape == PROFPASS_SHAPE_WRAP ? pp_lock_operation_of(site) : NULL;
  if (operation) {
    site->binding = operation;
    PP_PUBLISH(site->wrapper, pp_lock_wrapper(operation, site->symbol));
  }
  return false;
}

/* A table that is taken over may be that of a thread that ended with no word. */
static void forget_holds(struct pp_thread *thread) {
  pp_drop_holds(thread->family[PROFPASS_FAMILY_LOCKS]);
}

static void sampled(const struct pp_thread *thread, struct pp_doing *doing) {
  const struct pp_thread_locks *locks =
      __atomic_load_n(&thread->family[PROFPASS_FAMILY_LOCKS], __ATOMIC_ACQUIRE);
  if (!locks)
    return;
  doing->awaited = (uintptr_t)pp_or_zero(locks->awaited->lock);
  for (unsigned i = 0; i < PP_NOTED_HOLDS; i++) {
    const struct pp_held_locks_row *row = &locks->holds[i + 1].row;
    doing->holds[i].lock = (uintptr_t)pp_or_zero(row->lock);
    doing->holds[i].site = (uint32_t)pp_or_zero(row->site);
  }
}

PP_DEFINE_FAMILY(locks) = {.start = start,
                           .bind = bind_site,
                           .scratch_words = PP_WAIT_SCRATCH,
                           .on = {.thread_started = forget_holds,
                                  .thread_ending = forget_holds,
                                  .cleared = pp_forget_cached_uses,
                                  .sampled = sampled}};
