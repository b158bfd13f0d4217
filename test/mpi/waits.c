// Planted delays, in every call and in some, are found within 10% and under the right kind.
// The truth is what the program measures: how long before the late rank each other one arrived.
// A loaded machine adds real waiting after that, so the calls' own time bounds it from above.
// REPEAT: mpi
// RUN: %mpicc -g -O1 %plugin %s -o app
// RUN: within() { echo "0.9 * printed('truth').$1_ns <= site('$1').waits.$2_ns" \
// RUN:   "<= 1.1 * printed('truth').$1_spent_ns and printed('truth').$1_ns > 0"; }
// RUN: for every in 1 2; do PROFPASS_OUT=job.json %mpirun -n 2 ./app $every > truth; \
// RUN:   %expect job.json "$(within MPI_Recv peer)" "$(within MPI_Ssend peer)" \
// RUN:     "$(within MPI_Wait peer)" "$(within MPI_Bcast collective_receive)" \
// RUN:     "$(within MPI_Scatter collective_send)" "$(within MPI_Barrier barrier)" \
// RUN:     "$(within MPI_Allreduce reduction)" 'site("MPI_Irecv").waits.signal_ns > 0' \
// RUN:     'site("MPI_Recv").wait_estimated'; done
#include "Inputs/mpi_test.h"

static char data[1 << 17];

static void late_sender(void) {
  if (rank)
    MPI_Send(data, 8, MPI_CHAR, 0, 0, WORLD);
  else
    MPI_Recv(data, 8, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void late_receiver(void) {
  if (rank)
    MPI_Sendrecv(data, 0, MPI_CHAR, MPI_PROC_NULL, 0, data, 600, MPI_CHAR, 0, 1, WORLD,
                 MPI_STATUS_IGNORE);
  else
    MPI_Ssend(data, 600, MPI_CHAR, 1, 1, WORLD);
}

static void late_request(void) {
  MPI_Request request;
  if (rank) {
    MPI_Isend(data, 9000, MPI_CHAR, 0, 2, WORLD, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  } else {
    MPI_Irecv(data, 9000, MPI_CHAR, 1, 2, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void late_root(void) {
  MPI_Bcast(data, 100, MPI_CHAR, 1, WORLD);
}

static void late_reader(void) {
  MPI_Scatter(data, 1 << 16, MPI_CHAR, rank ? data : MPI_IN_PLACE, 1 << 16, MPI_CHAR, 0, WORLD);
}

static void barrier(void) {
  MPI_Barrier(WORLD);
}

static void reduction(void) {
  MPI_Allreduce(MPI_IN_PLACE, data, 4, MPI_INT, MPI_BOR, WORLD);
}

static void plant(const char *name, void (*call)(void), int every) {
  long early_ns = 0;
  long spent_ns = 0;
  for (int i = 0; i < 4; i++) {
    PMPI_Barrier(WORLD);
    if (rank && i % every == 0)
      usleep(40000);
    long own[2] = {now_ns()};
    call();
    own[1] = now_ns() - own[0];
    long both[4];
    PMPI_Allgather(own, 2, MPI_LONG, both, 2, MPI_LONG, WORLD);
    early_ns += both[2] > both[0] ? both[2] - both[0] : 0;
    spent_ns += both[1] + both[3];
  }
  if (rank == 0)
    printf("%s_ns=%ld %s_spent_ns=%ld\n", name, early_ns, name, spent_ns);
}

int main(int argc, char **argv) {
  int every = (int)strtol(argv[argc - 1], NULL, 10);
  start();
  plant("MPI_Recv", late_sender, every);
  plant("MPI_Ssend", late_receiver, every);
  plant("MPI_Wait", late_request, every);
  plant("MPI_Bcast", late_root, every);
  plant("MPI_Scatter", late_reader, every);
  plant("MPI_Barrier", barrier, every);
  plant("MPI_Allreduce", reduction, every);
  return MPI_Finalize();
}
