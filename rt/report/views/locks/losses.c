/* Says which lock idled the cores, and from where it was held. */
#include "rt/report/views/locks/losses.h"

#include "rt/profile/meaning.h"
#include "rt/report/code.h"
#include "rt/report/efficiency.h"
#include "rt/report/views/locks/sums.h"

#include <string.h>

#define CURE "Do less while holding it, take it less often, or split it."

enum { LEAST_NS = 20 * 1000 * 1000 }; /* less is not worth tuning */

/* A sample may fall between two holders. The waits at its site then tell whose they mostly were. */
static struct pp_place place_of_holder(const struct pp_report *report, int64_t site,
                                       int64_t holder) {
  int64_t sum = pp_lock_sum_of_site(report, site);
  if (pp_has(holder))
    return pp_holder_place(report, holder, PP_ABSENT);
  return pp_has(sum) && pp_has(pp_lock_facts(report, sum)->holder)
             ? pp_usual_holder(report, pp_lock_facts(report, sum))
             : pp_site_place(report, site);
}

static int64_t holder_site(const struct pp_report *report, const struct pp_lost_time_row *row) {
  int64_t sum = pp_lock_sum_of_site(report, row->site);
  return pp_has(row->holder) || !pp_has(sum) ? row->holder : pp_lock_facts(report, sum)->holder;
}

/* A sample knows only the wrapper's own site. Its callers share the loss as they kept others
 * waiting. Returns what the others take from the one at `loss.place`. */
static int64_t share_among_callers(struct pp_report *report, struct pp_lost loss, int64_t holder) {
  const struct pp_profile *profile = report->profile;
  if (pp_is_same_line(loss.place, pp_site_place(report, holder)))
    return 0;
  struct pp_profile callers = {0};
  int64_t all_ns = 0;
  int64_t taken_ns = 0;
  PP_EACH_ROW (profile, holder_stacks, row) {
    if (row->site != holder || row->wait_ns <= 0)
      continue;
    pp_add(&PP_ROW(&callers, holder_stacks, holder, 0, row->stack)->wait_ns, row->wait_ns);
    pp_add(&all_ns, row->wait_ns);
  }
  PP_EACH_ROW (&callers, holder_stacks, caller) {
    struct pp_place place = pp_stack_place(profile, caller->stack, 0);
    if (place.line <= 0 || pp_is_same_line(place, loss.place))
      continue;
    int64_t ns = pp_share(loss.ns, caller->wait_ns, all_ns);
    pp_add_loss(report, PP_LOST_lock, place, loss.site, ns);
    taken_ns += ns;
  }
  report->out.failed |= callers.failed;
  pp_profile_free(&callers);
  return taken_ns;
}

static struct pp_lost *loss_at(const struct pp_report *report, size_t number) {
  return (struct pp_lost *)report->efficiency.losses.data + number;
}

/* The time in a lock site's calls that had a frame, and so could be seen there. */
static int64_t timed_at(const struct pp_profile *profile, int64_t site) {
  const struct pp_sites_row *row = PP_AT(profile, sites, site);
  if (row->estimated <= 0 || !pp_has(row->wait_ns))
    return row->total_ns;
  int64_t ns = row->wait_ns;
  PP_EACH_ROW (profile, open_calls, open)
    pp_add(&ns, open->site == site ? open->open_ns : 0);
  return ns;
}

/* A look that displaces a lock's holder then finds the others waiting for it. So where looks found
 * more waiting than was timed, the loss is scaled to what was. */
