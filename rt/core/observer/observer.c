/* Starts and stops the observer, and takes its looks. */
#include "rt/core/observer/observer.h"

#include "rt/base/value.h"
#include "rt/core/files/reserved.h"
#include "rt/core/observer/pace.h"
#include "rt/core/observer/places.h"
#include "rt/core/observer/spins.h"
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

enum { GAP_NS = 20000000, RIGHTS_PERIOD_NS = 100000000, SWITCH_NS = 12000 };

enum phase { ASLEEP, LOOKING, STOPPED };

static struct observer {
  struct pp_watch watch;
  uint32_t phase, control;
  unsigned suspensions;
  int64_t last_ns, due_ns, rights_at_ns;
  struct pp_look_pace pace;
  struct pp_thread_files files; /* its own, as is the next */
  int64_t tid, queued_ns;
  int64_t cpu_ns, earlier_cpu_ns; /* its own, and that of its earlier threads */
  int64_t last_cost_ns, chore_ns;
  int64_t stopped_ns, continued_at_ns; /* in all, and when the latest stop ended */
  bool has_moved;
  bool wanted; /* false in the child of a fork that had no probe */
} * observer;

static bool forbidden;
static int64_t (*do_chore)(int64_t now_ns);

static bool change_phase(uint32_t from, uint32_t to) {
  return __atomic_compare_exchange_n(&observer->phase, &from, to, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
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

/* An observer that does not get its CPU at once gets it where the scheduler likes to switch
 * threads. One that is overdue, and was not in the queue, has been stopped with the others. */
static void explain_delay(struct pp_look *look, int64_t overdue_ns) {
  int64_t before_ns = observer->queued_ns;
  observer->queued_ns = pp_queued_ns_of(observer->tid, &observer->files);
  if (!pp_has(before_ns) || !pp_has(observer->queued_ns))
    return;
  int64_t queued_ns = observer->queued_ns - before_ns;
  look->late = queued_ns > SWITCH_NS;
  look->stopped_ns = overdue_ns - queued_ns > GAP_NS ? overdue_ns - queued_ns : 0;
}

/* A hypervisor stops the thread a little before the timer is due, to deliver it on time. */
static uint64_t displaced_at(int64_t now_ns) {
  enum { ADVANCE_NS = 5000, LONGEST_WAKING_NS = 100000 };
  return pp_now() - pp_ns_to_ticks((uint64_t)pp_least(now_ns - observer->due_ns + ADVANCE_NS,
                                                      LONGEST_WAKING_NS));
}

/* Returns false if there are to be no more. */
static bool take_look(void) {
  int64_t now_ns = (int64_t)pp_monotonic_ns();
  bool after_gap = observer->pace.idles || now_ns - observer->due_ns > GAP_NS;
  struct pp_look look = {.elapsed_ns = now_ns - observer->last_ns,
                         .own_ns = observer->last_cost_ns,
                         .displaced_at = displaced_at(now_ns),
                         .after_gap = after_gap,
                         .has_moved = observer->has_moved,
                         .team = 1,
                         .stalled = 1};
  /* In this order, as a thread that hears of a look goes into the runtime. */
  pp_glance_at_threads(&observer->watch);
  pp_note_look(pp_now(), after_gap);
  explain_delay(&look, now_ns - observer->due_ns - observer->chore_ns);
  if (look.stopped_ns) {
    PP_PUBLISH(observer->stopped_ns, observer->stopped_ns + look.stopped_ns);
    PP_PUBLISH(observer->continued_at_ns, now_ns);
  }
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
  observer->has_moved = pp_take_turn(&observer->watch);
  int64_t cost_ns =
      observer->earlier_cpu_ns + pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) - observer->cpu_ns;
  observer->cpu_ns += observer->last_cost_ns = cost_ns;
  observer->watch.table->live.cpu_ns += cost_ns;
  cost_ns *= look.stalled;
  observer->watch.table->live.extra_ticks += pp_ns_to_ticks((uint64_t)cost_ns);
  observer->due_ns = pp_next_look_due(&observer->pace, &look, cost_ns);
  if (do_chore) {
    int64_t began_ns = (int64_t)pp_monotonic_ns();
    pp_lower(&observer->due_ns, do_chore(now_ns));
    observer->chore_ns = (int64_t)pp_monotonic_ns() - began_ns;
  }
  /* If this look has lost its CPU on the way, that does not make the next one late. */
  if ((int64_t)pp_monotonic_ns() - now_ns > observer->last_cost_ns + SWITCH_NS)
    observer->queued_ns = pp_queued_ns_of(observer->tid, &observer->files);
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
    observer->last_ns = (int64_t)pp_monotonic_ns();
    observer->rights_at_ns = observer->due_ns =
        pp_first_look_due(&observer->pace, observer->last_ns);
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

/* The observer may not have woken from a stop yet. */
int64_t pp_stopped_within(int64_t ns, int64_t *known_ns) {
  if (!observer || !pp_process->observer_tid || ns <= GAP_NS)
    return 0;
  int64_t now_ns = (int64_t)pp_monotonic_ns();
  int64_t due_ns = __atomic_load_n(&observer->due_ns, __ATOMIC_ACQUIRE);
  int64_t continued_at_ns = __atomic_load_n(&observer->continued_at_ns, __ATOMIC_ACQUIRE);
  int64_t all_ns = __atomic_load_n(&observer->stopped_ns, __ATOMIC_RELAXED);
  int64_t stopped_ns = continued_at_ns > now_ns - ns + GAP_NS ? all_ns - *known_ns : 0;
  *known_ns = all_ns;
  bool is_overdue = now_ns - due_ns > GAP_NS && continued_at_ns < due_ns &&
                    __atomic_load_n(&observer->phase, __ATOMIC_RELAXED) != STOPPED;
  return pp_least(ns, stopped_ns + (is_overdue ? now_ns - due_ns : 0));
}
