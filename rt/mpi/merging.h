/* How the ranks' profiles become one, inside MPI_Finalize.
 *
 * A collective of ours would hang if any rank had no probes, and a message of ours could meet a
 * wildcard receive. So the ranks first hold a roll call through the launcher's name service, which
 * no communicator sees. They touch MPI_COMM_WORLD only once all of them are known to be waiting in
 * our code, and then only to make a communicator of their own. */
#ifndef PP_MPI_MERGING_H
#define PP_MPI_MERGING_H

#include "rt/mpi/state.h"

/* The roll call and the merge use the same tree, with rank 0 at its root. */
enum { PP_MPI_CHILDREN = 4 };

static inline int pp_mpi_parent(int rank) {
  return (rank - 1) / PP_MPI_CHILDREN;
}

/* May be past the last rank. */
static inline int64_t pp_mpi_child(int rank, int which) {
  return (int64_t)rank * PP_MPI_CHILDREN + 1 + which;
}

/* roll_call.c */
void pp_mpi_read_merge_settings(void);
/* Tells the other ranks that this one will be at the roll call. */
void pp_mpi_announce(void);

struct pp_mpi_verdict {
  const char *why_apart; /* null if the ranks merge; then every rank has been told so */
  bool speaks;           /* whether this rank is to tell the user that they do not */
};
struct pp_mpi_verdict pp_mpi_call_roll(void);

/* A wait with an end. */
struct pp_mpi_patience {
  uint64_t deadline_ns, nap_ns;
};
struct pp_mpi_patience pp_mpi_patience(int64_t seconds);
/* Sleeps a little longer each time, up to `longest_ns`. Returns false once the time is up. */
bool pp_mpi_nap(struct pp_mpi_patience *patience, uint64_t longest_ns);

/* tree.c */
enum pp_mpi_outcome {
  PP_MPI_NOT_MERGED,
  PP_MPI_WRITTEN,
  PP_MPI_NOT_WRITTEN /* merged, but rank 0 could not write it, and has said so */
};
enum pp_mpi_outcome pp_mpi_merge_job(const struct pp_profile *own);

/* wire.c: a profile as one block of bytes, for a process of the same release. */
uint64_t pp_wire_version(void);
bool pp_wire_pack(const struct pp_profile *profile, struct pp_vector *bytes);
/* Returns false if the bytes are no profile, or memory runs out. */
bool pp_wire_merge(struct pp_profile *into, const void *bytes, size_t size);

#endif
