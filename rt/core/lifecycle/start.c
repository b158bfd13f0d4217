/* Starts the runtime, registers modules, and hears of the process's end. */
#include "rt/core/events/families.h"
#include "rt/core/files/live_directory.h"
#include "rt/core/files/reserved.h"
#include "rt/core/files/workers.h"
#include "rt/core/lifecycle/confinement.h"
#include "rt/core/lifecycle/exit.h"
#include "rt/core/lifecycle/requests.h"
#include "rt/core/observer/observer.h"
#include "rt/core/observer/stand_ins.h"
#include "rt/core/output/checkpoints.h"
#include "rt/core/probe/general.h"
#include "rt/core/probe/hooks.h"
#include "rt/core/probe/jumps.h"
#include "rt/core/probe/probe.h"
#include "rt/core/probe/tail_calls.h"
#include "rt/core/process/private.h"
#include "rt/core/process/ranks.h"
#include "rt/core/store/filter.h"
#include "rt/core/store/rule_use.h"
#include "rt/core/store/sites.h"
#include "rt/os/clock.h"
#include "rt/os/glibc.h"
#include "rt/os/modules.h"
#include "rt/os/sanitizers.h"
#include "rt/os/standard_error.h"

#include <errno.h>

static enum { NEW, ON, OFF } state;

static void exiting_quickly(void *unused) {
  (void)unused;
  pp_exiting_at_once();
}

/* Other libraries' destructors may follow this one. A handler registered now runs after them all.
 */
static __attribute__((destructor(101))) void unloading(void) {
  if (state == ON && __cxa_atexit(pp_exiting, NULL, NULL) != 0)
    pp_exiting(NULL);
}

static void forked(void) {
  int saved = errno;
  pp_wipe_if_inherited();
  /* The program's own fork handlers may have run a probe already. */
  if (!pp_process->pid)
    pp_process_begin();
  pp_workers_forked();
  pp_close_reserved();
  PP_TELL(forked, );
  errno = saved;
}

static void start(void) {
  state = OFF;
  pp_note_standard_error();
  pp_settings_read();
  if (pp_settings.mode == PP_MODE_OFF)
    return;
  pp_choose_live_directory();
  pp_filter_read();
  pp_clock_start();
  if (!pp_process_start()) {
    PP_WARN("out of memory; nothing is recorded");
    return;
  }
  pp_renderer_load();
  pp_threads_start();
  pp_run_start();
  pp_checkpoints_start();
  __register_atfork(pp_workers_before_fork, NULL, forked, NULL);
  __cxa_at_quick_exit(exiting_quickly, NULL);
  state = ON;
}

static void connect_link(struct profpass_link *link) {
  *link =
      (struct profpass_link){.tls_offset = (char *)&pp_link - (char *)__builtin_thread_pointer(),
                             .enter = pp_enter,
                             .leave = pp_leave,
                             .count = pp_add_calls,
                             .call_enter = pp_call_enter,
                             .call_leave = pp_call_leave,
                             .bytes = pp_add_bytes,
                             .slice = pp_slice,
                             .mark = pp_mark,
                             .landed = pp_landed,
                             .switch_out = pp_switch_out,
                             .switch_in = pp_switch_in,
                             .exiting = pp_exiting_at_once,
                             .request = pp_request,
                             .confining = pp_confining,
                             .confined = pp_confined,
                             .may_jump = pp_may_jump,
                             .jumping = pp_jumping};
}

static void arm(const struct profpass_module *module) {
  if (!module->link->enter)
    connect_link(module->link);
  for (unsigned family = 0; family < PROFPASS_FAMILY_COUNT; family++)
    if (module->families >> family & 1)
      pp_family_load(family);
  pp_note_modules();
  for (uint64_t i = 0; i < module->count; i++) {
    struct profpass_site *site = &module->sites[i];
    if (pp_is_switched_off(site))
      continue;
    pp_bind_site(site);
    PP_PUBLISH(site->id, PP_ID_PENDING);
  }
  if (module->rules)
    pp_rule_use_note(module);
  if (module->places && pp_observe(module->places))
    pp_install_stand_ins();
}

/* Constructors call this, and the loader runs them one at a time. */
__attribute__((visibility("default"))) void
__profpass_register(const struct profpass_module *module) {
  static bool warned;
  int saved = errno;
  pp_hide_from_sanitizer(true);
  if (state == NEW)
    start();
  if (state == ON && module->abi_version == PROFPASS_ABI_VERSION) {
    arm(module);
  } else if (state == ON && !warned) {
    warned = true;
    PP_WARN("some code was compiled with another release of profpass than this "
            "runtime's, " PROFPASS_VERSION ", and is not profiled. Recompile it.");
  }
  pp_hide_from_sanitizer(false);
  errno = saved;
}

/* A rank needs the MPI family even if no site names it: a library may make every MPI call. */
static __attribute__((constructor)) void load_mpi_for_rank(void) {
  static struct profpass_link link;
  int saved = errno;
  if (pp_launched_as_rank())
    __profpass_register(&(struct profpass_module){
        .abi_version = PROFPASS_ABI_VERSION, .families = 1U << PROFPASS_FAMILY_MPI, .link = &link});
  errno = saved;
}
