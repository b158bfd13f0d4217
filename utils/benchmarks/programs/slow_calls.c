/* Makes a number of calls of a given length in microseconds, ten frames deep, and prints the share
 * of the time that passed outside them. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LONGEST_GAP_NS = 200000 };

static long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

__attribute__((noinline)) long slow_call(long ns) {
  long start = now_ns();
  long spent = 0;
  while (spent < ns)
    spent = now_ns() - start;
  return spent;
}

__attribute__((noinline)) static long descend(int depth, long ns) {
  volatile long spent = depth ? descend(depth - 1, ns) : slow_call(ns);
  return spent;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  long calls = strtol(argv[1], NULL, 10);
  long ns = strtol(argv[2], NULL, 10) * 1000;
  long outside = 0;
  long start = now_ns();
  long last = start;
  for (long i = 0; i < calls; i++) {
    long inside = descend(8, ns);
    long now = now_ns();
    /* A longer gap is time without a CPU, or the first probe's set-up. */
    outside += now - last - inside < LONGEST_GAP_NS ? now - last - inside : 0;
    last = now;
  }
  printf("%f\n", 100.0 * (double)outside / (double)(last - start));
  return 0;
}
