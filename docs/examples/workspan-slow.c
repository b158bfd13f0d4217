/* Sums a function over a range by halving it down to single numbers, with a task for each half. */
#include <stdio.h>

static unsigned long term(unsigned long n) {
  for (int i = 0; i < 20; i++)
    n = (n ^ n >> 7) * 0x9e3779b97f4a7c15;
  return n >> 56;
}

static unsigned long sum(unsigned long from, unsigned long to) {
  if (to - from == 1)
    return term(from);
  unsigned long middle = from + (to - from) / 2;
  unsigned long left = 0;
#pragma omp task shared(left)
  left = sum(from, middle);
  unsigned long right = sum(middle, to);
#pragma omp taskwait
  return left + right;
}

int main(void) {
#pragma omp parallel
#pragma omp single
  printf("%lu\n", sum(0, 1 << 20));
  return 0;
}
