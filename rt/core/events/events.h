/* How the core and the families tell each other what happens. Anyone may tell of an event, and
 * every family that is loaded may hear it. */
#pragma once

#include "rt/base/attributes.h"
#include "rt/profile/live/layout.h"
#include "rt/profile/profile.h"

struct pp_thread;

/* Two return addresses: into the function of a site, and out of it. Both are 0 if unknown.  A stack
 * would cost too much at every acquisition of a lock. */
struct pp_origin {
  uintptr_t inner, outer;
};

/* For the function that generated code calls, with the `frame` that it was given. */
#define PP_ORIGIN(frame)                                                                           \
  ((struct pp_origin){(uintptr_t)__builtin_return_address(0), *(const uintptr_t *)(frame)})

/* In place of a held lock's depth: the lock that the thread waits for. */
enum { PP_AWAITED_DEPTH = -1 };

/* What the families know of a thread at one instant. All zero is nothing. */
enum { PP_NOTED_HOLDS = 4 };
struct pp_doing {
  enum {
    PP_ON_ITS_OWN,
    PP_IN_JOIN,
    PP_IN_TEAM,      /* at work in an OpenMP region or task */
    PP_IN_SOLO,      /* the same, in a block that only one thread runs */
    PP_IN_SCHEDULER, /* in OpenMP's own code, where it may just be idle */
    PP_IN_SPAWN      /* there, to hand over a task */
  } part;
  uint32_t construct, team_size; /* the first is a site's id */
  int64_t work_ticks;            /* in OpenMP: all its work so far */
  uint64_t worked_until;         /* in the scheduler: the clock as it came there */
  bool is_rank, has_joined;      /* of MPI's; the second between MPI_Init and MPI_Finalize */
  bool is_in_mpi;                /* by a call that may have no probes, */
  uint32_t mpi_caller;           /* which began inside this site, or none */
  uintptr_t awaited;             /* a lock */
  struct {
    uintptr_t lock;
    uint32_t site;
  } holds[PP_NOTED_HOLDS]; /* the oldest */
};

/* One family's handlers. Any may be null. */
struct pp_handlers {
#define PP_EVENT(name, ...) void (*name)(__VA_ARGS__);
#include "rt/core/events/events.def"
};

/* Each event's handlers, and then null. */
struct pp_listeners {
#define PP_EVENT(name, ...) void (*name[PROFPASS_FAMILY_COUNT + 1])(__VA_ARGS__);
#include "rt/core/events/events.def"
};

extern struct pp_listeners pp_listeners PP_SHARED(pp_listeners);

#define PP_IS_HEARD(event) (pp_listeners.event[0] != NULL)
#define PP_TELL(event, ...)                                                                        \
  for (unsigned listener_ = 0; pp_listeners.event[listener_]; listener_++)                         \
  pp_listeners.event[listener_](__VA_ARGS__)
