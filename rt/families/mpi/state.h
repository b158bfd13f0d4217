/* What this process knows of its job, and what each thread remembers between calls. */
#pragma once

#include "rt/base/hash.h"
#include "rt/core/probe/budget.h"
#include "rt/families/mpi/call.h"
#include "rt/os/imports.h"
#include "rt/os/scheduler.h"

enum { PP_MPI_SCRATCH = 12 }; /* words, for a hook */

enum pp_mpi_phase { PP_MPI_OUTSIDE, PP_MPI_JOINING, PP_MPI_JOINED, PP_MPI_LEFT };

struct pp_mpi_job {
  int phase; /* enum pp_mpi_phase; MPI may be asked things only while it is JOINED */
  int rank, size;
  bool concurrent; /* MPI_THREAD_MULTIPLE */
  bool spawned, has_unread_fortran;
  bool notes_meetings;
  int64_t starting_tid; /* of the thread that is in MPI_Init or MPI_Finalize; 0 if none is seen */
  uint64_t started;     /* the clock after MPI_Init or at the last reset; 0 if neither is known */
};
extern struct pp_mpi_job pp_mpi_job;

/* A communicator, from this rank. */
struct pp_mpi_comm {
  pp_handle handle;
  uint32_t generation;
  int rank, size;
  int peers; /* the size of the group that its rank arguments refer to */
  bool inter;
};

enum { PP_MPI_ROW_BITS = 9, PP_MPI_TYPE_BITS = 5, PP_MPI_COMM_BITS = 4, PP_MPI_PEER_BITS = 8 };

/* A point-to-point message on its way out. */
struct pp_mpi_send {
  int64_t bytes;
  int receiver; /* in the world */
  bool buffered;
};

/* A call's bytes in each direction; absent for one in which this rank has no part. */
struct pp_mpi_flow {
  int64_t sent, received;
};

/* What is kept of a request; see requests.h. */
struct pp_mpi_request {
  uint32_t site;         /* where it was posted; 0 if that was not recorded */
  uint8_t activity;      /* of a call that waits for it */
  bool sends;            /* `send` has been credited, or will be at each start */
  bool receives, writes; /* its status tells the bytes */
  bool persistent, active, cancelling;
  bool has_flow;           /* each start moves `flow` */
  struct pp_mpi_send send; /* for any request, `bytes` is its size as far as that is known */
  int ranks;               /* a collective's */
  /* A receive's communicator, which may be freed meanwhile, and pp_mpi_generation back then. */
  uint32_t generation;
  pp_handle comm;
  struct pp_mpi_flow flow;
};

/* The rows that a site's latest wrapped call went into, and what chose them. */
enum { PP_MPI_SHORTCUTS = 32, PP_MPI_UNPACED_CALLS = 32 };
struct pp_mpi_shortcut {
  uint32_t site, generation;
  int count, peer;
  pp_handle type, comm;
  uint32_t posted_at;
  int64_t bytes, count_word;
  struct pp_mpi_request request; /* what the call posts, if it does; `send` for any send */
  struct pp_site_threads_row *total;
  struct pp_mpi_sizes_row *size;
  struct pp_mpi_times_row *times;
  struct pp_mpi_rank_times_row *share;
  struct pp_mpi_pairs_row *pair;
  struct pp_mpi_ranks_row *rank;

  /* See counted.h. Of `skip` calls to count, `left` are yet to come; then `to_time` and a sample.
   */
  int64_t left, skip, to_time, mean;
  struct pp_thread *thread;
  struct pp_node *cursor, *node;
  struct pp_pace pace;
};

/* The arrays are direct-mapped caches, in which a zeroed entry matches nothing. */
struct pp_mpi_thread {
  struct pp_thread *thread;
  int64_t rank;                 /* in the world */
  struct pp_vector spare;       /* lent to one completion call at a time */
  const struct pp_node *caller; /* its context while a stand-in's call is open; see imports.c */
  struct pp_mpi_awaited_row *awaited;
  struct pp_usage usage;
  int64_t mpi_ticks;         /* in all, at the end of its last step */
  bool is_guess;             /* the call being recorded was only counted */
  uint32_t world_generation; /* thread_mpi: of the list that `rank` comes from; 0 for no rank */
  struct pp_mpi_shortcut shortcuts[PP_MPI_SHORTCUTS];
  struct pp_mpi_shortcut waits[PP_MPI_SHORTCUTS]; /* for receives, by the site that posted them */
  struct pp_mpi_row_memo {
    uint64_t key;
    void *row;
  } rows[1 << PP_MPI_ROW_BITS];
  struct pp_mpi_type_memo {
    pp_handle handle;
    int64_t size; /* absent for a derived type, whose handle may come to mean another */
  } types[1 << PP_MPI_TYPE_BITS];
  struct pp_mpi_comm comms[1 << PP_MPI_COMM_BITS];
  struct pp_mpi_peer_memo {
    pp_handle handle;
    uint32_t generation;
    int rank, world_rank;
  } peers[1 << PP_MPI_PEER_BITS];
};

