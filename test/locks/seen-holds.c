// A hold that a look has seen ends in the runtime. That same look must not find the thread there,
// and take it for the runtime's usual share.
// RUN: %clang -O2 -g %plugin -pthread %s -o app && ./app
// RUN: %expect . 'site("pthread_mutex_lock").acquisitions == 4000000' \
// RUN:   'code(function="(profpass itself)").sum("running_ns") < code.sum("running_ns") / 12'
#include <pthread.h>

int main(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  unsigned long value = 3;
  for (int i = 0; i < 4000000; i++) {
    pthread_mutex_lock(&mutex);
    for (int step = 0; step < 200; step++) {
      value *= value;
      __asm__ volatile("" : "+r"(value));
    }
    pthread_mutex_unlock(&mutex);
  }
  return value == 0;
}
