/* Five steps, each with a lock and a call that only a rules file would select. */
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int total;

static void helper(void) {
  total++;
}

__attribute__((annotate("profile"))) static void step(void) {
  pthread_mutex_lock(&lock);
  helper();
  pthread_mutex_unlock(&lock);
}

int main(void) {
  for (int i = 0; i < 5; i++)
    step();
  return total != 5;
}
