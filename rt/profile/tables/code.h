/* What the tables of code.def share. */
#pragma once

#include <stdint.h>

/* Their rows start with these keys. */
struct pp_code_place {
  int64_t function, file, line, callee, within, label, activity;
};
#define PP_PLACE_KEYS(place)                                                                       \
  (place).function, (place).file, (place).line, (place).callee, (place).within, (place).label,     \
      (place).activity
#define PP_PLACE_OF(row) ((struct pp_code_place){PP_PLACE_KEYS(*(row))})

/* The `function` of time outside all marked code, in the runtime, with no fair sample, and of
 * places too small to keep apart. */
#define PP_OUTSIDE_CODE "(code built without the flag)"
#define PP_OWN_CODE "(profpass itself)"
#define PP_UNSAMPLED_CODE "(not sampled)"
#define PP_SMALL_CODE "(smaller places)"
