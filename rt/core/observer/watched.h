/* What the observer knows of one thread. */
#pragma once

#include "rt/core/events/events.h"
#include "rt/core/observer/history.h"
#include "rt/core/store/thread.h"
#include "rt/os/inspect.h"
#include "rt/profile/tables/code.h"
#include "rt/profile/tables/efficiency.h"

/* Shares are in parts of this. */
enum { PP_WHOLE = 1024 };

/* What a thread does with a core, or why it needs none; see roles.c. */
struct pp_role {
  enum {
    PP_ROLE_NONE,
    PP_ROLE_WORKS,
    PP_ROLE_LOSES,      /* a core of its own, to `cause` */
    PP_ROLE_AT_BARRIER, /* each of the rest waits: for threads with the same job, */
    PP_ROLE_IN_OPENMP,  /* for OpenMP to give it work, */
    PP_ROLE_IN_POOL,    /* or for oneTBB, */
    PP_ROLE_FOR_THREAD, /* for another thread to, */
    PP_ROLE_FOR_PIPE,   /* for a pipe or a child, */
    PP_ROLE_FOR_CLOCK,
    PP_ROLE_FOR_REQUEST,
    PP_ROLE_COUNT
  } kind;
  enum pp_cause cause;
  const struct pp_code_place *place, *other; /* as in lost_time; the second may be null */
  uint32_t site, holder;
};

struct pp_sample {
  uint32_t place, site;
  bool is_fair;
};

struct pp_watched {
  int64_t tid;
  uintptr_t pointer;
  struct pp_thread *table;
  struct pp_thread_files files;
  uint64_t first_seen;
  uint32_t entry; /* the last that was noted */

  /* At the look before the latest. */
  struct pp_earlier {
    bool is_new, was_blocked;
    uint32_t place, site;
  } before;

  /* At the latest look. */
  struct {
    struct profpass_marks marks;
    uintptr_t shared_word;
  } said;
  uint32_t site; /* the innermost that is open */
  struct pp_node *cursor;
  bool in_runtime;
  struct pp_doing doing;
  enum pp_thread_state state;
  int64_t cpu_ns, queued_ns;
  int64_t used_ns, new_queued_ns; /* since the look before */
  bool is_fair;                   /* a timer caught it running; see times.c */
  bool has_blockage;              /* since it last ran */
  struct pp_blockage blockage;
  struct pp_role role;

  /* How far its own losses have put it behind the others, and the latest of them. */
  int64_t behind_ns;
  struct pp_role setback;

  /* Of a stretch of its CPU time in libraries that are fought over; see fights.c. */
  struct {
    int64_t cpu_ns, kernel_ns; /* at the start */
    int64_t unblamed_ns;       /* what is left of the kernel's time in the stretch before */
    bool was_much_in_kernel;   /* in the stretch before */
  } stretch;

  /* Means for each of the latest looks. */
  int64_t recent_used_ns, recent_queued_ns;
  int64_t recent_activity; /* the share of the looks at which it wanted a core */
  uint32_t spells;         /* of wanting one */
  uint32_t runs;           /* looks since which it had run */
  uint32_t still_looks;    /* in a row, at which it had not run */
  uint32_t unfair_looks;   /* in a row, at which it was ready */
  int64_t waiting_ns;      /* in the queue by now, as far as is known */
  bool was_kept_waiting;   /* so the kernel may have a wait to add to its count */
  int64_t unplaced_cpu_ns, unplaced_queued_ns;
  struct pp_sample best_sample; /* the latest fair one, if there is one */

  /* waking.c */
  struct {
    int64_t work_ticks, busy; /* the second is the share of its recent time that was work */
    struct pp_team_work {
      uint32_t place, site, construct;
      bool in_runtime;
    } latest;
  } in_team;

  struct pp_sample unspun; /* spins.c: the latest fair one outside a spin */

  /* cost.c */
  struct pp_running_estimate cost;
  int64_t reckoned_ticks;
};

static inline bool pp_is_ready(const struct pp_watched *thread) {
  return thread->state != PP_THREAD_BLOCKED && thread->state != PP_THREAD_ENDED;
}

static inline bool pp_wants_core(const struct pp_watched *thread) {
  return thread->role.kind == PP_ROLE_WORKS || thread->role.kind == PP_ROLE_LOSES;
}

enum { PP_FOUGHT_CALLS = 8 };

/* All zero at first. It outlasts the observer's thread, and fork wipes it. */
struct pp_watch {
  struct pp_vector threads, spare; /* struct pp_watched, by tid */
  struct pp_thread *table;         /* gets the rows */
  bool must_list;
  int64_t looks, listed_at_look;

  /* fights.c */
  struct {
    int64_t callee, until_look;
  } fought[PP_FOUGHT_CALLS]; /* library functions in which a thread was seen to wait for a lock */

  bool has_library_pool; /* roles.c */
  bool was_bound;        /* blame.c */

  /* cores.c */
  int64_t cores, allowed_cores, quota_millicores;
  bool is_rank;
  int64_t all_ns, higher_ns, least_higher, allowed_at_look;

  /* spins.c */
  struct pp_spins {
    double displaced, beside; /* recent looks that found such a thread spinning */
    int64_t looks_left;       /* to take turns for */
    uint64_t random;
    unsigned cpu;
    bool takes_turns;
  } spins;

  /* steps.c */
  struct pp_vector in_step;
  uint64_t step;

  struct pp_history history;
};

struct pp_look {
  int64_t elapsed_ns; /* since the last: what each sample stands for */
  int64_t own_ns;     /* the observer's CPU time in that */
  int64_t stopped_ns; /* the part of that in which a signal or a debugger had stopped the process */
  int64_t at_ns;      /* by the monotonic clock */
  uint64_t displaced_at; /* by the probes' clock: when the observer's timer may have displaced a
                            thread */
  bool after_gap;        /* too long for one instant to stand for */
  bool late;             /* the observer had to wait for a CPU */
  bool has_moved;        /* to another CPU, of its own accord */

  /* What it found. */
  bool wants_another; /* soon, as some thread is due a fair sample */
  bool caught_rival;  /* it got one of those that share its CPU */
  int64_t rivals;     /* how many do */
  int64_t cpu_ns;     /* that the threads used meanwhile */
  int64_t team;       /* the threads that go in step: the largest OpenMP team at work */
  int64_t stalled;    /* the cores that wait for it: those of an OpenMP team that leaves it none */
  int64_t alive_tid;  /* any of the program's threads; 0 if all have ended */
};

#define PP_EACH_WATCHED(watch, thread) PP_EACH (struct pp_watched, thread, &(watch)->threads)
