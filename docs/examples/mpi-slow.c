/* Counts primes. Each rank takes one block of the numbers, but larger numbers cost more. */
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
  long block = LIMIT / ranks;
  long last = rank == ranks - 1 ? LIMIT : (rank + 1) * block;
  long primes = count_primes(rank * block, last);
  MPI_Allreduce(MPI_IN_PLACE, &primes, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%ld primes\n", primes);
  return MPI_Finalize();
}
