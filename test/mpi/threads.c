// Threads reuse each other's request handles; each of the two sites still gets exactly its bytes.
// REPEAT: mpi
// RUN: %mpicc -g -O1 -pthread %plugin %s -o app
// RUN: %mpirun -n 1 ./app
// RUN: %expect . 'sorted(s.bytes_received for s in sites("MPI_Irecv")) == [8000 * 3, 8000 * 50]' \
// RUN:   'site("MPI_Send").bytes_sent == 8000 * 53' 'mpi.messages == 16000'
#include "Inputs/mpi_test.h"

#include <pthread.h>

static void *exchange(void *argument) {
  int tag = *(int *)argument;
  char out[64] = {0};
  char in[2][64];
  for (int round = 0; round < 2000; round++) {
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
      if (tag % 2)
        MPI_Irecv(in[i], 64, MPI_CHAR, 0, tag, WORLD, &requests[i]);
      else
        MPI_Irecv(in[i], 63, MPI_CHAR, MPI_ANY_SOURCE, tag, WORLD, &requests[i]);
      MPI_Send(out, tag % 2 ? 3 : 50, MPI_CHAR, 0, tag, WORLD);
    }
    for (int done = 0, indices[2]; done != MPI_UNDEFINED;)
      MPI_Testsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
  }
  return NULL;
}

int main(void) {
  int level = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  REQUIRE(level == MPI_THREAD_MULTIPLE);
  pthread_t threads[4];
  int tags[] = {0, 1, 2, 3};
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, exchange, &tags[i]);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  return MPI_Finalize();
}
