/* Sums the rows of lock_sites by site and by lock, and finds each one's usual holder. */
#include "rt/report/views/locks/sums.h"

#include "rt/profile/meaning.h"
#include "rt/report/view.h"

static struct pp_lock_sites_row keyed(const struct pp_lock_sites_row *source, int by) {
  struct pp_lock_sites_row row = *source;
  bool is_static = pp_has(row.symbol);
  if (by == PP_BY_SITE || is_static || !row.lock)
    row.rank = row.pid = PP_ABSENT;
  if (by == PP_BY_LOCK && row.lock)
    row.site = PP_ABSENT;
  row.lock = by == PP_BY_SITE ? PP_ABSENT : is_static ? row.symbol : row.lock;
  return row;
}

int64_t pp_find_lock_sum(const struct pp_report *report, const struct pp_lock_sites_row *source,
                         int by) {
  struct pp_lock_sites_row row = keyed(source, by);
  return pp_profile_find(&pp_locks_state(report)->sums, PP_TABLE_lock_sites, &row.rank);
}

static bool add_source(struct pp_report *report, int64_t number, int by) {
  struct pp_locks_state *state = pp_locks_state(report);
  const struct pp_lock_sites_row *source = pp_lock_source(report, number);
  struct pp_lock_sites_row row = keyed(source, by);
  int64_t sum = pp_profile_add(&state->sums, PP_TABLE_lock_sites, &row.rank);
  if (state->sums.failed)
    return false;
  if ((size_t)sum == state->facts.size / sizeof(struct pp_lock_facts)) {
    if (!pp_vector_grow(&state->facts, sizeof(struct pp_lock_facts)))
      return false;
    *pp_lock_facts(report, sum) =
        (struct pp_lock_facts){number, number, PP_ABSENT, 0, false, by == PP_BY_SITE, false};
  }
  struct pp_lock_facts *facts = pp_lock_facts(report, sum);
  const struct pp_lock_sites_row *first = pp_lock_source(report, facts->source);
  facts->several |=
      source->lock != first->lock && (!pp_has(row.symbol) || row.symbol != first->symbol);
  facts->pooled |= by == PP_BY_SITE && !source->lock;
  if (source->first_use < first->first_use)
    facts->source = number;
  if (source->wait_ns > pp_lock_source(report, facts->worst)->wait_ns)
    facts->worst = number;
  return true;
}

static void add_holders(struct pp_report *report) {
  struct pp_profile *sums = &pp_locks_state(report)->sums;
  PP_EACH_ROW (report->profile, lock_holders, row) {
    const struct pp_lock_sites_row *source =
        PP_FIND(report->profile, lock_sites, row->rank, row->pid, row->lock, row->site);
    for (int by = 0; source && by <= PP_BY_LOCK; by++) {
      int64_t sum = pp_find_lock_sum(report, source, by);
      int64_t *total = &PP_ROW(sums, lock_holders, 0, 0, sum, 0, row->holder)->wait_ns;
      pp_add(total, pp_has(row->wait_ns) ? row->wait_ns : row->waits);
      struct pp_lock_facts *facts = pp_lock_facts(report, sum);
      if (*total > facts->holder_ns) {
        facts->holder_ns = *total;
        facts->holder = row->holder;
      }
    }
  }
}

void pp_sum_locks(struct pp_report *report) {
  const struct pp_profile *profile = report->profile;
  bool waits = PP_COUNT(profile, lock_sites) || PP_COUNT(profile, awaited_locks);
  for (size_t site = 0; !waits && site < PP_COUNT(profile, sites); site++)
    waits = pp_site_kind(profile, (int64_t)site) == PROFPASS_KIND_WAIT;
  if (!waits)
    return;
  bool ok = pp_vector_grow(&report->state[PP_VIEW_locks], sizeof(struct pp_locks_state));
  for (size_t i = 0; ok && i < PP_COUNT(profile, lock_sites); i++)
    ok = add_source(report, (int64_t)i, PP_BY_SITE) && add_source(report, (int64_t)i, PP_BY_LOCK);
  if (!ok) {
    report->out.failed = true;
    if (pp_locks_state(report))
      pp_profile_free(&pp_locks_state(report)->sums);
    return;
  }
  PP_EACH_ROW (profile, lock_sites, row)
    pp_lock_facts(report, pp_find_lock_sum(report, row, PP_BY_LOCK))->pooled |=
        row->lock && pp_lock_facts(report, pp_find_lock_sum(report, row, PP_BY_SITE))->pooled;
  add_holders(report);
}

void pp_free_lock_sums(struct pp_report *report) {
  struct pp_locks_state *state = pp_locks_state(report);
  if (!state)
    return;
  report->out.failed |= state->sums.failed;
  pp_profile_free(&state->sums);
  pp_vector_free(&state->facts);
}

const struct pp_symbols_row *pp_lock_symbol(const struct pp_report *report, int64_t sum) {
  const struct pp_symbols_row *symbol =
      PP_FIND(report->profile, symbols, pp_lock_sum(report, sum)->symbol);
  return symbol && pp_has(symbol->name) ? symbol : NULL;
}

const char *pp_lock_name(struct pp_report *report, int64_t sum) {
  const struct pp_lock_sites_row *first =
      pp_lock_source(report, pp_lock_facts(report, sum)->source);
  const struct pp_symbols_row *symbol = pp_lock_symbol(report, sum);
  struct pp_text *name = pp_fresh_scratch(report);
  if (symbol)
    pp_print(name, symbol->offset > 0 ? "%.*s+%ld" : "%.*s", 80, pp_string(report, symbol->name),
             symbol->offset);
  else
    pp_print(name, first->lock ? "lock first taken at %s" : "other locks at %s",
             pp_site_at(report, first->site));
  return pp_text_string(name);
}

int64_t pp_lock_sum_of_site(const struct pp_report *report, int64_t site) {
  return pp_locks_state(report)
             ? pp_find_lock_sum(report, &(struct pp_lock_sites_row){.site = site}, PP_BY_SITE)
             : PP_ABSENT;
}

const char *pp_lock_variable(struct pp_report *report, int64_t sum) {
  return pp_has(sum) && pp_lock_symbol(report, sum) ? pp_lock_name(report, sum) : "a lock";
}

const char *pp_lock_name_at(struct pp_report *report, const struct pp_awaited_locks_row *awaited) {
  const struct pp_lock_sites_row *row = PP_FIND(report->profile, lock_sites, awaited->rank,
                                                awaited->pid, awaited->lock, awaited->site);
  return pp_lock_variable(report, row ? pp_find_lock_sum(report, row, PP_BY_LOCK) : PP_ABSENT);
}
