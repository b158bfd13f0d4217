/* The layout of a live file, which is the runtime's own memory.
 *
 * Pointers are the writer's addresses; `segments` says where each lies in the file. Lists grow at
 * the tail and an object is complete before it is linked, so the file is readable at any instant.
 * A change to anything here needs a new PP_LIVE_VERSION and a reader for the old one. Tables and
 * columns are found by name, and may be added without. */
#pragma once

#include "profpass/abi.h"
#include "rt/profile/live/sightings.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  PP_LIVE_VERSION = 2,
  PP_MAX_SEGMENTS = 256,
  PP_MAX_TABLES = 128,
  PP_MAX_SITES = 1 << 20,
  PP_MAX_LOSSES = 14
};

/* A site, or with kind PP_KIND_TEXT a bare string. */
enum { PP_KIND_TEXT = 255 };
struct pp_live_site {
  struct pp_live_site *next;
  uint32_t id, line, kind, size;
  uint64_t untimed; /* calls that no thread's table could take */
  /* `size` bytes, each part terminated: name, function, file and, if known, activity and api. */
  char text[];
};

/* A window of tick buckets; see histogram.h. */
struct pp_bins {
  uint32_t first, count;
  uint64_t calls[];
};

/* The durations of one site on one thread. */
struct pp_timings {
  uint64_t pending; /* the latest duration + 1, which is in no bin yet; 0 for none */
  uint64_t min, max;
  struct pp_bins *bins;
  struct pp_timings *next;
  uint32_t id;
  uint32_t contexts : 30, is_in_cycle : 1, is_tangled : 1; /* see contexts.c; not for readers */
};

enum pp_node_flag {
  PP_NODE_RECURSIVE = PROFPASS_NODE_RECURSIVE,
  PP_NODE_ESTIMATED = 2,
  PP_NODE_MAY_SAMPLE = 4,
  PP_NODE_CONTINUATION = 8, /* has only the time that calls' tail callees take; see tail_calls.c */
  PP_NODE_UNEVEN = 16,      /* sampled though it has long calls, so that looks know better */
  PP_NODE_FOLDED = 32,      /* taken for recursive, and never timed; see contexts.c */
  PP_NODE_UNPLACED = 64,    /* folded, and some of its calls may be their site's outermost */
  PP_NODE_WAITS = 128       /* see slow_calls.c */
};

/* A calling context: the calls of site `head.id` made by site `caller` under `parent`.
 *
 * A call of a site that is already open is recursive. Its node is never a `parent`: what it calls
 * hangs from the same parent, told apart by `caller`. So recursion needs only finitely many nodes,
 * a site's total is the sum over its other nodes, and its self time is what flows in less what
 * flows out. */
struct pp_node {
  /* A call that makes no others touches only this first cache line. */
  union {
    struct profpass_node head;
    struct {
      char in_head[offsetof(struct profpass_node, reserved)];
      uint64_t plain_until; /* calls below this number may take the hot path */
      int64_t ticks;        /* the inclusive time of `covered` calls */
      uint64_t covered;
      struct pp_timings *timings;
    };
  };
  struct pp_node **callees; /* like `kids`, but by id, and it grows; never null */
  uint32_t callee_mask, callee_misses;
  struct pp_node *parent, *next;
  uint32_t caller, number, depth;
  uint32_t period; /* the mean distance between samples; 0 while every call is timed */
  int64_t mean;    /* of recent calls, in 1/256 ticks; stands in for calls not yet covered */
  uint64_t review_at, quiet_at, window_calls;
  int64_t window_ticks;
  /* What the calls before a long sample took, if the site has turned slow. */
  int64_t unconfirmed_ticks;
  /* In version 1 a node ends here. */
  /* If it is recursive, its site's context that is not; not for readers. */
  const struct pp_node *outermost;
  union {
    void *family;   /* a lock's: its family's own */
    void *site_row; /* any other's: where its bytes go, once it has had some */
  };
  /* Only the observer writes these. */
  struct pp_sightings sightings; /* the root has all looks at its thread */
  int64_t innermost_ticks;       /* in which looks found no other site open inside it */
  uint64_t seen_call, seen_at; /* the latest call that a look found open, and the first such look */
  uint64_t batch;              /* how many calls one count has lately stood for; or 0 */
  int64_t until_told;          /* see slow_calls.c; not for readers */
  uint64_t only_counted; /* calls, besides `head.calls`, of copies that are too small to time */
};

