/* What the core does for a process that is one rank of a job. */
#ifndef PP_RANKS_H
#define PP_RANKS_H

#include "rt/family.h"

/* Takes the rank from the launcher's variables, if the program has an MPI library and no rank yet.
 * It may load and allocate. */
void pp_rank_from_launcher(void) PP_SHARED(pp_rank_from_launcher);

/* Whether a launcher started this process as one of several ranks, with an MPI library. */
bool pp_launched_as_rank(void) PP_SHARED(pp_launched_as_rank);

/* The clock reading at which this process's data begins: its start, or the last reset. */
uint64_t pp_data_start(void) PP_SHARED(pp_data_start);

/* Makes the final report now, and gives it to `deliver`, even if it is empty. If that returns true,
 * the data is in a written profile and the live file goes. Nothing is reported afterwards. */
void pp_report_through(bool (*deliver)(struct pp_profile *)) PP_SHARED(pp_report_through);

/* pp_deliver for a rank that has only its own data. With `why`, also tells the user how to get the
 * job's. */
bool pp_deliver_alone(const struct pp_profile *profile, bool summary, const char *why)
    PP_SHARED(pp_deliver_alone);

#endif
