/* Turns the addresses in a profile into names, for the runtime and the command alike. */
#ifndef PP_NAMING_H
#define PP_NAMING_H

#include "rt/profile/profile.h"

/* Whether there is anything worth starting the symbolizer for. */
bool pp_has_addresses(const struct pp_profile *profile);

/* Fills `stacks`, `open_stacks`, `stack_frames` and the names in `symbols` of one process's
 * profile, and empties the raw tables. `directory` holds the symbolizer; if it is null or does not,
 * the profile only lacks those names. Safe in a signal handler. */
void pp_name_addresses(struct pp_profile *profile, const char *directory);

#endif
