/* Starts the offload family, and hands each site to its back end. */
#include "rt/core/process/private.h"
#include "rt/core/store/store.h"
#include "rt/families/offload/offload.h"
#include "rt/os/clock.h"
#include "rt/os/standard_error.h"

enum { USUAL_RECORDS = 1000, TRACED_RECORDS = 20000 };

const char *const pp_backend_names[PP_BACKEND_COUNT] = {PP_BACKENDS(PP_NAME_OF)};
struct pp_offload_settings pp_offload_settings;
struct pp_offload_process *pp_offload_process;

static bool ready, ending;

struct pp_offload_thread *pp_offload_thread(struct pp_thread *thread) {
  void **own = thread ? &thread->family[PROFPASS_FAMILY_OFFLOAD] : NULL;
  if (own && !*own)
    *own = pp_thread_alloc(thread, sizeof(struct pp_offload_thread));
  return own ? *own : NULL;
}

static void start(void) {
  struct pp_offload_settings *settings = &pp_offload_settings;
  settings->print_each = pp_settings.report >= 3;
  settings->intel_level = (int)pp_setting(PP_SETTING_INTEL_REPORT);
  settings->intel_phases = pp_setting(PP_SETTING_INTEL_PHASES);
  settings->device_times = pp_setting(PP_SETTING_DEVICE_TIMES) && pp_timing();
  settings->records = pp_setting(PP_SETTING_OFFLOAD_RECORDS);
  if (settings->records < 0)
    settings->records =
        pp_settings.trace || settings->intel_phases ? TRACED_RECORDS : USUAL_RECORDS;
  pp_offload_process = pp_map_wiped(sizeof *pp_offload_process);
  ready = pp_offload_process && pp_pending_start() && pp_repeats_start();
  if (!ready)
    PP_WARN("out of memory; offloads are timed on the host only");
}

static bool bind(struct profpass_site *site, struct pp_hook *hook) {
  return ready && (pp_target_bind(site, hook) || pp_opencl_bind(site, hook) ||
                   pp_streams_bind(site, hook) || pp_hsa_bind(site, hook));
}

static void openmp_started(void) {
  if (ready)
    pp_target_started();
}

static void unframed_wait(struct pp_thread *thread, uint32_t id) {
  struct pp_offload_thread *own = thread->family[PROFPASS_FAMILY_OFFLOAD];
  if (!own || !pp_timing())
    return;
  if (id)
    PP_PUBLISH(own->wait_start, pp_now());
  PP_PUBLISH(own->wait_site, id);
}

static void reset(void) {
  if (!ready)
    return;
  pp_offload_lock();
  PP_PUBLISH(pp_offload_process->epoch, pp_offload_process->epoch + 1);
  PP_PUBLISH(pp_offload_process->offloads, 0);
  pp_offload_unlock();
}

static void flush(bool final, bool safe) {
  ending = final;
  if (ready && safe)
    pp_pending_flush(final);
}

static void enrich(struct pp_profile *profile) {
  if (ready && ending && pp_offload_settings.intel_phases)
    pp_print_phases(profile);
}

static int64_t request(int op, const void *data, int64_t value) {
  struct pp_offload_settings *settings = &pp_offload_settings;
  if (op == PROFPASS_REQUEST_OFFLOAD_FREQUENCY % PP_REQUEST_BLOCK) {
    settings->frequency = *(const profpass_device_frequency *)data;
    return 1;
  }
  if (op != PROFPASS_REQUEST_OFFLOAD_REPORT % PP_REQUEST_BLOCK)
    return 0;
  /* With no setting that chooses a form, switching on means ours. */
  if (value && !settings->intel_level)
    PP_PUBLISH(settings->print_each, true);
  PP_PUBLISH(settings->muted, !value);
  return 1;
}

_Static_assert(PROFPASS_REQUEST_OFFLOAD_REPORT / PP_REQUEST_BLOCK == PROFPASS_FAMILY_OFFLOAD + 1,
               "the requests are in this family's block");

PP_DEFINE_FAMILY(offload) = {.start = start,
                             .bind = bind,
                             .inner_hook = pp_streams_inner_hook,
                             .request = request,
                             .scratch_words = PP_OFFLOAD_SCRATCH,
                             .on = {.unframed_wait = unframed_wait,
                                    .openmp_started = openmp_started,
                                    .reset = reset,
                                    .flush = flush,
                                    .enrich = enrich}};