static inline struct pp_mpi_thread *pp_mpi_self(pp_mpi_call *call) {
  return call->thread->family[PROFPASS_FAMILY_MPI];
}

/* Tells `profpass stacks` whom a call is about to wait for. `comm` is as the program gave it: where
 * Fortran's handles are not C's, its world is 0. */
static inline void pp_mpi_await(struct pp_mpi_thread *self, uint32_t site, int64_t source,
                                int64_t destination, pp_handle comm, bool fortran) {
  struct pp_mpi_awaited_row *row = self->awaited;
  row->source = source;
  row->destination = destination;
  row->in_world = (int)comm == (fortran && pp_mpi.Comm_f2c ? 0 : (int)pp_mpi.world);
  row->site = site;
}

/* job.c */
bool pp_mpi_begin_cold(pp_mpi_call *call);
/* The `before` hook of a call that needs nothing but pp_mpi_begin and pp_mpi_await. */
void pp_mpi_before(pp_mpi_call *call);
void pp_mpi_before_init(void);
/* Code with no probes has just called MPI_Init, or else is about to call MPI_Finalize. */
void pp_mpi_join_unprobed(bool at_init);
struct pp_mpi_thread *pp_mpi_thread_state(struct pp_thread *thread);
/* Notes a call that no rank leaves before all have entered it, if the job `notes_meetings`. */
void pp_mpi_note_meeting(struct pp_mpi_thread *self, pp_mpi_call *call);
/* Notes that this job has dealings with another. */
void pp_mpi_note_link(struct pp_thread *thread);
/* Each notes the time, in the thread's row of mpi_ranks. */
void pp_mpi_rank_starts(struct pp_mpi_thread *self);
void pp_mpi_rank_ends(struct pp_mpi_thread *self, const struct pp_usage *at_start);
/* Every `before` hook starts with this. If it says no, the call gets only its count and time. The
 * first word of the scratch space tells `after`. */
static inline bool pp_mpi_begin(pp_mpi_call *call) {
  bool usual = __atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE) == PP_MPI_JOINED && call->id &&
               call->thread && pp_mpi_self(call) && !pp_on_threads(call);
  call->scratch[0] = PP_LIKELY(usual) || pp_mpi_begin_cold(call);
  return call->scratch[0];
}

/* The thread's state, if `after` is to look at the call and it worked. */
static inline struct pp_mpi_thread *pp_mpi_resume(pp_mpi_call *call) {
  return !pp_error_of(call) && call->scratch[0] && call->thread ? pp_mpi_self(call) : NULL;
}

/* wrappers.c */
/* Null if the call has none. */
const void *pp_mpi_wrapper(const char *name, enum pp_mpi_dialect dialect);

/* imports.c. The first is only for constructors. */
void pp_mpi_watch_imports(void);
void pp_mpi_watch_new_modules(void);
/* What stands in for a call that can wait; or null. */
const struct pp_import *pp_mpi_stand_in(const char *name);

/* handles.c. A world rank is negative where there is none, or it is not known. */
bool pp_mpi_handles_start(void);
/* Changes whenever a communicator or window that has been looked at is freed. */
extern uint32_t pp_mpi_generation;
int64_t pp_mpi_type_size_cold(pp_mpi_call *call, pp_handle type);
/* Also makes pp_mpi_generation tell when the communicator is freed. */
const struct pp_mpi_comm *pp_mpi_comm(pp_mpi_call *call, pp_handle comm);
int pp_mpi_world_rank_cold(pp_mpi_call *call, pp_handle object, int rank);

static inline int64_t pp_mpi_type_size(pp_mpi_call *call, pp_handle type) {
  const struct pp_mpi_type_memo *memo =
      &pp_mpi_self(call)->types[pp_hash_slot((uint64_t)type, PP_MPI_TYPE_BITS)];
  return memo->handle == type && memo->size > 0 ? memo->size : pp_mpi_type_size_cold(call, type);
}

/* With a count of 0, the type need not be one. */
static inline int64_t pp_mpi_bytes(pp_mpi_call *call, int64_t count, enum pp_mpi_argument type) {
  return count > 0 ? count * pp_mpi_type_size(call, pp_handle_of(call, type, pp_mpi.Type_f2c)) : 0;
}

/* `object` is a window if the call takes one, and otherwise a communicator. */
static inline int pp_mpi_world_rank(pp_mpi_call *call, pp_handle object, int rank) {
  return rank < 0 || object == pp_mpi.world ? rank : pp_mpi_world_rank_cold(call, object, rank);
}

/* thread_mpi.c: the same questions, answered from that library's structures. */
bool pp_thread_mpi_begin(pp_mpi_call *call);
void pp_thread_mpi_init(void);
void pp_thread_mpi_finalize(pp_mpi_call *call);
void pp_thread_mpi_rank_ends(struct pp_thread *thread);
int64_t pp_thread_mpi_type_size(pp_handle type);
const struct pp_mpi_comm *pp_thread_mpi_comm(struct pp_mpi_thread *self, pp_handle comm);
int pp_thread_mpi_world_rank(pp_handle comm, int rank);
