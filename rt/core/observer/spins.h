/* Takes the spinning that a look itself causes out of what it sees. */
#pragma once

#include "rt/core/observer/watched.h"

/* Once the fair samples are known, and before any is used. */
void pp_undo_spins(struct pp_watch *watch, const struct pp_look *look);

/* At the end of a look: takes the observer to the CPU for its next. True if that is another. */
bool pp_take_turn(struct pp_watch *watch);
