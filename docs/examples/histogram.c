// Four threads fill one histogram, and hold its lock for longer than they need to.
//
//   clang -O2 -fpass-plugin=build/lib/libprofpass.so docs/examples/histogram.c -o histogram
//
// The pthread calls are profiled as they stand. The annotations add the two functions.

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, NUMBERS = 400000, BLOCK = 200, BINS = 512 };

static pthread_mutex_t histogram_lock = PTHREAD_MUTEX_INITIALIZER;
static long histogram[BINS];

__attribute__((annotate("profile"))) static int collatz_steps(long number) {
  int steps = 0;
  for (; number != 1; steps++)
    number = number % 2 ? 3 * number + 1 : number / 2;
  return steps;
}

__attribute__((annotate("profile"))) static void add_block(long first) {
  // The fault: the steps are worked out under the lock, though only the additions need it.
  pthread_mutex_lock(&histogram_lock);
  for (long number = first; number < first + BLOCK; number++)
    histogram[collatz_steps(number) % BINS]++;
  pthread_mutex_unlock(&histogram_lock);
}

static void *worker(void *start) {
  for (long first = *(long *)start; first <= NUMBERS; first += THREADS * BLOCK)
    add_block(first);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  long starts[THREADS];
  for (int i = 0; i < THREADS; i++) {
    starts[i] = 1 + i * BLOCK;
    if (pthread_create(&threads[i], NULL, worker, &starts[i]))
      return 1;
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);

  int commonest = 0;
  for (int steps = 1; steps < BINS; steps++)
    if (histogram[steps] > histogram[commonest])
      commonest = steps;
  printf("%ld of %d numbers reach 1 in %d steps\n", histogram[commonest], NUMBERS, commonest);
  return 0;
}
