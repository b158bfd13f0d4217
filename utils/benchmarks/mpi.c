// What profiling adds to half the round trip of an 8-byte message. It needs two idle cores.
// ORDER: 40
// BENCH: %mpicc_mpich -O2 %plugin -I%root %s -o mpich
// BENCH: %mpirun_polling_mpich -n 2 ./mpich 'MPI 8-byte half round trip, MPICH' 2
// BENCH: %mpirun_polling_mpich -n 2 ./mpich 'the same with requests, MPICH' 3 posted
// BENCH: %mpicc_openmpi -O2 %plugin -I%root %s -o openmpi
// BENCH: %mpirun_polling_openmpi -n 2 ./openmpi 'MPI 8-byte half round trip, Open MPI' 2
// BENCH: %mpirun_polling_openmpi -n 2 ./openmpi 'the same with requests, Open MPI' 3 posted
// BENCH: %mpicc_openmpi -O2 -DBENCH_BATCHES=201 -I%root %s -o peer
// BENCH: %mpirun_polling_openmpi -n 2 eztrace -t openmpi ./peer \
// BENCH:   'MPI 8-byte half round trip, Open MPI under EZTrace'
// BENCH: test -s peer_trace/eztrace_log.otf2; rm -r peer_trace

#include "utils/benchmarks/support/bench.h"

#include <mpi.h>

static int rank;

// An iteration is one message. The plugin leaves the PMPI_ names alone.
#define PING_PONG(name, send, receive)                                                             \
  static void name(long iterations) {                                                              \
    long value = 0;                                                                                \
    for (long i = 0; i < iterations; i++)                                                          \
      if (i % 2 == rank)                                                                           \
        send(&value, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);                                    \
      else                                                                                         \
        receive(&value, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);              \
  }

#define POSTED_PING_PONG(name, send, receive, wait)                                                \
  static void name(long iterations) {                                                              \
    long value = 0;                                                                                \
    MPI_Request request;                                                                           \
    for (long i = 0; i < iterations; i++) {                                                        \
      if (i % 2 == rank)                                                                           \
        send(&value, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &request);                          \
      else                                                                                         \
        receive(&value, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &request);                       \
      wait(&request, MPI_STATUS_IGNORE);                                                           \
    }                                                                                              \
  }

POSTED_PING_PONG(plain_posted_loop, PMPI_Isend, PMPI_Irecv, PMPI_Wait)
POSTED_PING_PONG(probed_posted_loop, MPI_Isend, MPI_Irecv, MPI_Wait)
PING_PONG(plain_loop, PMPI_Send, PMPI_Recv)
PING_PONG(probed_loop, MPI_Send, MPI_Recv)

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  struct bench_result added = argc > 3 ? bench_added(plain_posted_loop, probed_posted_loop, 400)
                                       : bench_added(plain_loop, probed_loop, 400);
  if (rank == 0)
    bench_row_from_arguments(argc, argv, added, "x floor");
  return MPI_Finalize();
}
