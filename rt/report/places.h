/* The lines to show for a site: its own, or those behind a wrapper. */
#pragma once

#include "rt/report/callers.h"
#include "rt/report/grid.h"

static inline bool pp_is_same_line(struct pp_place a, struct pp_place b) {
  return a.file == b.file && a.line == b.line;
}

/* A wrapper's callers, if they account for enough of its time to stand for it. */
const struct pp_caller *pp_callers_in_place_of(const struct pp_report *report, int64_t site,
                                               size_t *count);
int64_t pp_time_of_callers(const struct pp_caller *callers, size_t count);

void pp_cells_site(struct pp_grid *grid, int64_t site); /* two: its name and its place */
/* The place cell for a row of a site's time: the site's line or, for a wrapper, the lines that its
 * time came from, as "from halo.c:297,298". */
void pp_cell_site_place(struct pp_grid *grid, int64_t site);
/* Where a lock was taken while others waited longest: the line of `site`, or the caller of a
 * wrapper. `lock` may be absent, for any.
 */
struct pp_place pp_holder_place(const struct pp_report *report, int64_t site, int64_t lock);
/* The same for a lock that a blocked thread holds. */
struct pp_place pp_held_place(const struct pp_report *report, const struct pp_held_locks_row *held);
/* The same for a lock that a thread is blocked at. `thread` points to its rank, pid and number. */
struct pp_place pp_blocked_place(const struct pp_report *report, int64_t site,
                                 const int64_t *thread);
