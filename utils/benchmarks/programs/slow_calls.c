/* Makes a number of calls of a given length in microseconds, ten frames deep, and prints the share
 * of the time that passed outside them. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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
  long inside = 0;
  long start = now_ns();
  for (long i = 0; i < calls; i++)
    inside += descend(8, ns);
  printf("%f\n", 100.0 * (double)(now_ns() - start - inside) / (double)(calls * ns));
  return 0;
}
