/* A PMPI counter. At MPI_Finalize, rank 0 writes the job's sums to the file "counts". */
#include <mpi.h>
#include <stdio.h>

enum { SENDS, RECEIVES, BARRIERS, SENT, RECEIVED, COUNTS };
static long counts[COUNTS];

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  int size = 0;
  PMPI_Type_size(type, &size);
  counts[SENDS]++;
  counts[SENT] += (long)count * size;
  return PMPI_Send(data, count, type, to, tag, comm);
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status *status) {
  int error = PMPI_Recv(data, count, type, from, tag, comm, status);
  PMPI_Get_count(status, MPI_BYTE, &count);
  counts[RECEIVES]++;
  counts[RECEIVED] += count;
  return error;
}

int MPI_Barrier(MPI_Comm comm) {
  counts[BARRIERS]++;
  return PMPI_Barrier(comm);
}

int MPI_Finalize(void) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Allreduce(MPI_IN_PLACE, counts, COUNTS, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  FILE *file = rank ? NULL : fopen("counts", "w");
  if (file) {
    fprintf(file, "sends=%ld receives=%ld barriers=%ld sent=%ld received=%ld\n", counts[SENDS],
            counts[RECEIVES], counts[BARRIERS], counts[SENT], counts[RECEIVED]);
    fclose(file);
  }
  return PMPI_Finalize();
}
