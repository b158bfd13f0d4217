/* Merges the ranks' profiles up a tree, on a private communicator, and passes the outcome down.
 *
 * Every rank is here, or none. Waits sleep rather than spin, as ranks may share cores. A wait that
 * runs out leaves its buffer to MPI for good, and each rank then writes its own file. */
#include "rt/mpi/merging.h"
#include "rt/profile/render.h"

#include <limits.h>

enum { PROFILE_TAG, OUTCOME_TAG };
enum { PATIENCE_SECONDS = 600, LONGEST_NAP_NS = 2000000 };

static pp_handle comm;

static bool finish(pp_handle *request) {
  int64_t status[PP_MPI_STATUS_WORDS];
  struct pp_mpi_patience patience = pp_mpi_patience(PATIENCE_SECONDS);
  int done = 0;
  while (pp_mpi.Test(request, &done, status) == 0 && !done)
    if (!pp_mpi_nap(&patience, LONGEST_NAP_NS))
      return false;
  return done;
}

static bool send(const void *bytes, size_t size, int to, int tag) {
  pp_handle request = 0;
  return pp_mpi.Isend(bytes, (int)size, pp_mpi.byte, to, tag, comm, &request) == 0 &&
         finish(&request);
}

static bool receive(void *bytes, size_t size, int from, int tag) {
  pp_handle request = 0;
  return pp_mpi.Irecv(bytes, (int)size, pp_mpi.byte, from, tag, comm, &request) == 0 &&
         finish(&request);
}

static bool add_child(struct pp_profile *job, int child) {
  int64_t status[PP_MPI_STATUS_WORDS];
  struct pp_mpi_patience patience = pp_mpi_patience(PATIENCE_SECONDS);
  int found = 0;
  while (pp_mpi.Iprobe(child, PROFILE_TAG, comm, &found, status) == 0 && !found)
    if (!pp_mpi_nap(&patience, LONGEST_NAP_NS))
      return false;
  struct pp_vector bytes = {0};
  size_t size = found ? (size_t)pp_mpi_read_status(&pp_mpi.abi, status).bytes : 0;
  /* With no room, the receive still has to release the sender. */
  pp_vector_grow(&bytes, size);
  if (!found || !receive(bytes.data, bytes.size, child, PROFILE_TAG))
    return false;
  bool merged = pp_wire_merge(job, bytes.data, bytes.size);
  pp_vector_free(&bytes);
  return merged;
}

/* An empty message says that something below has failed. */
static enum pp_mpi_outcome ask_parent(struct pp_profile *job, bool whole) {
  static char outcome;
  struct pp_vector bytes = {0};
  whole = whole && pp_wire_pack(job, &bytes) && bytes.size <= INT_MAX;
  pp_profile_free(job);
  int parent = pp_mpi_parent(pp_mpi_job.rank);
  if (!send(bytes.data, whole ? bytes.size : 0, parent, PROFILE_TAG))
    return PP_MPI_NOT_MERGED;
  pp_vector_free(&bytes);
  return receive(&outcome, 1, parent, OUTCOME_TAG) ? (enum pp_mpi_outcome)outcome
                                                   : PP_MPI_NOT_MERGED;
}

static enum pp_mpi_outcome deliver(struct pp_profile *job, bool whole) {
  pp_profile_normalise(job);
  if (!whole || job->failed)
    return PP_MPI_NOT_MERGED;
  bool no_probe_ran = !PP_COUNT(job, sites) && !PP_COUNT(job, counters);
  return no_probe_ran || pp_deliver(job, true) ? PP_MPI_WRITTEN : PP_MPI_NOT_WRITTEN;
}

/* Unlike Comm_dup, this runs none of the program's attribute callbacks. */
static bool make_communicator(void) {
  pp_handle group = 0;
  if (pp_mpi.Comm_group(pp_mpi.world, &group) != 0)
    return false;
  bool made = pp_mpi.Comm_create(pp_mpi.world, group, &comm) == 0;
  pp_mpi.Group_free(&group);
  return made && pp_mpi.Comm_set_errhandler(comm, pp_mpi.errors_return) == 0;
}

enum pp_mpi_outcome pp_mpi_merge_job(const struct pp_profile *own) {
  static struct pp_profile job;
  static char outcome;
  if (!make_communicator())
    return PP_MPI_NOT_MERGED;
  int rank = pp_mpi_job.rank;
  bool whole = pp_profile_merge(&job, own, 0);
  pp_mpi_thin(&job, pp_mpi_job.size);
  for (int i = 0; i < PP_MPI_CHILDREN && pp_mpi_child(rank, i) < pp_mpi_job.size; i++)
    whole &= add_child(&job, (int)pp_mpi_child(rank, i));
  outcome = (char)(rank ? ask_parent(&job, whole) : deliver(&job, whole));
  pp_profile_free(&job);
  for (int i = 0; i < PP_MPI_CHILDREN && pp_mpi_child(rank, i) < pp_mpi_job.size; i++)
    send(&outcome, 1, (int)pp_mpi_child(rank, i), OUTCOME_TAG);
  pp_mpi.Comm_free(&comm);
  return (enum pp_mpi_outcome)outcome;
}
