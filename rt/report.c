/* Makes the report: a snapshot, the profile on disk, and the summary. */
#include "rt/core.h"
#include "rt/profile/live.h"
#include "rt/ranks.h"
#include "rt/renderer.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_MS = 5000 };

/* The renderer uses floating point. The program's traps must not fire, nor its flags change. */
#if defined(__x86_64__)
static uint64_t swap_float_state(uint64_t state) {
  uint64_t old = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr((unsigned)state);
  return old;
}
enum { DEFAULT_FLOAT_STATE = 0x1f80 };
#else
static uint64_t swap_float_state(uint64_t state) {
  uint64_t control = 0;
  uint64_t status = 0;
  __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
  __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(state >> 32), "r"(state & UINT32_MAX));
  return control << 32 | (status & UINT32_MAX);
}
enum { DEFAULT_FLOAT_STATE = 0 };
#endif

struct program_state {
  uint64_t floats;
  int error;
};

static struct program_state step_aside(void) {
  pp_hide_from_sanitizer(true);
  return (struct program_state){swap_float_state(DEFAULT_FLOAT_STATE), errno};
}

static void step_back(struct program_state state) {
  swap_float_state(state.floats);
  pp_hide_from_sanitizer(false);
  errno = state.error;
}

/* The clock's reading, or what it should be if the counter has jumped. */
static uint64_t end_of_data(void) {
  uint64_t now = pp_now();
  if (pp_clock.read || pp_clock_plausible(now - pp_process->started))
    return now;
  return pp_process->started + pp_ns_to_ticks(pp_monotonic_ns() - pp_process->started_monotonic_ns);
}

bool pp_snapshot(struct pp_profile *profile, bool final, bool safe) {
  struct program_state program = step_aside();
  PP_TELL_FAMILIES(flush, final, safe);
  bool recorded = pp_process->header != NULL;
  if (recorded) {
    pp_store_calibrate();
    pp_threads_take_stock();
    profile->failed |= pp_live_read_own(pp_process->header, end_of_data(), final, profile) != NULL;
    PP_TELL_FAMILIES(enrich, profile, safe);
    recorded = profile->failed || PP_COUNT(profile, sites) || PP_COUNT(profile, counters);
  }
  step_back(program);
  return recorded;
}

static bool is_part_of_job(const struct pp_profile *profile) {
  return pp_process->ranks > 1 && PP_COUNT(profile, processes) <= 1;
}

bool pp_deliver(const struct pp_profile *profile, bool summary) {
  if (!pp_renderer) {
    PP_WARN("no report: libprofpass_rt_render.so must stand beside " PROFPASS_RUNTIME_FILE,
            pp_process->file.exists ? ". `profpass report` can read the live file." : "");
    return false;
  }
  struct program_state program = step_aside();
  struct pp_vector name = {0};
  struct pp_vector text = {0};
  struct pp_line path = {.text = pp_vector_grow(&name, PATH_MAX), .capacity = PATH_MAX};
  bool written = false;
  if (path.text && !profile->failed && pp_renderer->json(profile, &text))
    written = pp_write_profile(&text, &path, is_part_of_job(profile));
  else
    PP_WARN("out of memory while making the report");
  pp_vector_free(&text);

  if (path.text && !written && pp_process->file.exists) {
    path = (struct pp_line){.text = path.text, .capacity = PATH_MAX};
    PP_APPEND(&path, pp_settings.live_directory, "/", pp_process->file.name);
  }
  struct pp_summary_options options = {.level = pp_settings.report,
                                       .profile_path =
                                           written || pp_process->file.exists ? path.text : NULL};
  if (summary && options.level && !profile->failed &&
      pp_renderer->summary(profile, &options, &text))
    pp_print(text.data, text.size);
  pp_vector_free(&text);
  pp_vector_free(&name);
  step_back(program);
  return written;
}

/* One report at a time. A thread that is ending the process lets another's report finish first. */
static bool become_reporter(void) {
  const void *me = (const void *)&pp_link;
  for (int waited = 0; waited < PATIENCE_MS; waited++) {
    const void *other = NULL;
    if (__atomic_compare_exchange_n(&pp_process->reporter, &other, me, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
      return true;
    if (other == me)
      return false;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
  }
  return false;
}

static bool family_takes(struct pp_profile *profile, bool final, bool safe) {
  for (unsigned i = 0; i < PROFPASS_FAMILY_COUNT; i++)
    if (pp_families[i] && pp_families[i]->take_report &&
        pp_families[i]->take_report(profile, final, safe))
      return true;
  return false;
}

/* Of ranks that end with no merge, only the first prints a summary. */
static bool deliver_own(const struct pp_profile *profile, bool final) {
  bool first = pp_process->rank == 0;
  return pp_deliver_alone(profile, first || !final,
                          first && final ? "the ranks were not merged at MPI_Finalize" : NULL);
}

/* Returns false if the data is not safe anywhere but in the live file. */
static bool report(bool final, bool safe) {
  /* Only the reporter uses it, and the stack may be small. */
  static struct pp_profile profile;
  profile = (struct pp_profile){0};
  if (safe)
    pp_rank_from_launcher();
  bool kept = !pp_snapshot(&profile, final, safe) || family_takes(&profile, final, safe) ||
              deliver_own(&profile, final);
  pp_profile_free(&profile);
  return kept;
}

/* How many calls a report before the exit held; 0 if there was none. */
static int64_t calls_reported;

static int64_t count_calls(const struct pp_profile *profile) {
  int64_t calls = 0;
  PP_EACH_ROW (profile, sites, site)
    pp_add(&calls, site->calls);
  return calls;
}

static void mention_later_calls(void) {
  static struct pp_profile profile;
  pp_live_read_own(pp_process->header, pp_now(), true, &profile);
  int64_t later = count_calls(&profile) - calls_reported;
  if (later > 0)
    PP_WARN("the profile ends at MPI_Finalize; calls that rank 0 made later: ", PP_DECIMAL(later));
  pp_profile_free(&profile);
  calls_reported = 0;
}

void pp_report_through(bool (*deliver)(struct pp_profile *)) {
  static struct pp_profile profile;
  struct program_state program = step_aside();
  if (pp_process_is_own() && !pp_lock_is_mine() && become_reporter()) {
    if (!pp_process->finished) {
      pp_snapshot(&profile, true, true);
      if (deliver(&profile)) {
        calls_reported = pp_process->rank || !pp_settings.report ? 0 : count_calls(&profile);
        pp_lock();
        pp_live_file_remove();
        pp_unlock();
      }
      pp_profile_free(&profile);
    }
    pp_process->finished = true;
    PP_PUBLISH(pp_process->reporter, NULL);
  }
  step_back(program);
}

void pp_report(bool final, bool safe) {
  struct program_state program = step_aside();
  if (pp_process->header && pp_process_is_own() && !pp_lock_is_mine() && become_reporter()) {
    if (!pp_process->finished && report(final, safe) && final) {
      pp_lock();
      pp_live_file_remove();
      pp_unlock();
    }
    if (pp_process->finished && final && calls_reported)
      mention_later_calls();
    pp_process->finished |= final;
    PP_PUBLISH(pp_process->reporter, NULL);
  }
  step_back(program);
}
