/* The locks view's `losses` and `explain`, and its finding where there are no idle cores to go by.
 */
#pragma once

#include "rt/report/report.h"

void pp_place_lock_losses(struct pp_report *report);
const char *pp_explain_lock(struct pp_report *report, const struct pp_lost *loss,
                            struct pp_text *out);
void pp_find_saturated_locks(struct pp_report *report);
