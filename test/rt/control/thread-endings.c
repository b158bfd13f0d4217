// Threads that end inside annotated functions, in every way, are all in the report. Cleanups run.
// REPEAT: opt exceptions=exceptions,no-exceptions
// RUN: %clang %fake -f%exceptions %s -o app
// RUN: ./app | grep -x 'cleanups=3'
// RUN: %expect . complete 'site("body").calls == 6' 'site("cleanup").calls == 3' 'threads == 7' \
// RUN:   'site("key_destructor").calls == 5 * 4' 'site("body").total_ns >= 500' 'not open_calls' \
// RUN:   'site("main").calls == 1'
// RUN: rm *.json && ./app main-exits && %expect . complete 'site("main").calls == 1' 'not open_calls'
#include "../Inputs/support.h"
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

enum how { RETURNS, EXITS, C11_EXITS, CANCELLED, CANCELLED_AT_ONCE, BARE_EXIT, WAYS };

static int cleanups;
static sem_t ready;
static pthread_key_t key;

static PROFILED void cleanup(void *how) {
  cleanups += (long)how != C11_EXITS;
}

/* Asks to run again, so that it also runs after the runtime's own. */
static PROFILED void key_destructor(void *value) {
  pthread_setspecific(key, value);
}

static PROFILED void body(long how) {
  spend(100);
  pthread_setspecific(key, &key);
  if (how == C11_EXITS)
    thrd_exit(0);
  if (how == BARE_EXIT)
    syscall(SYS_exit, 0);
  pthread_cleanup_push(cleanup, (void *)how);
  if (how == EXITS)
    pthread_exit(NULL);
  if (how == CANCELLED || how == CANCELLED_AT_ONCE) {
    sem_post(&ready);
    if (how == CANCELLED_AT_ONCE)
      pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
      pause();
  }
  pthread_cleanup_pop(0);
}

static void *start(void *how) {
  body((long)how);
  return NULL;
}

PROFILED int main(int argc, char **argv) {
  if (argc > 1)
    pthread_exit(argv);
  sem_init(&ready, 0, 0);
  pthread_key_create(&key, key_destructor);
  for (long how = 0; how < WAYS; how++) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, start, (void *)how) == 0);
    if (how == CANCELLED || how == CANCELLED_AT_ONCE) {
      sem_wait(&ready);
      pthread_cancel(thread);
    }
    MUST(pthread_join(thread, NULL) == 0);
  }
  printf("cleanups=%d\n", cleanups);
  return 0;
}
