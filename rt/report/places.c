/* Looks through wrappers, by the stacks of their slow calls and of their locks' holders. */
#include "rt/report/places.h"

#include <string.h>

int64_t pp_time_of_callers(const struct pp_caller *callers, size_t count) {
  int64_t ns = 0;
  for (size_t i = 0; i < count; i++)
    pp_add(&ns, callers[i].total_ns);
  return ns;
}

const struct pp_caller *pp_callers_in_place_of(const struct pp_report *report, int64_t site,
                                               size_t *count) {
  const struct pp_caller *callers = pp_callers_of(report, site, count);
  return callers && callers->wrapped &&
                 pp_time_of_callers(callers, *count) >=
                     PP_AT(report->profile, sites, site)->total_ns / 2
             ? callers
             : NULL;
}

/* For a site whose function releases no lock: it is a wrapper if it does nothing else either. */
static struct pp_place behind_lock_wrapper(const struct pp_report *report, int64_t site,
                                           int64_t stack) {
  const struct pp_sites_row *own = PP_AT(report->profile, sites, site);
  struct pp_place place = pp_stack_place(report->profile, stack, 0);
  if (!own || place.line <= 0)
    return pp_site_place(report, site);
  PP_EACH_ROW (report->profile, sites, other)
    if (other != own && other->function == own->function && other->file == own->file)
      return pp_site_place(report, site);
  return place;
}

/* `second` may be nowhere, and `count` is of all the callers. */
static void cell_from(struct pp_grid *grid, struct pp_place first, struct pp_place second,
                      size_t count) {
  bool pair = second.file == first.file && second.line > 0;
  int64_t other = second.line;
  if (pair && other < first.line) {
    other = first.line;
    first.line = second.line;
  }
  pp_cell(grid, "from %s%s%s%s", pp_at(grid->report, first), pair ? "," : "",
          pair ? pp_decimal((double)other, 0) : "", count > 1U + pair ? ",..." : "");
}

/* A lock's wrapper that was never slow has no stacks, but its holds say who called it. */
static bool cell_from_holders(struct pp_grid *grid, int64_t site) {
  const struct pp_profile *profile = grid->report->profile;
  struct pp_ranking holders = {0};
  PP_EACH_ROW (profile, holder_stacks, row)
    if (row->site == site && pp_stack_place(profile, row->stack, 0).line > 0)
      pp_ranking_add(&holders, 0, pp_or_zero(row->held_ns), row->stack);
  pp_ranking_sort(&holders);
  struct pp_place places[3] = {PP_NOWHERE, PP_NOWHERE, PP_NOWHERE};
  size_t count = 0;
  for (size_t i = 0; i < holders.count && count < 3; i++) {
    places[count] = pp_stack_place(profile, holders.at[i].row, 0);
    count += !count || (!pp_is_same_line(places[count], places[0]) &&
                        !pp_is_same_line(places[count], places[count - 1]));
  }
  bool wrapped =
      count && !pp_is_same_line(behind_lock_wrapper(grid->report, site, holders.at[0].row),
                                pp_site_place(grid->report, site));
  if (wrapped)
    cell_from(grid, places[0], count > 1 ? places[1] : PP_NOWHERE, count);
  grid->report->out.failed |= !pp_ranking_free(&holders);
  return wrapped;
}

void pp_cell_site_place(struct pp_grid *grid, int64_t site) {
  size_t count = 0;
  const struct pp_caller *callers = pp_callers_in_place_of(grid->report, site, &count);
  if (callers && callers->place.line > 0)
    cell_from(grid, callers[0].place, count > 1 ? callers[1].place : PP_NOWHERE, count);
  else if (!cell_from_holders(grid, site))
    pp_cell_place(grid, pp_site_place(grid->report, site));
}

struct pp_place pp_held_place(const struct pp_report *report,
                              const struct pp_held_locks_row *held) {
  const struct pp_held_stacks_row *row =
      PP_FIND(report->profile, held_stacks, held->rank, held->pid, held->thread, held->depth);
  return behind_lock_wrapper(report, held->site, row ? row->stack : PP_ABSENT);
}

struct pp_place pp_holder_place(const struct pp_report *report, int64_t site, int64_t lock) {
  const struct pp_holder_stacks_row *worst = NULL;
  PP_EACH_ROW (report->profile, holder_stacks, row)
    if (row->site == site && (row->lock == lock || !pp_has(lock)) && pp_has(row->wait_ns) &&
        (!worst || row->wait_ns > worst->wait_ns))
      worst = row;
  return behind_lock_wrapper(report, site, worst ? worst->stack : PP_ABSENT);
}

struct pp_place pp_blocked_place(const struct pp_report *report, int64_t site,
                                 const int64_t *thread) {
  /* The budget may have allowed no whole stack. */
  const struct pp_held_stacks_row *awaited =
      PP_FIND(report->profile, held_stacks, thread[0], thread[1], thread[2], -1);
  int64_t stack = awaited ? awaited->stack : PP_ABSENT;
  PP_EACH_ROW (report->profile, open_stacks, row)
    if (memcmp(&row->rank, thread, 3 * sizeof *thread) == 0 && row->releases == 0 &&
        PP_FIND(report->profile, open_calls, row->rank, row->pid, row->thread, row->depth, site))
      stack = row->stack;
  return behind_lock_wrapper(report, site, stack);
}

void pp_cells_site(struct pp_grid *grid, int64_t site) {
  pp_cell_text(grid, pp_site_name(grid->report, site));
  pp_cell_site_place(grid, site);
}
