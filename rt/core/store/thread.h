/* A thread's table. */
#pragma once

#include "rt/base/index.h"
#include "rt/profile/live/layout.h"
#include "rt/profile/schema.h"

enum {
  PP_MAX_FRAMES = 1 << 20,  /* open timed calls on a thread */
  PP_MAX_NODES = 1 << 18,   /* calling contexts on a thread */
  PP_MAX_TREE_DEPTH = 1024, /* different sites open at once */
  PP_MAX_ROWS = 1 << 18,    /* table rows on a thread */
  PP_EVENT_CAPACITY = 1 << 14,
  PP_TOKEN_THREAD_SHIFT = 47
};

struct pp_thread_link;

struct pp_region_memo {
  const void *file;
  uint32_t line, id;
};
enum { PP_REGION_MEMOS = 16 };

/* Only its own thread writes to a table. Tables are never freed, and their nodes never move. */
struct pp_thread {
  struct pp_live_thread live;
  /* Where on the stack the runtime is at work, or 0. A signal handler's probe keeps out. */
  uintptr_t busy;
  uint64_t token; /* the latest; its high bits tell threads apart */
  uint64_t long_ticks;
  uint64_t unseen_ticks; /* see pp_spend_unseen */
  uint64_t untold_ticks; /* of waits; see slow_calls.c */
  struct pp_frame *last_frame;
  void *family[PROFPASS_FAMILY_COUNT]; /* each family's own */

  struct pp_thread_link *link;
  uint64_t random;
  uint64_t paced_at; /* this and the next: see budget.c */
  int64_t sparing;
  uint64_t away_ticks;   /* in which its threads did not run; the observer writes this */
  int64_t sample_offset; /* a sample of nothing, in 1/PP_MEAN_SCALE ticks; 0 if unknown */
  bool jumping;          /* a longjmp was seen, but not where it landed */
  bool jumps_unseen;     /* frames have been found dead */
  bool switches_stacks;
  bool only_observed; /* its thread has run no probe, and the observer keeps the table for it */
  int64_t earlier_cpu_ns;
  char *free, *free_end;
  size_t next_block;
  struct pp_index *nodes, *timings, *rows;
  struct pp_node *last_node;
  struct pp_timings **timings_tail;
  struct pp_live_row **rows_tail;
  struct pp_region_memo regions[PP_REGION_MEMOS];
  int64_t spare_row[PP_MAX_COLUMNS];
};
