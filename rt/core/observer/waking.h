/* Takes the observer's own delay out of what it sees of an OpenMP team. */
#pragma once

#include "rt/core/observer/watched.h"

/* Once the fair samples are known, and before any is used. */
void pp_undo_waking(struct pp_watch *watch, const struct pp_look *look);
