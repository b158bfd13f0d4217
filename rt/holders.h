/* Lets the locks family say whose hold kept others waiting, so that the callers family can name the
 * line behind a wrapper. A stack would cost too much at every acquisition; two words do not. */
#ifndef PP_HOLDERS_H
#define PP_HOLDERS_H

#include "rt/thread.h"

/* Two return addresses: into the function of a site, and out of it. Both are 0 if unknown. */
struct pp_origin {
  uintptr_t inner, outer;
};

/* For the function that generated code calls, with the `frame` that it was given. */
#define PP_ORIGIN(frame)                                                                           \
  ((struct pp_origin){(uintptr_t)__builtin_return_address(0), *(const uintptr_t *)(frame)})

/* Others waited `ticks` for a lock that this claimed thread took at site `id`. Null if nobody
 * listens. */
extern void (*pp_note_holder)(struct pp_thread *thread, uint32_t id, const void *lock,
                              struct pp_origin origin, uint64_t ticks) PP_SHARED(pp_note_holder);

#endif
