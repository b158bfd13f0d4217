/* What a report says of the callers behind wrapped calls. */
#include "rt/profile/views/callers.h"

#include "rt/profile/views.h"

#include <string.h>

enum {
  WORTH_A_ROW = 100 /* on one screen, a caller needs this part of all threads' time */
};

static int64_t time_of(const struct pp_caller *callers, size_t count) {
  int64_t ns = 0;
  for (size_t i = 0; i < count; i++)
    pp_add(&ns, callers[i].total_ns);
  return ns;
}

/* A wrapper's callers, if they account for enough of its time to stand for it. */
static const struct pp_caller *callers_in_place_of(const struct pp_report *report, int64_t site,
                                                   size_t *count) {
  const struct pp_caller *callers = pp_callers_of(report, site, count);
  return callers && callers->wrapped &&
                 time_of(callers, *count) >= PP_AT(report->profile, sites, site)->total_ns / 2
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

static bool is_same_line(struct pp_place a, struct pp_place b) {
  return a.file == b.file && a.line == b.line;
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
    count += !count || (!is_same_line(places[count], places[0]) &&
                        !is_same_line(places[count], places[count - 1]));
  }
  bool wrapped = count && !is_same_line(behind_lock_wrapper(grid->report, site, holders.at[0].row),
                                        pp_site_place(grid->report, site));
  if (wrapped)
    cell_from(grid, places[0], count > 1 ? places[1] : PP_NOWHERE, count);
  grid->report->out.failed |= !pp_ranking_free(&holders);
  return wrapped;
}

