// An MPI library that is not recognised still gets counts and times, in a file for each rank.
// So does a thread_mpi whose handles are not what profpass knows. Both are mocks.
// RUN: %clang -DLIBRARY -shared -fPIC %s -o libother.so
// RUN: %clang -g %plugin %s ./libother.so -o app
// RUN: for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 PROFPASS_OUT=job.json ./app; done
// RUN: %expect 'job.rank*.json' 'ranks == 2' 'not mpi.missing_ranks' 'site("MPI_Send").calls == 2' \
// RUN:   'site("MPI_Send").total_ns > 0' '"bytes_sent" not in site("MPI_Send")' \
// RUN:   'site("tMPI_Barrier").calls == 4'
// Past 256 ranks, `profpass report` leaves out the tables by thread, as the job itself would.
// RUN: mkdir many; for rank in 0 1 2 700; do PMI_RANK=$rank PMI_SIZE=999 PROFPASS_OUT=many ./app; done
// RUN: %expect many '"site_threads" not in report' 'mpi.missing_ranks == [[3, 699], [701, 998]]' \
// RUN:   '{s.ranks for s in mpi_site_spread} == {4}' 'mpi.calls == 12'
int MPI_Init(int *argc, char ***argv);
int MPI_Send(const void *data, int count, int type, int to, int tag, int comm);
int tMPI_Barrier(const void *comm);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv) {
  return !argc || !argv;
}

int MPI_Send(const void *data, int count, int type, int to, int tag, int comm) {
  return !data + count + type + to + tag + comm;
}

int tMPI_Barrier(const void *comm) {
  return !comm;
}
#else
int main(int argc, char **argv) {
  static const long nonsense[] = {3, 64};
  MPI_Init(&argc, &argv);
  MPI_Send(&argc, 1, 2, 3, 4, 5);
  for (int i = 0; i < 2; i++)
    tMPI_Barrier(i ? nonsense : (const void *)8);
  return 0;
}
#endif
