/* Work that cannot be optimised away, and ways to time it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "../../support/must.h"
#include "../../support/real_clock.h"

static volatile unsigned long sink;

#define WORK(steps)                                                                                \
  for (unsigned long step = 0, value = 1; step < (unsigned long)(steps); step++)                   \
  sink = value = value * 6364136223846793005UL + step

/* Repeats a statement for that long. */
#define FOR_MS(ms) for (long end = now_ns() + (ms)*1000000L; now_ns() < end;)

/* Adds the time of a statement to `sum`. */
#define TIMED(sum, statement)                                                                      \
  do {                                                                                             \
    long start = now_ns();                                                                         \
    statement;                                                                                     \
    (sum) += now_ns() - start;                                                                     \
  } while (0)
