/* The period follows slow averages, so it does not depend on the place that was last seen; and it
 * is drawn at random, so it cannot keep step with the program. */
#include "rt/core/observer/pace.h"

#include "rt/base/random.h"
#include "rt/base/value.h"
#include "rt/core/observer/moments.h"
#include "rt/core/process/process.h"
#include "rt/os/clock.h"
#include "rt/os/system.h"

#define MS 1000000LL

/* A shorter run opens no live file for the observer's sake. */
#define FIRST_LOOK_NS (8 * MS)
#define SHORTEST_PERIOD_NS MS
#define LONGEST_PERIOD_NS (1000 * MS)
#define EXTRA_PERIOD_NS (MS / 2)

/* The period is one part in SHARE_PARTS of the time that has been watched, so that a run of any
 * length has shares of about the same precision. But a look may cost no more than one part in
 * EARLY_PARTS of the CPU time that the threads use between two, and need not cost less than one in
 * LATE_PARTS. */
enum { SHARE_PARTS = 800, EARLY_PARTS = 40, LATE_PARTS = 300 };

/* The scheduler keeps a thread waiting that has had its even share of a CPU, and then lets it in
 * where the others make system calls. So the observer stays this many times below that share. */
enum { SHARE_MARGIN = 3 };

enum { AVERAGED_LOOKS = 32 };

/* While all threads sleep, the period is a part of their sleep so far: what they do first on waking
 * may be missed for that long. It grows fast at first, for a server with many idle workers. */
static int64_t period_after_sleep(int64_t ns) {
  enum { FIRST_PARTS = 4, PARTS_LATER = 32 };
  int64_t fast_ns = pp_least(ns / FIRST_PARTS, 32 * MS);
  int64_t slow_ns = pp_least(ns / PARTS_LATER, LONGEST_PERIOD_NS);
  return fast_ns > slow_ns ? fast_ns : slow_ns;
}

static int64_t period_at_work(struct pp_look_pace *pace, const struct pp_look *look,
                              int64_t cost_ns) {
  pace->mean_load += (look->cpu_ns * 256 / look->elapsed_ns - pace->mean_load) / AVERAGED_LOOKS;
  /* The first looks open files and copy names. */
  pp_lower(&cost_ns, 2 * pace->mean_cost_ns + 20000);
  pace->mean_cost_ns += (cost_ns - pace->mean_cost_ns) / AVERAGED_LOOKS;
  int64_t watched_ns = look->elapsed_ns;
  pp_raise(&watched_ns, look->cpu_ns / look->team);
  pace->watched_ns += look->after_gap ? 0 : watched_ns;
  int64_t part_ns = pace->mean_cost_ns * 256 / (pace->mean_load > 256 ? pace->mean_load : 256);
  int64_t ns = pace->watched_ns / SHARE_PARTS;
  pp_lower(&ns, part_ns * LATE_PARTS);
  pp_raise(&ns, part_ns * EARLY_PARTS);
  pp_raise(&ns, SHORTEST_PERIOD_NS);
  return ns;
}

int64_t pp_first_look_due(struct pp_look_pace *pace, int64_t now_ns) {
  pace->busy_at_ns = now_ns;
  pace->random = (uint64_t)now_ns;
  return now_ns + FIRST_LOOK_NS;
}

int64_t pp_next_look_due(struct pp_look_pace *pace, const struct pp_look *look, int64_t cost_ns) {
  int64_t ns = period_at_work(pace, look, cost_ns);
  if (look->cpu_ns)
    pace->busy_at_ns = look->at_ns;
  int64_t idle_ns = period_after_sleep(look->at_ns - pace->busy_at_ns);
  pace->idles = idle_ns > ns;
  pace->takes_extra = look->wants_another && !look->caught_rival && !pace->takes_extra;
  if (pp_process->ranks > 1 && !pace->idles && !pace->takes_extra) {
    int64_t offset_ns = pp_unix_ns() - (int64_t)pp_monotonic_ns();
    return pp_common_moment(look->at_ns + ns / 4 + offset_ns, ns) - offset_ns;
  }
  ns = pace->idles ? idle_ns : pace->takes_extra ? EXTRA_PERIOD_NS : ns;
  pp_raise(&ns, pace->mean_cost_ns * look->rivals * SHARE_MARGIN);
  return look->at_ns + ns / 2 + (int64_t)pp_random_below(&pace->random, (uint64_t)ns);
}
