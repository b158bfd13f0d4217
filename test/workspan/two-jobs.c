// Two threads that do a job each while main waits are no bottleneck, unless one job dwarfs the
// other.
// RUN: %clang -O1 -g -pthread %plugin -I%include %s -o app
// RUN: PROFPASS_OUT=even.json ./app
// RUN: %expect even.json 'workspan.parallelism == 2' 'not findings(id="serial-bottleneck")'
// RUN: PROFPASS_OUT=uneven.json ./app uneven
// RUN: %expect uneven.json 'findings(id="serial-bottleneck")'

#include "Inputs/clock.h"

#include <pthread.h>

static void *job(void *ms) {
  work((uintptr_t)ms * 1000000);
  return NULL;
}

int main(int argc, char **argv) {
  (void)argv;
  use_test_clock();
  pthread_t first, second;
  pthread_create(&first, NULL, job, (void *)100);
  pthread_create(&second, NULL, job, argc > 1 ? (void *)10 : (void *)100);
  pthread_join(first, NULL);
  pthread_join(second, NULL);
  return 0;
}
