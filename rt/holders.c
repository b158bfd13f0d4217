/* The one variable of holders.h. */
#include "rt/holders.h"

void (*pp_note_holder)(struct pp_thread *thread, uint32_t id, const void *lock,
                       struct pp_origin origin, uint64_t ticks);
