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

/* In place of a held lock's depth: the lock that the thread waits for. */
enum { PP_AWAITED_DEPTH = -1 };

/* The thread is claimed for both. They are null if nobody listens. */
struct pp_holder_listener {
  /* A lock that was taken at site `id` is released. Others waited `waited` ticks for it. `held` is
   * 0 if the hold was not timed. */
  void (*released)(struct pp_thread *thread, uint32_t id, const void *lock, struct pp_origin origin,
                   uint64_t waited, uint64_t held);
  /* The thread may now block for ever, with the lock at `depth` of its held_locks. */
  void (*kept)(struct pp_thread *thread, uint32_t id, int64_t depth, struct pp_origin origin);
};
extern struct pp_holder_listener pp_holders PP_SHARED(pp_holders);

#endif