enum { PP_MEAN_SCALE = 256 };

/* The low bits of a token. A node's address, which is a counted call's token, has none set. */
enum pp_token_flag {
  PP_TOKEN_TIMED = PROFPASS_TOKEN_TIMED,
  PP_TOKEN_SAMPLE = 2,  /* its clock readings are fenced */
  PP_TOKEN_GENERAL = 4, /* only in a frame, so that the hot path's comparison fails */
  PP_TOKEN_STEP = 8
};

/* Numbers a thread's timed calls. */
static inline int64_t pp_token_serial(uint64_t token) {
  return (uint32_t)(token / PP_TOKEN_STEP);
}

/* An open timed call. */
struct pp_frame {
  struct pp_node *node, *outer;
  uint64_t start, token;
  uintptr_t address, return_address; /* where the caller's return address is, and what it was */
  /* With PP_TOKEN_GENERAL: the calls that this one stands for, 0 once it has been suspended; and
   * its time before that. */
  uint64_t weight, carried;
};

struct pp_live_row {
  struct pp_live_row *next;
  uint64_t table;
  int64_t values[];
};

struct pp_event {
  uint64_t id, start, ticks;
};

/* The part of a thread's table that readers use. */
struct pp_live_thread {
  struct pp_node *cursor; /* as in struct profpass_thread */
  struct pp_frame *top;
  uint64_t last;           /* the latest clock reading at the end of a call */
  struct pp_frame *frames; /* frames[0] stands for the root */
  struct pp_node *root;
  struct pp_timings *timings;
  struct pp_live_row *rows;
  struct pp_live_thread *next;
  struct pp_event *events;
  uint64_t event_capacity, event_count;
  uint64_t started, ended; /* `ended` counts only once `finished` */
  uint64_t earlier_ticks;  /* the lifetimes of the threads that had this table before */
  int64_t cpu_ns;          /* negative if unknown */
  uint64_t untimed_calls, samples, extra_ticks; /* for the estimate of overhead */
  uint32_t number, tid, count, finished, epoch;
  uint32_t observes; /* it is the observer's: it has rows and a cost, but stands for no thread */
  char name[16];
};

struct pp_segment {
  uint64_t address, size;
  uint64_t offset; /* in the file; UINT64_MAX if it is only in memory */
};

struct pp_live_header {
  char magic[8];
  uint32_t version, mode, clock;
  uint32_t epoch; /* a table of another epoch has been reset, but does not know yet */
  int64_t pid, rank, ranks;
  uint64_t rate; /* nanoseconds a tick, shifted by PP_RATE_SHIFT */
  uint64_t started, started_monotonic_ns;
  int64_t started_unix_ns;
  uint64_t reset;       /* when the data begins */
  uint64_t floor_ticks; /* two bare clock readings */
  int64_t cpu_ns;       /* negative if unknown */
  struct pp_live_thread *threads;
  struct pp_live_site *sites;
  uint64_t losses[PP_MAX_LOSSES];
  uint64_t ended; /* when the process left these tables as its last word; otherwise 0 */
  int64_t root_started_unix_ns;       /* as in the table `run`; 0 if unknown */
  const char *schemas[PP_MAX_TABLES]; /* "table column column ...", by pp_live_row.table */
  char program[128], host[128], directory[4096];
  uint64_t segment_count;
  struct pp_segment segments[PP_MAX_SEGMENTS];
};

static inline struct pp_node *pp_anchor(struct pp_node *node) {
  return node->head.flags & PP_NODE_RECURSIVE ? node->parent : node;
}

static inline bool pp_is_continuation(const struct pp_node *node) {
  return node->head.flags & PP_NODE_CONTINUATION;
}
