/* Joins the callers family to the core, and has its stacks named when a report is made. */
#include "rt/families/callers/record.h"
#include "rt/os/modules.h"
#include "rt/os/sandbox.h"
#include "rt/os/settings.h"
#include "rt/stack/naming.h"

static char library_directory[PATH_MAX];
static bool wanted;
static long filters_at_start;

static void start(void) {
  wanted = pp_setting(PP_SETTING_CALLERS);
  filters_at_start = pp_count_filters();
  pp_runtime_directory(library_directory);
}

static void opening(struct pp_thread *thread, const struct pp_frame *frame) {
  if (wanted && pp_timing())
    pp_callers_opening(thread, frame);
}

static void slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                      uint64_t weight) {
  if (wanted)
    pp_callers_slow_call(thread, frame, ticks, weight);
}

static void lock_released(struct pp_thread *thread, uint32_t id, const void *lock,
                          struct pp_origin origin, uint64_t waited, uint64_t held) {
  if (wanted && pp_timing())
    pp_callers_released(thread, id, lock, origin, waited, held);
}

static void lock_kept(struct pp_thread *thread, uint32_t id, int64_t depth,
                      struct pp_origin origin) {
  if (wanted && pp_timing())
    pp_callers_kept(thread, id, depth, origin);
}

/* A program that has put itself in a sandbox may be killed for starting a process. */
static void finish(struct pp_profile *profile) {
  bool allowed = wanted && pp_is_worth_naming(profile, pp_settings.report > 1) &&
                 !pp_is_sandboxed() && pp_count_filters() == filters_at_start;
  pp_name_addresses(profile, allowed ? library_directory : NULL);
}

PP_DEFINE_FAMILY(callers) = {.start = start,
                             .bind = pp_callers_bind,
                             .on = {.opening = opening,
                                    .slow_call = slow_call,
                                    .lock_released = lock_released,
                                    .lock_kept = lock_kept,
                                    .finish = finish}};
