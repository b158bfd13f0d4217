/* What the files of the work/span view derive from a profile, and share. */
#pragma once

#include "rt/profile/speedup.h"
#include "rt/report/report.h"

/* Why the span gives no bound on some numbers of cores, or on any. */
#define PP_SPAN_LIMITS(X) X(workers) X(queues) X(unseen_threads) X(processes)
enum pp_span_limit {
  PP_LIMIT_NONE,
#define PP_LIMIT(name) PP_LIMIT_##name,
  PP_SPAN_LIMITS(PP_LIMIT)
#undef PP_LIMIT
};

struct pp_workspan_facts {
  struct pp_workspan_totals_row totals;
  struct pp_workspan whole, parallel;
  bool timed;       /* there are work and span, and not just counts */
  bool upper_bound; /* the true span may be longer */
  bool uneven;      /* so it may if static loops were: one iteration may hold all the excess */
  bool lacks_turns; /* or if threads took turns at work that they did not tell of */
  enum pp_span_limit limit;
  int64_t workers;      /* the threads or team whose own code is a large part of the work */
  int64_t workers_span; /* that code's part of the span, which more of them might share */
  int64_t faster;
  const struct pp_unfollowed_row *unfollowed; /* the one to name, or null */
  struct pp_ranking parts;                    /* cost: the parallelism if it ran `faster` */
  struct pp_ranking sizes;                    /* task_sizes, grouped by site */
};

/* Null if the program spawned nothing. */
static inline const struct pp_workspan_facts *pp_workspan_facts(const struct pp_report *report) {
  return report->state[PP_VIEW_workspan].data;
}

bool pp_part_is(const struct pp_report *report, const struct pp_workspan_parts_row *row,
                const char *part);
/* Whether it is the main thread's own code, which has no site of its own. */
bool pp_part_is_serial(const struct pp_report *report, const struct pp_workspan_parts_row *row);
int64_t pp_median_size(const struct pp_workspan_facts *facts,
                       const struct pp_workspan_parts_row *row);

/* A row of `trials` beside the range that it tests, all in hundredths. */
struct pp_trial_facts {
  int64_t speedup, at_least, at_most;
  bool is_whole; /* it times nearly all of the program's work */
};
struct pp_trial_facts pp_trial_facts(const struct pp_report *report,
                                     const struct pp_trials_row *trial);

/* bounds.c. Fills in what limits the predictions, once the other facts are known. */
void pp_find_span_limit(const struct pp_report *report, struct pp_workspan_facts *facts);
/* In hundredths; absent where no bound holds. `of` is the whole program, or its parallel parts. */
int64_t pp_most_speedup(const struct pp_workspan_facts *facts, const struct pp_workspan *of,
                        int64_t cores);
/* Absent unless trials with that many workers bore it out. */
int64_t pp_least_speedup(const struct pp_report *report, int64_t cores);

void pp_workspan_losses(struct pp_report *report);
const char *pp_workspan_explain(struct pp_report *report, const struct pp_lost *loss,
                                struct pp_text *out);
void pp_workspan_header(struct pp_report *report);
void pp_workspan_section(struct pp_report *report);
