// The program's own allocator is annotated and takes a matched lock. Probes never call it, not even
// a thread's first, nor does the report when the program ends with the lock held.
// REPEAT: opt
// RUN: %clang %flags -fno-builtin %s -o app
// RUN: for how in return _exit; do
// RUN:   PROFPASS_OUT=$how.json ./app $how > out
// RUN:   %expect $how.json complete 'site("take").calls >= printed("out").taken >= 4000' \
// RUN:     'site("pthread_mutex_lock", function="take").calls == site("take").calls'
// RUN: done
#include "../Inputs/support.h"
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static _Alignas(16) char arena[64 << 20];
static size_t used;
static long taken;

static PROFILED void *take(size_t size) {
  if (pthread_mutex_lock(&mutex) != 0)
    __builtin_trap();
  size_t *block = (size_t *)(arena + used);
  used += (size + 31) / 16 * 16;
  taken++;
  pthread_mutex_unlock(&mutex);
  *block = size;
  return block + 2;
}

PROFILED void *malloc(size_t size) {
  return take(size);
}

void *calloc(size_t count, size_t size) {
  return take(count * size);
}

void *realloc(void *old, size_t size) {
  size_t had = old ? ((size_t *)old)[-2] : 0;
  void *block = take(size);
  return had ? memcpy(block, old, had < size ? had : size) : block;
}

PROFILED void free(void *block) {
  (void)block;
}

static void *run(void *unused) {
  for (int i = 0; i < 1000; i++)
    free(malloc(16));
  return unused;
}

int main(int argc, char **argv) {
  taken = 0;
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    MUST(pthread_create(&threads[i], NULL, run, NULL) == 0);
  for (int i = 0; i < 4; i++)
    MUST(pthread_join(threads[i], NULL) == 0);
  printf("taken=%ld\n", taken);
  fflush(stdout);
  if (argc > 1 && strcmp(argv[1], "_exit") == 0) {
    pthread_mutex_lock(&mutex);
    _exit(0);
  }
  return 0;
}