static void fit_to_waits(struct pp_report *report) {
  enum { CHANCE_PARTS = 8 };
  struct pp_vector memory = {0};
  int64_t *seen = pp_vector_grow(&memory, PP_COUNT(report->profile, sites) * sizeof *seen);
  report->out.failed |= !seen;
  PP_EACH_ROW (report->profile, code_sites, row)
    if (seen && PP_AT(report->profile, sites, row->site))
      pp_add(&seen[row->site], row->total_ns);
  PP_EACH_LOSS (report, loss) {
    if (!seen || loss->cause != PP_LOST_lock || !PP_AT(report->profile, sites, loss->site) ||
        pp_site_kind(report->profile, loss->site) != PROFPASS_KIND_LOCK)
      continue;
    int64_t seen_ns = seen[loss->site];
    int64_t timed_ns = timed_at(report->profile, loss->site);
    if (timed_ns < 0 || timed_ns >= seen_ns - seen_ns / CHANCE_PARTS)
      continue;
    int64_t ns = pp_share(loss->ns, timed_ns, seen_ns);
    pp_add(&report->efficiency.useful_ns, loss->ns - ns);
    loss->ns = ns;
  }
  pp_vector_free(&memory);
}

void pp_place_lock_losses(struct pp_report *report) {
  fit_to_waits(report);
  for (size_t i = 0; i < report->efficiency.losses.size / sizeof(struct pp_lost); i++) {
    struct pp_lost *loss = loss_at(report, i);
    const struct pp_lost_time_row *row = PP_AT(report->profile, lost_time, loss->row);
    if (!row || loss->cause != PP_LOST_lock)
      continue;
    loss->place = place_of_holder(report, row->site, row->holder);
    loss->callee = PP_ABSENT;
    int64_t others_ns = share_among_callers(report, *loss, holder_site(report, row));
    loss_at(report, i)->ns -= others_ns;
  }
  for (int64_t sum = 0;
       !report->efficiency.sampled && pp_locks_state(report) && pp_lock_sum(report, sum); sum++)
    if (pp_lock_facts(report, sum)->is_site)
      pp_add_loss(report, PP_LOST_lock,
                  place_of_holder(report, pp_lock_sum(report, sum)->site, PP_ABSENT),
                  pp_lock_sum(report, sum)->site, pp_lock_sum(report, sum)->wait_ns);
}

/* The row of lock_sites for the lock that was waited for most, while held from the caller of a
 * wrapper at `place`; or else at `site`. */
static const struct pp_lock_sites_row *lock_held_from(const struct pp_report *report,
                                                      struct pp_place place, int64_t site) {
  const struct pp_holder_stacks_row *top = NULL;
  PP_EACH_ROW (report->profile, holder_stacks, row)
    if (row->lock && row->wait_ns > (top ? top->wait_ns : 0) &&
        pp_is_same_line(pp_stack_place(report->profile, row->stack, 0), place))
      top = row;
  PP_EACH_ROW (report->profile, lock_sites, row)
    if (top && row->lock == top->lock && row->site == top->site)
      return row;
  int64_t sum = pp_lock_sum_of_site(report, site);
  return pp_has(sum) ? pp_lock_source(report, pp_lock_facts(report, sum)->worst) : NULL;
}

/* Whether a site is a wrapper through which much of the waiting was for other locks than `sum`. */
static bool waits_for_others(const struct pp_report *report, int64_t site, int64_t sum) {
  enum { PARTS = 4 };
  size_t count = 0;
  int64_t all = pp_lock_sum_of_site(report, site);
  return pp_callers_in_place_of(report, site, &count) && count > 1 && pp_has(all) && pp_has(sum) &&
         pp_lock_sum(report, sum)->wait_ns <
             pp_lock_sum(report, all)->wait_ns / PARTS * (PARTS - 1);
}

/* Where its holders were most, among the samples that saw one. */
static void put_holders_work(struct pp_report *report, const struct pp_lost *loss,
                             struct pp_text *out) {
  const struct pp_lost_time_row *top = NULL;
  PP_EACH_ROW (report->profile, lost_time, row) {
    if (!pp_has(row->holder) || !pp_has(row->file) || (top && row->lost_ns <= top->lost_ns))
      continue;
    if (pp_is_same_line(place_of_holder(report, row->site, row->holder), loss->place))
      top = row;
  }
  if (!top || (top->file == loss->place.file && top->line == loss->place.line))
    return;
  pp_print(out, " Its holder was mostly in ");
  pp_put_code_name(report->profile, out, &PP_PLACE_OF(top));
  pp_print(out, "%s.", pp_where(report, ((struct pp_place){top->function, top->file, top->line})));
}

