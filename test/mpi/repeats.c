// A call like its site's last one takes a shortcut. A seeded mix of repeats and changes, of size,
// type, peer, communicator and cancellation, gives the totals that the program counts itself.
// REPEAT: mpi
// RUN: %mpicc -g -O1 -I%include %plugin %s -o app
// RUN: for level in single multiple; do PROFPASS_OUT=job.json %mpirun -n 2 ./app $level > truth; \
// RUN:   %expect job.json 'site("MPI_Isend").bytes_sent == 2 * printed("truth").bytes' \
// RUN:     '[s.bytes_received for s in sorted(sites("MPI_Irecv"), key=lambda s: s.line)] == [2 * printed("truth").bytes, 2 * printed("truth").echoed]' \
// RUN:     'site("MPI_Send").bytes_sent == 2 * printed("truth").echoed' \
// RUN:     'mpi.messages == sum(s.get("received", 0) for s in mpi_sizes) == 2 * printed("truth").messages' \
// RUN:     'sum(p.bytes for p in mpi_pairs if p.sender != p.receiver) == 2 * printed("truth").crossed' \
// RUN:     'sum(t.calls for t in mpi_times) == mpi.calls'; done
#include "Inputs/mpi_test.h"
#include "profpass.h"

struct shape {
  int count, peer, wide, reversed;
};

static struct { long bytes, echoed, crossed, messages; } truth;

static int draw(int choices) {
  static unsigned long state = 1;
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return (int)(state >> 40) % choices;
}

static void exchange(struct shape shape, MPI_Comm comm, int echo) {
  static int out[8], in[8], back;
  int peer = shape.peer == 2 ? MPI_PROC_NULL : rank ^ shape.peer ^ shape.reversed;
  MPI_Datatype type = shape.wide ? MPI_INT : MPI_SHORT;
  MPI_Request requests[3];
  MPI_Irecv(in, 8, type, peer, 0, comm, &requests[0]);
  MPI_Irecv(&back, 1, MPI_INT, rank, echo ? 1 : 2, WORLD, &requests[1]);
  MPI_Isend(out, shape.count, type, peer, 0, comm, &requests[2]);
  if (echo)
    MPI_Send(out, 1, MPI_INT, rank, 1, WORLD);
  else
    MPI_Cancel(&requests[1]);
  for (int i = 0; i < 3; i++)
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  long bytes = peer == MPI_PROC_NULL ? 0 : shape.count * (shape.wide ? 4L : 2L);
  truth.bytes += bytes;
  truth.crossed += shape.peer == 1 ? bytes : 0;
  truth.echoed += echo ? 4 : 0;
  truth.messages += (peer != MPI_PROC_NULL) + echo;
}

int main(int argc, char **argv) {
  int level = strcmp(argv[argc - 1], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, level, &level);
  MPI_Comm_rank(WORLD, &rank);
  struct shape shape = {1, 1, 1, 0};
  MPI_Comm comm;
  PMPI_Comm_split(WORLD, 0, rank, &comm);
  for (int i = 0; i < 600; i++) {
    int change = draw(24);
    shape.count = change == 0 ? draw(8) : shape.count;
    shape.peer = change == 1 ? draw(3) : shape.peer;
    shape.wide ^= change == 2;
    /* The new communicator is likely to have the old one's handle. */
    if (change == 3) {
      shape.reversed ^= 1;
      MPI_Comm_free(&comm);
      PMPI_Comm_split(WORLD, 0, rank ^ shape.reversed, &comm);
    }
    if (i == 100) {
      profpass_reset();
      memset(&truth, 0, sizeof truth);
    }
    exchange(shape, comm, change != 4);
  }
  if (rank == 0)
    printf("bytes=%ld echoed=%ld crossed=%ld messages=%ld\n", truth.bytes, truth.echoed,
           truth.crossed, truth.messages);
  return MPI_Finalize();
}
