// Every kind of call credits its true bytes to the line that posted it, on 3 ranks.
// REPEAT: mpi
// RUN: %mpicc -g -O1 -w %plugin %s -o app
// RUN: PROFPASS_OUT=job.json %mpirun -n 3 ./app > claims
// RUN: %python %S/Inputs/check_bytes.py job.json claims
// RUN: %expect job.json complete 'ranks == 3' 'not open_calls' \
// RUN:   '{(p.sender, p.receiver) for p in mpi_pairs if p.bytes > 10**6} == {(2, 1), (1, 0), (0, 1)}'
// RUN: PROFPASS_MODE=count PROFPASS_OUT=count.json %mpirun -n 3 ./app > claims
// RUN: %python %S/Inputs/check_bytes.py count.json claims
// RUN: %expect count.json 'not any("wait_ns" in s for s in sites)' '"load_balance" not in mpi'
// LINT-SKIP: each call must stay on one line, with its expected bytes.
// clang-format off
#include "Inputs/mpi_test.h"

#define NONE MPI_STATUS_IGNORE
#define NOTYPE MPI_DATATYPE_NULL
static int out[300000], in[300000], next, last;
static const int counts[] = {1, 2, 3}, places[] = {0, 10, 20};
static MPI_Request q[3];

static void messages(void) {
  int index, flag, done, indices[3];
  MPI_Status status;
  MOVES(3 * 20, 3 * 20, MPI_Sendrecv(out, 5, MPI_INT, next, 0, in, 999, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, NONE));
  MOVES(3 * 8, 3 * 8, MPI_Sendrecv_replace(in, 2, MPI_INT, next, 1, last, 1, WORLD, &status));
  REQUIRE(status.MPI_SOURCE == last);
  MOVES(0, 0, MPI_Sendrecv(out, 5, MPI_INT, MPI_PROC_NULL, 0, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, NONE));
  MOVES(3 * 12, 0, MPI_Issend(out, 3, MPI_INT, next, 2, WORLD, &q[0]));
  MOVES(0, 3 * 12, MPI_Recv(in, 999, MPI_INT, last, 2, WORLD, NONE));
  MPI_Wait(&q[0], NONE);
  for (int way = 0; way < 7; way++) {
    MOVES(0, 21 * 4, MPI_Irecv(in, 99, MPI_INT, MPI_ANY_SOURCE, 10 + way, WORLD, &q[1]));
    MOVES(0, 21 * 28, MPI_Irecv(in + 100, 99, MPI_INT, last, 20 + way, WORLD, &q[2]));
    MOVES(21 * 28, 0, MPI_Send(out, 7, MPI_INT, next, 20 + way, WORLD));
    MOVES(21 * 4, 0, MPI_Isend(out, 1, MPI_INT, next, 10 + way, WORLD, &q[0]));
    while (q[0] != MPI_REQUEST_NULL || q[1] != MPI_REQUEST_NULL || q[2] != MPI_REQUEST_NULL) {
      if (way == 0) MPI_Waitall(3, q, MPI_STATUSES_IGNORE);
      if (way == 1) MPI_Waitany(3, q, &index, NONE);
      if (way == 2) MPI_Waitsome(3, q, &done, indices, MPI_STATUSES_IGNORE);
      if (way == 3) MPI_Testall(3, q, &flag, MPI_STATUSES_IGNORE);
      if (way == 4) MPI_Testany(3, q, &index, &flag, &status);
      if (way == 5) MPI_Testsome(3, q, &done, indices, MPI_STATUSES_IGNORE);
      for (int i = 0; way == 6 && i < 3; i++) MPI_Test(&q[i], &flag, NONE);
    }
  }
  MOVES(0, 0, MPI_Irecv(in, 99, MPI_INT, last, 99, WORLD, &q[0]));
  MPI_Cancel(&q[0]);
  MPI_Wait(&q[0], NONE);

  MOVES(12 * 24, 0, MPI_Send_init(out, 6, MPI_INT, next, 3, WORLD, &q[0]));
  MOVES(0, 12 * 24, MPI_Recv_init(in, 99, MPI_INT, last, 3, WORLD, &q[1]));
  for (int i = 0; i < 4; i++) {
    MPI_Startall(2, q);
    MPI_Waitall(2, q, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, q, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(&q[0]);
  MPI_Request_free(&q[1]);

  // Calls that repeat take a shortcut, which must notice any change.
  for (int i = 0; i < 300; i++) {
    MOVES(3 * 100 * (4 + 8 + 2), 0, MPI_Send(out, i < 100 ? 1 : 2, i < 200 ? MPI_INT : MPI_CHAR, next, 6, WORLD));
    MOVES(0, 3 * 100 * (4 + 8 + 2), MPI_Recv(in, 99, i < 200 ? MPI_INT : MPI_CHAR, last, 6, WORLD, NONE));
  }

  MPI_Message message;
  MOVES(3 * 36, 0, MPI_Isend(out, 9, MPI_INT, next, 4, WORLD, &q[0]));
  MPI_Mprobe(last, 4, WORLD, &message, NONE);
  MOVES(0, 3 * 36, MPI_Mrecv(in, 99, MPI_INT, &message, NONE));
  MPI_Wait(&q[0], NONE);

  // The second type may get the first one's handle. A type's holes are not sent.
  for (int blocks = 2; blocks <= 3; blocks++) {
    MPI_Datatype strided;
    MPI_Type_vector(blocks, 1, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MOVES(3 * 20, 3 * 20, MPI_Sendrecv(out, 1, strided, next, 5, in, 4, strided, last, 5, WORLD, NONE));
    MPI_Type_free(&strided);
  }
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  REQUIRE(MOVES(0, 0, MPI_Send(out, 1, NOTYPE, 77, 0, WORLD)) != MPI_SUCCESS);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void collectives(void) {
  const int each[] = {rank + 1, rank + 1, rank + 1};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
  int root = rank == 1;
  MOVES(40, 2 * 40, MPI_Bcast(out, 10, MPI_INT, 1, WORLD));
  MOVES(24, 24, MPI_Gather(root ? MPI_IN_PLACE : out, 2, root ? NOTYPE : MPI_INT, in, 2, root ? MPI_INT : NOTYPE, 1, WORLD));
  MOVES(24, 24, MPI_Gatherv(out, rank + 1, MPI_INT, in, root ? counts : NULL, places, root ? MPI_INT : NOTYPE, 1, WORLD));
  MOVES(36, 36, MPI_Scatter(out, 3, root ? MPI_INT : NOTYPE, root ? MPI_IN_PLACE : in, 3, root ? NOTYPE : MPI_INT, 1, WORLD));
  MOVES(24, 24, MPI_Scatterv(out, root ? counts : NULL, places, MPI_INT, in, rank + 1, MPI_INT, 1, WORLD));
  MOVES(24, 72, MPI_Allgather(MPI_IN_PLACE, 7, NOTYPE, in, 2, MPI_INT, WORLD));
  MOVES(24, 72, MPI_Allgatherv(MPI_IN_PLACE, 0, NOTYPE, in, counts, places, MPI_INT, WORLD));
  MOVES(72, 72, MPI_Alltoall(MPI_IN_PLACE, 0, NOTYPE, in, 2, MPI_INT, WORLD));
  MOVES(72, 72, MPI_Alltoallv(out, counts, places, MPI_INT, in, each, places, MPI_INT, WORLD));
  MOVES(72, 72, MPI_Alltoallw(out, counts, (int[]){0, 40, 80}, types, in, each, (int[]){0, 40, 80}, types, WORLD));
  MOVES(48, 16, MPI_Reduce(out, in, 4, MPI_INT, MPI_SUM, 1, WORLD));
  MOVES(48, 48, MPI_Allreduce(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD));
  MOVES(12, 12, MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD));
  MOVES(12, 8, MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD));
  MOVES(72, 24, MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD));
  MOVES(36, 12, MPI_Reduce_scatter_block(out, in, 1, MPI_INT, MPI_SUM, WORLD));
  MOVES(60, 60, MPI_Iallreduce(out, in, 5, MPI_INT, MPI_SUM, WORLD, &q[0]));
  MPI_Ibarrier(WORLD, &q[1]);
  MPI_Waitall(2, q, MPI_STATUSES_IGNORE);
  MPI_Comm line;
  MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
  MOVES(32, 32, MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, line));
  MPI_Comm_free(&line);
  MPI_Dist_graph_create_adjacent(WORLD, 1, &last, counts, 1, &next, counts, MPI_INFO_NULL, 0, &line);
  MOVES(24, 24, MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, line));
  MPI_Comm_free(&line);
}

