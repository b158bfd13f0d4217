/* Starts and stops the observer, and sets its pace. */
#include "rt/core/observer/observer.h"

#include "rt/base/hash.h"
#include "rt/base/random.h"
#include "rt/base/value.h"
#include "rt/core/files/reserved.h"
#include "rt/core/observer/places.h"
#include "rt/core/observer/watch.h"
#include "rt/core/probe/budget.h"
#include "rt/core/probe/threads.h"
#include "rt/core/process/private.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/store.h"
#include "rt/os/bare_thread.h"
#include "rt/os/clock.h"
#include "rt/os/inspect.h"
#include "rt/os/scheduler.h"
#include "rt/os/signals.h"
#include "rt/os/system.h"

#define MS 1000000LL

/* A shorter run opens no live file for the observer's sake. */
#define FIRST_LOOK_NS (8 * MS)
#define SHORTEST_PERIOD_NS MS
#define LONGEST_PERIOD_NS (1000 * MS)
#define EXTRA_PERIOD_NS (MS / 2)
#define RIGHTS_PERIOD_NS (100 * MS)

/* The period is one part in SHARE_PARTS of the time that has been watched, so that a run of any
 * length has shares of about the same precision. But a look may cost no more than one part in
 * EARLY_PARTS of the CPU time that the threads use between two, and need not cost less than one in
 * LATE_PARTS. */
enum { SHARE_PARTS = 800, EARLY_PARTS = 40, LATE_PARTS = 300 };

enum { AVERAGED_LOOKS = 32 };

enum phase { ASLEEP, LOOKING, STOPPED };

static struct observer {
  struct pp_watch watch;
  uint32_t phase, control;
  unsigned suspensions;
  int64_t last_ns, due_ns, busy_at_ns, rights_at_ns;
  int64_t watched_ns; /* without the gaps */
  struct pp_thread_files files; /* its own, as is the next */
  int64_t tid, queued_ns;
  int64_t cpu_ns, earlier_cpu_ns;  /* its own, and that of its earlier threads */
  int64_t last_cost_ns, mean_cost_ns;
  int64_t mean_load; /* in 1/256 CPUs */
  bool idles, takes_extra;
  bool wanted; /* false in the child of a fork that had no probe */
  uint64_t random;
} * observer;

static bool forbidden;
static int64_t (*do_chore)(int64_t now_ns);

