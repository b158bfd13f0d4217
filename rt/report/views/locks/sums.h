/* The sums of locks' figures by site and by lock, which the rest of the view reads. */
#pragma once

#include "rt/report/places.h"

struct pp_locks_state {
  struct pp_profile sums; /* lock_sites and lock_holders, added up by site and by lock */
  struct pp_vector facts; /* one for each row of sums' lock_sites */
};

/* Null if the profile has nothing of this family's. */
static inline struct pp_locks_state *pp_locks_state(const struct pp_report *report) {
  return report->state[PP_VIEW_locks].data;
}

/* A row of the sums is a site's or a lock's. A lock's is that of one variable in every process, of
 * one address in one process, or of a site's locks past the limits. */
struct pp_lock_facts {
  int64_t source;    /* the row of lock_sites that began first */
  int64_t worst;     /* the one with the most waiting */
  int64_t holder;    /* the site that was waited for most */
  int64_t holder_ns; /* how long; with no clock, how often */
  bool several;      /* a site: it takes more than one lock */
  bool is_site;
  bool pooled; /* a site: it has locks past the limits. A lock: so its counts may lack some. */
};

enum { PP_BY_SITE, PP_BY_LOCK };

static inline struct pp_lock_sites_row *pp_lock_sum(const struct pp_report *report, int64_t sum) {
  return PP_AT(&pp_locks_state(report)->sums, lock_sites, sum);
}

static inline struct pp_lock_facts *pp_lock_facts(const struct pp_report *report, int64_t sum) {
  return (struct pp_lock_facts *)pp_locks_state(report)->facts.data + sum;
}

static inline const struct pp_lock_sites_row *pp_lock_source(const struct pp_report *report,
                                                             int64_t row) {
  return PP_AT(report->profile, lock_sites, row);
}

static inline struct pp_place pp_usual_holder(const struct pp_report *report,
                                              const struct pp_lock_facts *facts) {
  return pp_holder_place(report, facts->holder, pp_lock_source(report, facts->worst)->lock);
}

void pp_sum_locks(struct pp_report *report);
void pp_free_lock_sums(struct pp_report *report);

/* Each is absent if there is none. */
int64_t pp_find_lock_sum(const struct pp_report *report, const struct pp_lock_sites_row *source,
                         int by);
int64_t pp_lock_sum_of_site(const struct pp_report *report, int64_t site);

/* Null unless the lock is a variable with a name. */
const struct pp_symbols_row *pp_lock_symbol(const struct pp_report *report, int64_t sum);
/* "table+64", or where the lock was first taken. The text is in the scratch. */
const char *pp_lock_name(struct pp_report *report, int64_t sum);
/* The same if it is a variable, and otherwise "a lock". `sum` may be absent. */
const char *pp_lock_variable(struct pp_report *report, int64_t sum);
const char *pp_lock_name_at(struct pp_report *report, const struct pp_awaited_locks_row *awaited);