// The three large messages go from world rank 2 to 1, from 1 to 0, and from 0 to 1.
static void communicators(void) {
  MPI_Comm part, both;
  int own;
  for (int left_out = 0; left_out <= 2; left_out += 2) {
    MPI_Comm_split(WORLD, rank == left_out, -rank, &part);
    MPI_Comm_rank(part, &own);
    int count = rank == left_out ? 0 : 300000;
    MOVES(2400000, 2400000, MPI_Sendrecv(out, count, MPI_INT, count && !own ? 1 : MPI_PROC_NULL, 0, in, count, MPI_INT, own ? 0 : MPI_PROC_NULL, 0, part, NONE));
    MPI_Comm_free(&part);
  }
  MPI_Comm_split(WORLD, rank > 0, rank, &part);
  MPI_Intercomm_create(part, 0, WORLD, rank == 0, 7, &both);
  MOVES(1200000, 1200000, MPI_Sendrecv(out, 300000, MPI_INT, rank ? MPI_PROC_NULL : 0, 0, in, 300000, MPI_INT, rank == 1 ? 0 : MPI_PROC_NULL, 0, both, NONE));
  MOVES(8, 8, MPI_Bcast(out, 2, MPI_INT, (int[]){0, MPI_ROOT, MPI_PROC_NULL}[rank], both));
  MOVES(16, 16, MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, rank ? 0 : MPI_ROOT, both));
  MPI_Comm_free(&both);
  MPI_Comm_free(&part);
}

