// locks-slow.c, repaired: the arithmetic comes first, and only the addition is under the lock.

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 2, BATCHES = 400, BATCH = 20000 };

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static double total;

static double sum_of_roots(long first) {
  double sum = 0;
  for (long n = first; n < first + BATCH; n++) {
    double root = 3000;
    for (int step = 0; step < 12; step++)
      root = (root + (double)n / root) / 2;
    sum += root;
  }
  return sum;
}

static void *work(void *argument) {
  for (long batch = *(const long *)argument; batch < BATCHES; batch += THREADS) {
    double sum = sum_of_roots(batch * BATCH);
    pthread_mutex_lock(&total_lock);
    total += sum;
    pthread_mutex_unlock(&total_lock);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  long numbers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    numbers[i] = i;
    pthread_create(&threads[i], NULL, work, &numbers[i]);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  printf("%.6g\n", total);
  return 0;
}
