// Three ranks of thread_mpi, each with its own number of calls.
// LINT-SKIP: it needs thread_mpi's headers, which the test downloads.
#include "thread_mpi/tmpi.h"

static void run(const void *) {
  int rank = 0;
  int out[8] = {};
  int in[64];
  tMPI_Comm_rank(TMPI_COMM_WORLD, &rank);
  int next = (rank + 1) % 3;
  int last = (rank + 2) % 3;
  for (int i = 0; i <= rank; i++)
    tMPI_Barrier(TMPI_COMM_SELF);
  for (int i = 0; i < 5; i++) {
    tMPI_Request requests[2];
    tMPI_Irecv(in, 64, TMPI_INT, last, 0, TMPI_COMM_WORLD, &requests[0]);
    tMPI_Isend(out, rank + 1, TMPI_INT, next, 0, TMPI_COMM_WORLD, &requests[1]);
    tMPI_Waitall(2, requests, TMPI_STATUSES_IGNORE);
    tMPI_Sendrecv(out, 2, TMPI_INT, next, 1, in, 64, TMPI_INT, last, 1, TMPI_COMM_WORLD, nullptr);
    if (rank == 2)
      tMPI_Send(out, 7, TMPI_INT, 0, 2, TMPI_COMM_WORLD);
    if (rank == 0)
      tMPI_Recv(in, 64, TMPI_INT, 2, 2, TMPI_COMM_WORLD, TMPI_STATUS_IGNORE);
    tMPI_Bcast(out, 8, TMPI_INT, 1, TMPI_COMM_WORLD);
    tMPI_Gather(out, 2, TMPI_INT, in, 2, TMPI_INT, 0, TMPI_COMM_WORLD);
    tMPI_Allreduce(out, in, 4, TMPI_INT, TMPI_SUM, TMPI_COMM_WORLD);
  }
}

int main() {
  tMPI_Init_fn(1, 3, TMPI_AFFINITY_NONE, run, nullptr);
  run(nullptr);
  return tMPI_Finalize();
}