static void windows_and_files(void) {
  MPI_Win window;
  int *memory;
  MPI_Win_allocate(400, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MOVES(3 * 20, 0, MPI_Put(out, 5, MPI_INT, next, 0, 5, MPI_INT, window));
  MOVES(0, 3 * 24, MPI_Get(in, 6, MPI_INT, next, 10, 6, MPI_INT, window));
  MOVES(3 * 8, 0, MPI_Accumulate(out, 2, MPI_INT, next, 20, 2, MPI_INT, MPI_SUM, window));
  MOVES(0, 3 * 4, MPI_Fetch_and_op(out, in + 50, MPI_INT, next, 30, MPI_NO_OP, window));
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  MPI_File file;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MOVES(3 * 40, 0, MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, NONE));
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MOVES(0, 3 * 20, MPI_File_read_at(file, 100, in, 99, MPI_INT, NONE));
  MOVES(0, 3 * 12, MPI_File_iread_at(file, 0, in, 3, MPI_INT, &q[0]));
  MPI_Wait(&q[0], NONE);
  MPI_File_close(&file);
}

int main(void) {
  start();
  next = (rank + 1) % 3;
  last = (rank + 2) % 3;
  messages();
  collectives();
  communicators();
  windows_and_files();
#if MPI_VERSION >= 4
  MOVES(72, 24, MPI_Reduce_scatter_c(out, in, (MPI_Count[]){1, 2, 3}, MPI_INT, MPI_SUM, WORLD));
#endif
  return MPI_Finalize();
}
