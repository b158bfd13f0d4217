/* Times the checkpoints, and writes them on the observer's thread. */
#include "rt/core/output/checkpoints.h"

#include "rt/base/value.h"
#include "rt/core/events/families.h"
#include "rt/core/files/gather.h"
#include "rt/core/files/job_directory.h"
#include "rt/core/files/workers.h"
#include "rt/core/files/writing.h"
#include "rt/core/observer/observer.h"
#include "rt/os/aside.h"
#include "rt/os/clock.h"
#include "rt/os/files.h"
#include "rt/os/launcher.h"
#include "rt/os/scheduler.h"
#include "rt/profile/live/directory.h"
#include "rt/profile/meaning.h"

#define SECOND 1000000000LL

enum { WHERE_REMOTE, ALWAYS, NEVER };

/* The process's lock guards these. */
static struct pp_checkpoint_plan plan;
static int64_t origin_ns, due_ns = INT64_MAX;
static bool ended;

/* The observer's own. */
static struct pp_checkpoint_plan written;
static int64_t affordable_ns; /* the shortest period that the cost of the latest allows */
static void *lead;

/* Each period is a power of two of seconds and each time a multiple of its period, so nodes with
 * different periods still meet. A large job spares first its nodes, and then its file system. */
static int64_t next_time(int64_t since_ns) {
  enum { USUAL_S = 64, RUN_PARTS = 32, TASKS_A_SECOND = 4, FILES_A_SECOND = 64 };
  int64_t least_s = affordable_ns / SECOND;
  pp_raise(&least_s, pp_least(since_ns / SECOND, USUAL_S));
  pp_raise(&least_s, since_ns / SECOND / RUN_PARTS);
  pp_raise(&least_s, pp_least(plan.tasks / TASKS_A_SECOND, USUAL_S));
  pp_raise(&least_s, plan.tasks / FILES_A_SECOND);
  int64_t period_ns = SECOND;
  while (period_ns < least_s * SECOND)
    period_ns *= 2;
  return (since_ns / period_ns + 1) * period_ns;
}

static void schedule(void) {
  int64_t since_ns = (int64_t)pp_monotonic_ns() - origin_ns;
  PP_PUBLISH(due_ns, plan.group && !ended ? origin_ns + next_time(since_ns) : INT64_MAX);
}

struct names {
  char whole[PP_LIVE_NAME_SIZE], unfinished[PP_LIVE_NAME_SIZE];
};

static struct names names_of(const struct pp_checkpoint_plan *whose) {
  struct names names;
  PP_APPEND(&PP_BUFFER(names.whole), PP_DIGITS(whose->group), PP_CHECKPOINT_SUFFIX);
  PP_APPEND(&PP_BUFFER(names.unfinished), names.whole, PP_UNFINISHED_SUFFIX);
  return names;
}

static void remove_checkpoint(const struct pp_checkpoint_plan *whose) {
  char path[PATH_MAX];
  int directory = whose->group ? pp_open_job_directory(whose->job, path, false) : -1;
  if (directory < 0)
    return;
  struct names names = names_of(whose);
  pp_sys_unlinkat(directory, names.unfinished, 0);
  pp_sys_unlinkat(directory, names.whole, 0);
  pp_close(directory);
  pp_sys_unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

static void store(struct pp_profile *profile, const struct pp_checkpoint_plan *whose) {
  struct pp_run_row *run = PP_AT(profile, run, 0);
  if (!run || !pp_has_data(profile))
    return;
  run->complete = run->running = false;
  run->checkpoint = true;
  pp_renderer->normalise(profile);
  if (__atomic_load_n(&ended, __ATOMIC_ACQUIRE))
    return;
  if (written.group != whose->group)
    remove_checkpoint(&written);
  written = *whose;
  char path[PATH_MAX];
  struct names names = names_of(whose);
  int directory = pp_open_job_directory(whose->job, path, true);
  if (directory < 0)
    return;
  pp_sys_unlinkat(directory, names.unfinished, 0);
  if (pp_write_new_file(directory, names.unfinished, 0644, profile))
    pp_put_in_place(directory, names.unfinished, names.whole, true);
  pp_close(directory);
}

static void take_checkpoint(void *argument) {
  const struct pp_checkpoint_plan *whose = argument;
  if (whose->roster && !lead && !(lead = pp_roster_lead(whose->roster)))
    return;
  char path[PATH_MAX];
  struct pp_gathering all = {.directory = pp_open_live_directory(path, false, NULL),
                             .of_ranks = whose->roster,
                             .borrows = true};
  struct pp_vector members = {0};
  if (whose->roster)
    pp_roster_members(whose->roster, &members);
  pp_gather_group(&all, whose->group, whose->roster ? whose->roster->since_ns : 0, &members);
  pp_vector_free(&members);
  store(&all.profile, whose);
  pp_gathering_end(&all, false);
  pp_close(all.directory);
}

/* It may take a 250th of a CPU. While the file system makes it wait, the observer is blind. */
static int64_t attend(int64_t now_ns) {
  enum { CPU_PARTS = 250, WALL_PARTS = 16 };
  if (pp_process->is_child || pp_process->confined)
    return INT64_MAX;
  if (now_ns >= __atomic_load_n(&due_ns, __ATOMIC_ACQUIRE)) {
    pp_lock();
    struct pp_checkpoint_plan current = plan;
    pp_unlock();
    int64_t cpu_ns = pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    pp_run_aside(take_checkpoint, &current);
    pp_lock();
    affordable_ns = (pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * CPU_PARTS;
    pp_raise(&affordable_ns, ((int64_t)pp_monotonic_ns() - now_ns) * WALL_PARTS);
    schedule();
    pp_unlock();
  }
  return __atomic_load_n(&due_ns, __ATOMIC_ACQUIRE);
}

void pp_checkpoints_align(void) {
  pp_lock();
  origin_ns = (int64_t)pp_monotonic_ns();
  schedule();
  pp_unlock();
}

static int64_t when;

void pp_checkpoints_plan(struct pp_checkpoint_plan wanted) {
  if (when == NEVER || (when == WHERE_REMOTE && !wanted.is_remote) || !pp_renderer)
    return;
  pp_lock();
  plan = wanted;
  pp_checkpoints_align();
  pp_unlock();
  pp_observer_set_chore(attend);
}

void pp_checkpoints_start(void) {
  when = pp_setting(PP_SETTING_CHECKPOINTS);
  if (when == ALWAYS || pp_is_in_batch_job())
    pp_checkpoints_plan((struct pp_checkpoint_plan){pp_run_group(), pp_run_group(), NULL,
                                                    pp_ask_launcher().ranks, true});
}

void pp_checkpoints_end(bool safe) {
  if (pp_process->is_child)
    return;
  PP_PUBLISH(ended, true);
  PP_PUBLISH(due_ns, INT64_MAX);
  if (safe && plan.roster)
    remove_checkpoint(&plan);
  if (!written.roster && (safe || plan.roster))
    remove_checkpoint(&written);
}