void pp_cell_site_place(struct pp_grid *grid, int64_t site) {
  size_t count = 0;
  const struct pp_caller *callers = callers_in_place_of(grid->report, site, &count);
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
    if (row->site == site && row->lock == lock && pp_has(row->wait_ns) &&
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

static bool is_site_at(const struct pp_sites_row *site, struct pp_place place) {
  return site->function == place.function && site->file == place.file && site->line == place.line;
}

/* Points a finding about a wrapper at the caller that spent most time in it. */
static void move_finding(struct pp_report *report, struct pp_finding *finding,
                         const struct pp_caller *callers, size_t count) {
  struct pp_text *texts = &report->finding_text;
  struct pp_text *copy = &report->scratch;
  copy->bytes.size = 0;
  pp_print(copy, "%s", pp_finding_string(report, finding->text));
  finding->text = (int64_t)texts->bytes.size;
  pp_print(texts, "%s The call itself is %s%s", pp_text_string(copy),
           finding->place.line > 0 ? "at " : "", pp_at(report, finding->place));
  if (count > 1)
    pp_print(texts, "; %s%s of its time is from here", callers->estimated ? "about " : "",
             pp_percent(callers->total_ns, time_of(callers, count)));
  pp_put(texts, ".", sizeof ".");
  finding->place = callers->place;
}

/* This view comes last, so it sees the other families' findings. A deadlock is about calls that
 * have not ended, of which finished calls' stacks say nothing. */
static void findings(struct pp_report *report) {
  const struct pp_caller *all = report->state[PP_VIEW_callers].data;
  size_t size = report->state[PP_VIEW_callers].size / sizeof *all;
  for (size_t i = 0; i < report->finding_count; i++) {
    struct pp_finding *finding = &report->findings[i];
    if (strcmp(pp_finding_string(report, finding->id), "deadlock") == 0)
      continue;
    size_t at = 0;
    while (at < size && !is_site_at(PP_AT(report->profile, sites, all[at].site), finding->place))
      at++;
    size_t count = 0;
    const struct pp_caller *callers =
        at < size ? callers_in_place_of(report, all[at].site, &count) : NULL;
    if (callers)
      move_finding(report, finding, callers, count);
  }
}

static bool shares_file_with_wrapper(const struct pp_report *report, int64_t site) {
  const struct pp_caller *all = report->state[PP_VIEW_callers].data;
  int64_t file = pp_site_place(report, site).file;
  for (size_t i = 0; i < report->state[PP_VIEW_callers].size / sizeof *all; i++)
    if (all[i].wrapped && pp_site_place(report, all[i].site).file == file)
      return true;
  return false;
}

/* Ranks, by time, the callers of wrappers and of sites that have several. */
static void rank_callers(const struct pp_report *report, struct pp_ranking *ranking) {
  const struct pp_caller *all = report->state[PP_VIEW_callers].data;
  size_t size = report->state[PP_VIEW_callers].size / sizeof *all;
  bool brief = report->options.level == 1 && !report->options.top;
  for (size_t first = 0, count = 0; first < size; first += count) {
    pp_callers_of(report, all[first].site, &count);
    int64_t site_ns = time_of(all + first, count);
    /* A function with logic of its own is the place to look, whoever calls it. */
    bool several =
        count > 1 && all[first].simple && pp_caller_matters(all[first + 1].total_ns, site_ns);
    /* Without lines, calls from one function look like one caller, and a wrapper like none. */
    bool may_wrap = all[first].wrapped || (all[first].simple && all[first].place.line <= 0 &&
                                           shares_file_with_wrapper(report, all[first].site));
    if (brief && (!(several || may_wrap) || site_ns < report->run.thread_ns / WORTH_A_ROW))
      continue;
    for (size_t i = first; i < first + count; i++)
      if (!brief || i == first || pp_caller_matters(all[i].total_ns, site_ns))
        pp_ranking_add(ranking, 0, all[i].total_ns, (int64_t)i);
  }
  pp_ranking_sort(ranking);
}

static void section(struct pp_report *report) {
  const struct pp_caller *all = report->state[PP_VIEW_callers].data;
  struct pp_ranking ranking = {0};
  rank_callers(report, &ranking);
  size_t ranked = ranking.count;
  size_t shown = ranking.count = pp_rows_to_show(report, ranked);
  /* Those shown are kept together by site, the dearest site first. */
  for (size_t i = 0; i < shown; i++) {
    size_t count = 0;
    const struct pp_caller *first = pp_callers_of(report, all[ranking.at[i].row].site, &count);
    ranking.at[i] = (struct pp_ranked){-time_of(first, count), 0, ranking.at[i].row};
  }
  pp_ranking_sort(&ranking);

  struct pp_grid grid;
  pp_grid_begin(&grid, report, "[slow calls from|?<in|time|share|<of|[at");
  for (size_t i = 0; i < shown; i++) {
    const struct pp_caller *caller = &all[ranking.at[i].row];
    pp_cell_place(&grid, caller->place);
    pp_cell_text(&grid, caller->place.line > 0 ? pp_string(report, caller->place.function) : "");
    pp_cell_time(&grid, caller->total_ns, pp_estimated(report, caller->estimated));
    pp_cell_percent(&grid, caller->total_ns, PP_AT(report->profile, sites, caller->site)->total_ns);
    pp_cell_text(&grid, pp_site_name(report, caller->site));
    pp_cell_place(&grid, pp_site_place(report, caller->site));
  }
  pp_grid_end(&grid);
  pp_more_rows(report, ranked - shown, PP_ABSENT);
  report->out.failed |= !pp_ranking_free(&ranking);
}

static void json_site(struct pp_report *report, struct pp_json *json, int64_t site) {
  size_t count = 0;
  const struct pp_caller *callers = pp_callers_of(report, site, &count);
  if (!callers)
    return;
  pp_json_bool(json, "wrapper", callers->wrapped);
  pp_json_open(json, "callers", '[');
  for (size_t i = 0; i < count; i++) {
    pp_json_open(json, NULL, '{');
    pp_json_place(json, report->profile, callers[i].place);
    pp_json_integer(json, "total_ns", callers[i].total_ns);
    pp_json_bool(json, "estimated", callers[i].estimated);
    pp_json_close(json, '}');
  }
  pp_json_close(json, ']');
}

const struct pp_view pp_callers_view = {
    .prepare = pp_split_callers, .findings = findings, .section = section, .json_site = json_site};
