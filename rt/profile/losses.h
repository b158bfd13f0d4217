/* What a limit or a fault can cost. Live files count these by position. */
#pragma once

#define PP_LOSSES(X)                                                                               \
  X(NESTED, "calls interrupted a probe, and were counted but not timed")                           \
  X(LIMIT, "calls were past a limit on depth, contexts or memory: counted but not timed")          \
  X(SITES, "calls were past the limit on names, and were not recorded")                            \
  X(ROWS, "updates were past the limit on table rows, and were not recorded")                      \
  X(JUMP, "calls were left by a jump that no probe saw, and are timed up to the last probe")       \
  X(CLOCK, "clock readings ran backwards or jumped, and were left out")                            \
  X(REGION, "regions did not end where they should have")                                          \
  X(EVENTS, "older events were dropped from the timeline")                                         \
  X(FILE, "parts of the tables did not fit in the live file")                                      \
  X(COUNTER, "threads forbade themselves the cycle counter, and the data ends there")              \
  X(OBSERVER, "processes were not sampled to their end: a sandbox, or no /proc")                   \
  X(FOLDED, ("calls were among functions that call each other in too many orders to tell apart. "  \
             "Those may have no totals; PROFPASS_MODE=exact keeps every order"))

#define PP_LOSS(upper, name) PP_LOSS_##upper,
enum pp_loss { PP_LOSSES(PP_LOSS) PP_LOSSES_KNOWN };
