/* A chain of dependent work from the start of the program: its length, and who did the work. */
#pragma once

#include "rt/base/spinlock.h"
#include "rt/profile/live/layout.h"

/* Every task runs these functions, and the compiler's own limits would leave them as calls. */
#define PP_HOT static inline __attribute__((always_inline))
/* The general way through an event, apart so that the short way needs no stack frame. */
#define PP_APART static __attribute__((noinline))
/* Keeps the calls of a function, and the registers that they need, out of every task's way. */
#define PP_RARE __attribute__((cold, noinline))

/* An owner of work is a site's id with a part above it. 0 is no one. */
enum pp_part {
  PP_PART_TASKS = 1,
  PP_PART_LOOP,
  PP_PART_BLOCK,
  PP_PART_BEFORE,
  PP_PART_AFTER,
  PP_PART_FUNCTION
};
enum { PP_PART_SHIFT = 24, PP_PATH_OWNERS = 12 };
_Static_assert(PP_MAX_SITES <= 1 << PP_PART_SHIFT, "an id fits below the part");

static inline uint32_t pp_owner(enum pp_part part, uint32_t site) {
  return (uint32_t)part << PP_PART_SHIFT | site;
}

static inline uint32_t pp_owner_site(uint32_t owner) {
  return owner & ((1U << PP_PART_SHIFT) - 1);
}

/* The largest owners only, so that a copy costs the same in any program. */
struct pp_shares {
  int64_t ticks[PP_PATH_OWNERS];
  uint32_t owners[PP_PATH_OWNERS];
};

/* `burdened` is the length of the longest chain with burdens, which may be another chain. */
struct pp_path {
  int64_t span, burdened;
  uint64_t epoch; /* 0 for no path. One from before a reset loses to any from after. */
  struct pp_shares shares;
};

typedef int64_t pp_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* In vectors, so that it never becomes a call of memcpy, which a sanitizer would see. */
static inline void pp_shares_copy(struct pp_shares *to, const struct pp_shares *from) {
  _Static_assert(sizeof *to % sizeof(pp_pair) == 0, "whole blocks");
#pragma GCC unroll 16
  for (unsigned i = 0; i < sizeof *to / sizeof(pp_pair); i++)
    ((volatile pp_pair *)to)[i] = ((const pp_pair *)from)[i];
}

static inline void pp_path_copy(struct pp_path *to, const struct pp_path *from) {
  to->span = from->span;
  to->burdened = from->burdened;
  to->epoch = from->epoch;
  pp_shares_copy(&to->shares, &from->shares);
}

/* Makes `into` the longer of the two. */
PP_HOT void pp_path_join(struct pp_path *into, const struct pp_path *from) {
  if (from->epoch != into->epoch) {
    if (from->epoch > into->epoch)
      pp_path_copy(into, from);
  } else if (from->epoch) {
    into->burdened = from->burdened > into->burdened ? from->burdened : into->burdened;
    if (from->span > into->span) {
      into->span = from->span;
      pp_shares_copy(&into->shares, &from->shares);
    }
  }
}

void pp_shares_clear(struct pp_shares *shares);
void pp_path_start(struct pp_path *path, uint64_t epoch);
/* The owner's place among the shares. A new owner takes the smallest one's. */
unsigned pp_share_of(struct pp_shares *shares, uint32_t owner);
void pp_shares_rename(struct pp_shares *shares, uint32_t from, uint32_t to);
/* Divides what `path` has gained since it was `start`. */
void pp_path_divide(struct pp_path *path, const struct pp_path *start, int64_t divisor);

/* A path that several threads join. */
struct pp_join_point {
  uint32_t lock, references;
  struct pp_path path;
};

static inline void pp_join_at(struct pp_join_point *point, const struct pp_path *path) {
  pp_spin_lock(&point->lock);
  pp_path_join(&point->path, path);
  pp_spin_unlock(&point->lock);
}

static inline void pp_join_point_start(struct pp_join_point *point) {
  point->lock = 0;
  point->references = 1;
  point->path.epoch = 0;
}
