/* A PMPI layer that gives each rank a clock of its own, so that times are exact on any machine.
 * A call takes 1 us and 1 ns a byte, and starts no sooner than the ranks it depends on allow. A
 * message carries the time at which it was sent, so it needs at least 8 bytes. */
#include <mpi.h>
#include <stdint.h>
#include <string.h>

enum { CALL_NS = 1000 };

uint64_t virtual_ns = 1;

int MPI_Send(const void *data, int size, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  memcpy((void *)data, &virtual_ns, sizeof virtual_ns);
  virtual_ns += CALL_NS + size;
  return PMPI_Send(data, size, type, to, tag, comm);
}

int MPI_Recv(void *data, int size, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status *status) {
  int error = PMPI_Recv(data, size, type, from, tag, comm, status);
  uint64_t sent = 0;
  memcpy(&sent, data, sizeof sent);
  virtual_ns = (sent > virtual_ns ? sent : virtual_ns) + CALL_NS + size;
  return error;
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
  virtual_ns += CALL_NS;
  return PMPI_Iprobe(from, tag, comm, found, status);
}

int MPI_Barrier(MPI_Comm comm) {
  int error = PMPI_Allreduce(MPI_IN_PLACE, &virtual_ns, 1, MPI_UINT64_T, MPI_MAX, comm);
  virtual_ns += CALL_NS;
  return error;
}
