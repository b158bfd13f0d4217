// Both MPI libraries compile with Clang and run more ranks than there are cores.
// REPEAT: mpi
// RUN: %mpicc %s -o app
// RUN: %mpirun -n 3 ./app 2>&1 | FileCheck %s --match-full-lines --implicit-check-not='{{.}}'
// CHECK: sum=3 clang=14

#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank = 0;
  int sum = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf("sum=%d clang=%d\n", sum, __clang_major__);
  return MPI_Finalize();
}
