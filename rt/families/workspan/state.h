/* The family's state: of a task, of a thread and of the process.
 *
 * The graph of tasks is never stored. Each task carries the longest path that leads to its present
 * point: a spawn copies it, a strand lengthens it, and a sync takes the longest of several. A
 * strand is a stretch of one task's own code, between two readings of one thread's clock. */
#pragma once

#include "rt/core/probe/threads.h"
#include "rt/families/workspan/blocks.h"

enum pp_scope_kind {
  PP_SCOPE_TASK,   /* a task's own */
  PP_SCOPE_HELPER, /* the same, for a task whose children are really its parent's */
  PP_SCOPE_GROUP   /* a taskgroup, or a group of the fork-join API */
};

/* Where children join. A scope that has closed and whose children have all retired retires too,
 * and hands on what they reached, so a child never needs more than its own parent's scope. */
struct pp_scope {
  uint32_t lock;
  uint8_t kind;
  bool closed;
  uint32_t spawned; /* written only by the task that spawns, until `closed` */
  uint32_t retired;
  struct pp_scope *up;
  struct pp_join_point *barrier; /* the one that its task waits in, if any */
  struct pp_path children;       /* their ends */
  struct pp_path escaped;        /* the ends of deeper descendants that no one has waited for */
};

enum pp_task_flag {
  PP_TASK_ROOT = 1,     /* the whole life of a thread that nothing was seen to spawn */
  PP_TASK_MAIN = 2,     /* that, for the process's first thread */
  PP_TASK_IMPLICIT = 4, /* one thread's part of a parallel region */
  PP_TASK_EXPLICIT = 8, /* an OpenMP task */
  PP_TASK_SERIAL = 16,  /* its parent waits for it, by the program's own wish */
  PP_TASK_FINAL = 32,
  PP_TASK_UNTIED = 64,
  PP_TASK_ACTIVE = 128,    /* on some thread's stack of tasks */
  PP_TASK_IN_LOOP = 256,   /* its path is a sum of iterations, which has yet to be divided */
  PP_TASK_SPAWNED = 512,   /* has had a child */
  PP_TASK_LEAGUE = 1024,   /* the initial task of one team of several */
  PP_TASK_STRANDED = 2048, /* ended while another thread still thought it active */
  PP_TASK_QUIET = 16384,   /* in a barrier, having told its team nothing */
  PP_TASK_DETACHED = 8192, /* its code has ended, and its event is still to come */
  PP_TASK_QUEUEING = 4096  /* untied, and yet to end a first part that only queues the second */
};

/* The call into a scheduler that a task is in. */
struct pp_spawn_call {
  uint32_t site;
  bool serial;
  int64_t grain; /* the iterations in each task, where the scheduler chose that number */
};

struct pp_task {
  struct pp_scope own; /* first, so that a scope leads to its task */
  struct pp_path path;
  struct pp_scope *scope; /* where new children join: `own`, or the innermost taskgroup */
  struct pp_task *outer;  /* below it on its thread's stack of tasks */
  struct pp_node *base;   /* the thread's calling context when this task came to it */
  struct pp_tally *tally; /* that thread's, for `owner` */
  /* The run's generation while the task is plain: its path is of the present epoch, it is counted,
   * it is no root and it was spawned in no annotated function. Otherwise any other number. */
  uint64_t plain_in;
  uint32_t flags, site, owner;
  uint32_t team_size;

  /* From here to `record`, all is zero at first. */
  uint32_t function;  /* the annotated function that it was spawned in */
  uint32_t suspended; /* by the API */
  int64_t work;       /* its own so far */
  int64_t idle;       /* in its present hold, the time that ran no other task */
  uint32_t held;      /* how many waits and scheduler calls it is inside */
  uint32_t routine;   /* if it is untied, 1 + the number of its stand-in, or 0 */
  struct pp_spawn_call call;
  struct pp_loop *loop;
  struct pp_dependence *dependences; /* its own */
  struct pp_address *addresses;      /* those of its children */
  struct pp_task *awaited;           /* stands for the dependences of a taskwait */

  union {
    void *record;     /* libomp's, while it is QUEUEING */
    int64_t met_span; /* an implicit task's span, as it left the last barrier */
  };
  struct pp_region *region; /* the rest is for an implicit task */
  uint32_t index, phase;
  int64_t
      dealt; /* the part of `work`, which starts anew at each barrier, that was in static loops */
};

enum { PP_SIZE_BITS = 2, PP_SIZE_BUCKETS = 64 << PP_SIZE_BITS, PP_TALLY_CHAINS = 512 };

/* One thread's rows for one owner. */
struct pp_tally {
  uint32_t owner;
  uint32_t share; /* where the owner was last found in a path */
  struct pp_tally *next;
  struct pp_workspan_parts_row *row;
  int64_t **sizes; /* PP_SIZE_BUCKETS counters; each, and the array, made when first needed */
  struct pp_site_threads_row *site_row;
};

