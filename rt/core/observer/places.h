/* Turns the numbers in threads' marks into names. */
#pragma once

#include "profpass/abi.h"
#include "rt/base/attributes.h"
#include "rt/profile/tables/code.h"

#include <stdbool.h>

void pp_places_add(const struct profpass_places *table);

/* These stand for the runtime's own code, and for any. */
#define PP_OWN_PLACE UINT32_MAX
#define PP_UNSAMPLED_PLACE (UINT32_MAX - 1)

/* For the observer: the keys of a place's rows. A place that is filtered out, unloaded or 0 is
 * outside the marked code. Null if memory has run out. */
const struct pp_code_place *pp_place_of(uint32_t number);

bool pp_has_activity(const struct pp_code_place *place, enum profpass_activity activity);

/* The keys for a thread that runs at one of those places and waits for no lock: taking a free one
 * is work. */
const struct pp_code_place *pp_unhindered_at(const struct pp_code_place *keys);

/* The part of a time at one of those places that its marks took, by the compiler's estimate. */
int64_t pp_cost_of_marks(const struct pp_code_place *keys, int64_t running);

struct pp_thread;

/* Gives a claimed thread the rows that tell system headers from the user's, unless another has
 * them. */
void pp_note_header_directories(struct pp_thread *thread) PP_SHARED(pp_note_header_directories);
