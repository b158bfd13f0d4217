/* Counts primes. The ranks take small blocks in turn, so each gets a like share of the work. */
#include <mpi.h>
#include <stdio.h>

enum { LIMIT = 60000 };

__attribute__((annotate("profile"))) static long count_primes(long first, long last) {
  long primes = 0;
  for (long number = first; number < last; number++) {
    long divisor = 2;
    while (divisor < number && number % divisor)
      divisor++;
    primes += divisor == number;
  }
  return primes;
}

int main(int argc, char **argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  long primes = 0;
  for (long first = rank * 1000L; first < LIMIT; first += ranks * 1000L)
    primes += count_primes(first, first + 1000);
  MPI_Allreduce(MPI_IN_PLACE, &primes, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%ld primes\n", primes);
  return MPI_Finalize();
}
