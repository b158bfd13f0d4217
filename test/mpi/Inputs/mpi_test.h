/* What the MPI tests share. A test states each site's true bytes beside the call. */
#ifndef PP_MPI_TEST_H
#define PP_MPI_TEST_H

#include "../../support/real_clock.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s\n", #condition), abort()))

/* Makes the call, and has rank 0 print the job's totals for check_bytes.py. */
#define MOVES(sent, received, ...) (expect_bytes(__LINE__, sent, received), __VA_ARGS__)

static int rank;

static inline void expect_bytes(int line, long sent, long received) {
  if (rank == 0)
    printf("%d %ld %ld\n", line, sent, received);
}

static inline void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
}

#endif