const char *pp_explain_lock(struct pp_report *report, const struct pp_lost *loss,
                            struct pp_text *out) {
  if (loss->cause != PP_LOST_lock)
    return NULL;
  const struct pp_lost_time_row *row = PP_AT(report->profile, lost_time, loss->row);
  bool retaken = pp_site_kind(report->profile, loss->site) == PROFPASS_KIND_WAIT;
  size_t count = 0;
  const struct pp_caller *caller = pp_callers_in_place_of(report, loss->site, &count);
  struct pp_place waiter =
      caller && caller->place.line > 0 ? caller->place : pp_site_place(report, loss->site);
  const struct pp_lock_sites_row *lock =
      lock_held_from(report, loss->place, row && pp_has(row->holder) ? row->holder : loss->site);
  int64_t sum = lock ? pp_find_lock_sum(report, lock, PP_BY_LOCK) : PP_ABSENT;
  pp_print(out, "cores stood idle for %s while ",
           pp_time_about(loss->ns, report->efficiency.sampled));
  const char *name = pp_lock_variable(report, sum);
  pp_print(out, "%s was held from here",
           strstr(name, ".gomp_critical") ? "the critical section's lock" : name);
  if (waits_for_others(report, loss->site, sum)) {
    pp_print(out, ".");
    return CURE;
  }
  if (retaken || !pp_is_same_line(waiter, loss->place))
    pp_print(out, ", and threads waited %s%s%s",
             retaken ? "to retake it after their condition" : "for it",
             waiter.line > 0 ? " at " : " ", pp_at(report, waiter));
  pp_print(out, ".");
  put_holders_work(report, loss, out);
  return CURE;
}

/* Threads that share a core wait in its queue and hardly for the lock. But if they take turns at a
 * lock that is held nearly all the time, more cores would not help them. */
static bool is_saturated(const struct pp_report *report, int64_t sum) {
  enum { LEAST_WAITS = 10 };
  const struct pp_lock_sites_row *row = pp_lock_sum(report, sum);
  const struct pp_lock_facts *facts = pp_lock_facts(report, sum);
  int64_t wall_ns = report->run.wall_ns;
  return !facts->is_site && row->lock && report->processes_at_work == 1 && row->shared <= 0 &&
         row->held_estimated <= 0 && row->contended >= LEAST_WAITS && wall_ns >= LEAST_NS &&
         row->held_ns >= wall_ns / 4 * 3;
}

void pp_find_saturated_locks(struct pp_report *report) {
  bool lacks_cores = report->efficiency.cores == 1 ||
                     pp_lost_to(report, PP_LOST_no_cpu) > report->efficiency.available_ns / 4;
  for (int64_t sum = 0;
       lacks_cores && !pp_has_finding(report, "contended-lock") && pp_lock_sum(report, sum);
       sum++) {
    const struct pp_lock_facts *facts = pp_lock_facts(report, sum);
    int64_t held_ns = pp_lock_sum(report, sum)->held_ns;
    if (is_saturated(report, sum))
      pp_add_finding(
          report, "contended-lock",
          place_of_holder(report, pp_lock_source(report, facts->worst)->site, facts->holder),
          held_ns / 2, CURE,
          "%s was held for %s of the run, so more cores would not help. With a second, a "
          "fix could save about %s.",
          pp_lock_symbol(report, sum) ? pp_lock_name(report, sum) : "the lock taken here",
          pp_percent(held_ns, report->run.wall_ns), pp_time(held_ns / 2));
  }
}
