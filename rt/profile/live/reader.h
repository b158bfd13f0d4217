/* The state shared by the files that read live tables. */
#pragma once

#include "rt/profile/live/layout.h"
#include "rt/profile/losses.h"
#include "rt/profile/profile.h"

struct pp_live_reader {
  const struct pp_live_header *header;
  const char *file; /* null for this process's own memory */
  size_t size;
  uint64_t budget; /* bytes left to visit; it ends cycles in a damaged file */
  bool changing;   /* the writer is alive, or had parts in memory: a dead end is not damage */
  const char *error;
  uint64_t rate, now;
  uint32_t epoch;
  int64_t rank, pid;
  struct pp_profile *profile;
  struct pp_live_series *series; /* null for a reading on its own */
  struct pp_vector *earlier;     /* in a series, the contexts of the thread that is being read */
  struct pp_vector names;        /* struct pp_live_name, by id */
};

struct pp_live_name {
  const struct pp_live_site *record;
  uint32_t size;
  int64_t site; /* its row of `sites` + 1, once it has one */
  int64_t only_counted;
  bool lacks_total; /* some thread folded calls that may have been its outermost */
};

/* Where `size` bytes at one of the writer's addresses can be read. Null for a null address, and
 * for one that leads nowhere, which sets `error` unless the tables are changing. */
const void *pp_live_at(struct pp_live_reader *reader, const void *address, uint64_t size);
#define PP_LIVE_AT(reader, pointer)                                                                \
  ((const __typeof__(*(pointer)) *)pp_live_at(reader, pointer, sizeof *(pointer)))

/* Notes an impossible value. */
void pp_live_damaged(struct pp_live_reader *reader);

/* Reads the list of sites and texts. The next two turn their ids into a profile's values. */
void pp_live_read_names(struct pp_live_reader *reader);
int64_t pp_live_site(struct pp_live_reader *reader, int64_t id);
int64_t pp_live_text(struct pp_live_reader *reader, int64_t id);

int64_t pp_live_ns(const struct pp_live_reader *reader, int64_t ticks);
int64_t pp_live_instant(const struct pp_live_reader *reader, uint64_t reading);
/* The ticks from `start`, or from the last reset, to `end`; never negative. */
int64_t pp_live_since(const struct pp_live_reader *reader, uint64_t start, uint64_t end);

/* Each adds one part of a thread's table to the profile. The first returns how many times a
 * probe has counted. */
uint64_t pp_live_read_calls(struct pp_live_reader *reader, const struct pp_live_thread *thread,
                            int64_t lifetime);
void pp_live_read_timings(struct pp_live_reader *reader, const struct pp_live_thread *thread);
void pp_live_read_rows(struct pp_live_reader *reader, const struct pp_live_thread *thread);
void pp_live_read_events(struct pp_live_reader *reader, const struct pp_live_thread *thread);

void pp_live_add_loss(struct pp_live_reader *reader, enum pp_loss loss, uint64_t count);

/* Counts and ticks are cut to this, so that sums in a damaged file cannot overflow. */
static inline int64_t pp_live_bound(int64_t value) {
  const int64_t limit = (int64_t)1 << 60;
  return value < 0 ? 0 : value > limit ? limit : value;
}