struct pp_place_memo {
  const void *function, *file;
  uint32_t line, kind, id;
};
enum { PP_PLACE_MEMOS = 16 };

/* What the kernel last said of a thread. */
struct pp_cpu_use {
  int64_t ns, sleeps, queued_ns;
  int64_t stopped_ns; /* for pp_stopped_within */
};

struct pp_worker {
  struct pp_thread *thread;
  struct pp_task *task;        /* the top of its stack of tasks; running unless it is held */
  uint64_t since;              /* when the strand began, or else when the last one ended */
  uint64_t generation;         /* the run's, if the short way of ending a strand is right */
  uint64_t token, extra_ticks; /* the thread's, when the strand began */
  uint64_t untold_ticks;       /* the thread's, when it was last left out of a strand */
  uint64_t off_ticks;          /* the run's, when the strand began */
  uint64_t checked_at;         /* when `cpu.ns` was read */
  bool is_over_budget;         /* as of then */
  struct pp_workspan_totals_row *totals;
  struct pp_pool pools[PP_BLOCK_SIZES];

  uint32_t next_site; /* of the construct that OpenMP is about to announce */
  int64_t next_chunk; /* that loop's static chunk size, or 0 */
  void *spawning;     /* libomp's record of the task being spawned */
  struct pp_task *created;
  struct pp_child *child; /* if this thread was seen to start */
  struct pp_cpu_use cpu;
  struct pp_worker *next;
  struct pp_tally *tallies[PP_TALLY_CHAINS];
  struct pp_tally spare_tally;
  struct pp_workspan_parts_row spare_part;
  struct pp_workspan_totals_row spare_totals;
  struct pp_place_memo places[PP_PLACE_MEMOS];
};

struct pp_run {
  uint64_t generation; /* changes with anything that a running strand must hear of */
  uint64_t epoch;      /* 1, and one more for each reset */
  int64_t burden, reading_ticks, strand_cost;
  int64_t quiet_work, quiet_span; /* see openmp_waits.c */
  uint64_t long_ticks; /* a strand of this length is checked against the thread's CPU time */
  bool off;            /* paused or stopped */
  bool reads_cycles, follows_openmp, as_scheduled;

  bool paused, stopped, has_cpu_clock;
  int64_t burden_ns;
  uint64_t bound_at; /* when the runtime had been loaded, and was offering its first site */
  uint64_t reset_at, off_since, off_ticks;
  uint32_t unjoined_threads;
  struct pp_worker *workers;
  uint8_t first_buckets[256]; /* of the least sizes, where working one out would show */
};
extern struct pp_run pp_run __attribute__((visibility("hidden")));

/* A site's parts lie side by side. */
static inline struct pp_tally **pp_tally_chain(struct pp_worker *worker, uint32_t owner) {
  return &worker->tallies[(owner * 4 + (owner >> PP_PART_SHIFT)) % PP_TALLY_CHAINS];
}

/* workers.c */
/* The worker in this thread's table, if it has a table. Each event saves two dependent loads. */
extern _Thread_local struct pp_worker *pp_own_worker
    __attribute__((tls_model("initial-exec"), visibility("hidden")));
PP_RARE struct pp_worker *pp_worker_cold(struct pp_thread *thread);
void pp_workers_start(void);
void pp_worker_thread_started(struct pp_thread *thread);
/* The worker's task. A thread that has none gets a root. Null when memory runs out. */
PP_RARE struct pp_task *pp_root_task(struct pp_worker *worker);
/* Tells every thread's strand of a change to `paused` or `stopped`. */
void pp_run_switch(void);
void pp_run_reset(void);

static inline struct pp_worker *pp_worker_of(struct pp_thread *thread) {
  if (PP_UNLIKELY(!thread))
    return NULL;
  struct pp_worker *worker = thread->family[PROFPASS_FAMILY_WORKSPAN];
  return PP_LIKELY(worker && worker->generation == pp_run.generation) ? worker
                                                                      : pp_worker_cold(thread);
}

/* Claims the thread. Unless the result is null, end with pp_worker_release. */
PP_HOT struct pp_worker *pp_worker_claim(void) {
  struct pp_thread *thread = pp_thread_claim();
  struct pp_worker *worker = pp_worker_of(thread);
  if (PP_UNLIKELY(thread && !worker))
    pp_thread_release(thread);
  return worker;
}

static inline void pp_worker_release(struct pp_worker *worker) {
  pp_thread_release(worker->thread);
}

static inline struct pp_task *pp_task_of(struct pp_worker *worker) {
  return PP_LIKELY(worker->task) ? worker->task : pp_root_task(worker);
}
