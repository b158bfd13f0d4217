/* Renders a profile as JSON and as the summary, for the exit report and the command alike. */
#ifndef PP_RENDER_H
#define PP_RENDER_H

#include "rt/profile/profile.h"

struct pp_summary_options {
  int level;                /* 1: one screen; 2 and up: every row and table */
  const char *profile_path; /* named in the last line, if not null */
};

/* Both append to `out`, without a terminator, and return false when memory runs out. An option
 * that is zero has its default. */
bool pp_render_json(const struct pp_profile *profile, struct pp_vector *out);
bool pp_render_summary(const struct pp_profile *profile, const struct pp_summary_options *options,
                       struct pp_vector *out);

#endif
