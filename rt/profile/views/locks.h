/* What the parts of the locks view share. */
#ifndef PP_VIEW_LOCKS_H
#define PP_VIEW_LOCKS_H

#include "rt/profile/views.h"

/* Where a thread's life went. `other` is what remains: blocked where no probe is, or, where the CPU
 * time is unknown, running too. */
#define PP_THREAD_PARTS(X)                                                                         \
  X(running, "running")                                                                            \
  X(locks, "waiting for locks")                                                                    \
  X(idle, "idle")                                                                                  \
  X(communicating, "communicating")                                                                \
  X(no_cpu, "without a CPU")                                                                       \
  X(other, "not seen")

enum pp_thread_part {
#define PP_PART(name, words) PP_PART_##name,
  PP_THREAD_PARTS(PP_PART)
#undef PP_PART
      PP_PART_COUNT
};

struct pp_thread_parts {
  int64_t ns[PP_PART_COUNT];
};

struct pp_locks_state {
  struct pp_profile sums;   /* lock_sites and lock_holders, added up by site and by lock */
  struct pp_vector facts;   /* one for each row of sums' lock_sites */
  struct pp_vector threads; /* a pp_thread_parts for each row of thread_list */
  struct pp_text words;     /* see pp_fresh_words */
  struct pp_thread_parts all;
  int64_t cpu_ns, delay_ns; /* of the threads for which the kernel gave both */
};

/* Null if the profile has nothing of this family's. */
static inline struct pp_locks_state *pp_locks_state(const struct pp_report *report) {
  return report->state[PP_VIEW_locks].data;
}

/* An empty text, for one name or line at a time. */
static inline struct pp_text *pp_fresh_words(const struct pp_report *report) {
  pp_locks_state(report)->words.bytes.size = 0;
  return &pp_locks_state(report)->words;
}

/* locks.c: "table+64", or where the lock was first taken. The text lasts until the next call. */
const char *pp_lock_name_at(struct pp_report *report, const struct pp_awaited_locks_row *awaited);

/* locks_deadlock.c */
void pp_find_deadlocks(struct pp_report *report);

/* locks_threads.c */
void pp_divide_threads(struct pp_report *report);
void pp_find_too_few_cores(struct pp_report *report);
void pp_show_thread_shares(struct pp_report *report);
void pp_show_thread_parts(struct pp_report *report);
void pp_write_thread_parts(struct pp_report *report, struct pp_json *json);
bool pp_site_idles(const struct pp_report *report, int64_t site);
bool pp_has_openmp_tasks(const struct pp_report *report);

/* locks_idle.c */
void pp_show_waits(struct pp_report *report);

#endif