static bool change_phase(uint32_t from, uint32_t to) {
  return __atomic_compare_exchange_n(&observer->phase, &from, to, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

/* While all threads sleep, the period is a part of their sleep so far: what they do first on waking
 * may be missed for that long. It grows fast at first, for a server with many idle workers. */
static int64_t period_after_sleep(int64_t ns) {
  enum { FIRST_PARTS = 4, PARTS_LATER = 32 };
  int64_t fast_ns = ns / FIRST_PARTS < 32 * MS ? ns / FIRST_PARTS : 32 * MS;
  int64_t slow_ns = ns / PARTS_LATER < LONGEST_PERIOD_NS ? ns / PARTS_LATER : LONGEST_PERIOD_NS;
  return fast_ns > slow_ns ? fast_ns : slow_ns;
}

/* A look stalls a rank that has no core to spare, and all that wait for it. So the ranks of a job
 * look at the same moments, and wait once. Those are one in each period of the time of day, drawn by
 * a hash of it. A longer period takes one of the two moments in its halves. */
static int64_t common_moment(int64_t after_ns, int64_t period_ns) {
  enum { SHORTEST_BITS = 20 };
  int64_t offset_ns = pp_unix_ns() - (int64_t)pp_monotonic_ns();
  unsigned longest_bits = 63 - (unsigned)__builtin_clzll((uint64_t)(period_ns + period_ns / 2));
  for (uint64_t period = (uint64_t)(after_ns + offset_ns) >> longest_bits;; period++) {
    uint64_t at = period << longest_bits;
    for (unsigned bits = longest_bits; bits > SHORTEST_BITS; bits--)
      at |= pp_hash_word(pp_hash_word(0, at), bits) & 1ULL << (bits - 1);
    at |= pp_hash_word(pp_hash_word(0, at), 0) % (1 << SHORTEST_BITS);
    if ((int64_t)at - offset_ns > after_ns)
      return (int64_t)at - offset_ns;
  }
}

/* The period follows slow averages, so it does not depend on the place that was last seen; and it
 * is drawn at random, so it cannot keep step with the program. */
static void set_pace(const struct pp_look *look, int64_t cost_ns) {
  observer->mean_load +=
      (look->cpu_ns * 256 / look->elapsed_ns - observer->mean_load) / AVERAGED_LOOKS;
  /* The first looks open files and copy names. */
  int64_t most_ns = 2 * observer->mean_cost_ns + 20000;
  observer->mean_cost_ns +=
      ((cost_ns < most_ns ? cost_ns : most_ns) - observer->mean_cost_ns) / AVERAGED_LOOKS;
  observer->watched_ns += look->after_gap ? 0 : look->elapsed_ns;
  int64_t part_ns =
      observer->mean_cost_ns * 256 / (observer->mean_load > 256 ? observer->mean_load : 256);
  int64_t ns = observer->watched_ns / SHARE_PARTS;
  pp_lower(&ns, part_ns * LATE_PARTS);
  pp_raise(&ns, part_ns * EARLY_PARTS);
  pp_raise(&ns, SHORTEST_PERIOD_NS);
  if (look->cpu_ns)
    observer->busy_at_ns = observer->last_ns;
  int64_t idle_ns = period_after_sleep(observer->last_ns - observer->busy_at_ns);
  observer->idles = idle_ns > ns;
  observer->takes_extra = look->wants_another && !observer->takes_extra;
  ns = observer->idles ? idle_ns : observer->takes_extra ? EXTRA_PERIOD_NS : ns;
  observer->due_ns =
      pp_process->ranks > 1 && !observer->idles && !observer->takes_extra
          ? common_moment(observer->last_ns + ns / 4, ns)
          : observer->last_ns + ns / 2 + (int64_t)pp_random_below(&observer->random, (uint64_t)ns);
}

static bool prepare_table(void) {
  struct pp_watch *watch = &observer->watch;
  if (!watch->table && !(watch->table = pp_observer_table()))
    return false;
  struct pp_live_thread *live = &watch->table->live;
  uint32_t epoch = __atomic_load_n(&pp_process->header->epoch, __ATOMIC_ACQUIRE);
  if (live->epoch != epoch) {
    pp_rows_clear(watch->table);
    live->extra_ticks = live->cpu_ns = 0;
    PP_PUBLISH(live->epoch, epoch);
  }
  if (pp_now() >= pp_clock.next_calibration)
    pp_store_calibrate();
  live->last = pp_now();
  return true;
}

/* One that does not get its CPU at once gets it where the scheduler likes to switch threads. */
static bool waited_for_cpu(void) {
  enum { SWITCH_NS = 12000 };
  int64_t before_ns = observer->queued_ns;
  observer->queued_ns = pp_queued_ns_of(observer->tid, &observer->files);
  return pp_has(before_ns) && observer->queued_ns > before_ns + SWITCH_NS;
}

/* Returns false if there are to be no more. */
static bool take_look(void) {
  enum { GAP_NS = 20 * MS };
  int64_t now_ns = (int64_t)pp_monotonic_ns();
  bool after_gap = observer->idles || now_ns - observer->due_ns > GAP_NS;
  pp_note_look(pp_now(), after_gap);
  pp_glance_at_threads(&observer->watch);
  struct pp_look look = {.elapsed_ns = now_ns - observer->last_ns,
                         .own_ns = observer->last_cost_ns,
                         .after_gap = after_gap,
                         .late = waited_for_cpu(), .stalled = 1};
  observer->last_ns = look.at_ns = now_ns;
  if (!prepare_table())
    return false;
  int64_t since_reset_ns = pp_ticks_to_ns((int64_t)(pp_now() - pp_data_start()));
  if (since_reset_ns > 0 && since_reset_ns < look.elapsed_ns)
    look.elapsed_ns = since_reset_ns;
  pp_look_at_threads(&observer->watch, &look);
  if (look.alive_tid && now_ns >= observer->rights_at_ns) {
    observer->rights_at_ns = now_ns + RIGHTS_PERIOD_NS;
    if (!pp_follow_rights_of(look.alive_tid)) {
      pp_lose(PP_LOSS_OBSERVER);
      return false;
    }
  }
  int64_t cost_ns =
      observer->earlier_cpu_ns + pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) - observer->cpu_ns;
  observer->cpu_ns += observer->last_cost_ns = cost_ns;
  observer->watch.table->live.cpu_ns += cost_ns;
  cost_ns *= look.stalled;
  observer->watch.table->live.extra_ticks += pp_ns_to_ticks((uint64_t)cost_ns);
  set_pace(&look, cost_ns);
  if (do_chore)
    pp_lower(&observer->due_ns, do_chore(now_ns));
  return look.alive_tid || pp_count_threads() > 2;
}

/* If the program's threads all end by the bare system call, this one's code is the process's. */
static int run(void) {
  pp_threads_leave_unattached();
  pp_forget_descriptors(&observer->watch);
  observer->files = (struct pp_thread_files){0};
  observer->tid = pp_sys_gettid();
  observer->queued_ns = 0;
  observer->earlier_cpu_ns = observer->cpu_ns;
  pp_ask_for_punctuality();
  for (bool opened = false; pp_futex_outwait(&observer->phase, ASLEEP, observer->due_ns) &&
                            change_phase(ASLEEP, LOOKING);
       opened = true) {
    bool can_see = opened || pp_inspect_open();
    if (!can_see)
      pp_lose(PP_LOSS_OBSERVER);
    bool goes_on = can_see && take_look();
    int code = can_see && !goes_on ? pp_exit_code_of_first_thread() : 0;
    if (!goes_on || !change_phase(LOOKING, ASLEEP)) {
      PP_PUBLISH(observer->phase, STOPPED);
      return code;
    }
  }
  return 0;
}

/* A signal handler may fork or change its user. The process's lock will not do: the observer takes
 * it, and is waited for. */
static uint64_t take_control(void) {
  uint64_t mask = pp_mask_signals(SIG_BLOCK, PP_BLOCKABLE_SIGNALS);
  while (__atomic_exchange_n(&observer->control, true, __ATOMIC_ACQUIRE))
    pp_futex_wait(&observer->control, true);
  return mask;
}

static void give_control(uint64_t mask) {
  PP_PUBLISH(observer->control, false);
  pp_futex_wake(&observer->control);
  pp_mask_signals(SIG_SETMASK, mask);
}

static void start(void) {
  if (!observer->wanted || pp_process->observer_tid || !pp_inspect_prepare())
    return;
  if (!observer->last_ns) {
    observer->last_ns = observer->busy_at_ns = (int64_t)pp_monotonic_ns();
    observer->due_ns = observer->last_ns + FIRST_LOOK_NS;
    observer->rights_at_ns = observer->due_ns;
    observer->random = (uint64_t)observer->last_ns;
  }
  observer->phase = ASLEEP;
  pp_process->observer_tid = pp_bare_thread_start(run, pp_reserved_live_file(), &pp_link);
}

static void stop(void) {
  if (!pp_process->observer_tid)
    return;
  PP_PUBLISH(observer->phase, STOPPED);
  pp_futex_wake(&observer->phase);
  pp_bare_thread_join(pp_process->observer_tid);
  pp_process->observer_tid = 0;
}

static void change(int suspensions) {
  if (!observer)
    return;
  uint64_t mask = take_control();
  /* The child of a fork in between has none to take back. */
  if (suspensions > 0 || observer->suspensions)
    observer->suspensions += (unsigned)suspensions;
  (forbidden || observer->suspensions ? stop : start)();
  give_control(mask);
}

bool pp_observe(const struct profpass_places *places) {
  pp_places_add(places);
  if (observer || !pp_timing() || !pp_settings.code || !(observer = pp_map_wiped(sizeof *observer)))
    return false;
  pp_observer_begin();
  return pp_process->observer_tid != 0;
}

void pp_observer_begin(void) {
  if (!observer || observer->wanted)
    return;
  observer->wanted = true;
  change(0);
}

void pp_observer_suspend(void) {
  change(1);
}

void pp_observer_resume(void) {
  change(-1);
}

void pp_observer_forbid(bool early) {
  if (early && observer && !forbidden)
    pp_lose(PP_LOSS_OBSERVER);
  forbidden = true;
  change(0);
}

void pp_observer_finish(void) {
  enum { MOST_WAITS = 20000, WAIT_NS = 50000 };
  for (int i = 0;
       observer && i < MOST_WAITS && !change_phase(ASLEEP, STOPPED) && observer->phase != STOPPED;
       i++)
    pp_sleep_ns(WAIT_NS);
}

void pp_observer_set_chore(int64_t (*chore)(int64_t now_ns)) {
  PP_PUBLISH(do_chore, chore);
}

int64_t pp_observer_cpu_ns(void) {
  return observer ? observer->cpu_ns : 0;
}
