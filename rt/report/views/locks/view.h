/* What the parts of the locks view share. */
#pragma once

#include "rt/report/views/locks/sums.h"

/* Running threads are read one after another. Those that have all waited so long were waiting at
 * one and the same moment. */
enum { PP_SETTLED_NS = 50 * 1000 * 1000 };

/* deadlock.c */
void pp_find_deadlocks(struct pp_report *report);

/* waits.c */
void pp_show_waits(struct pp_report *report);
