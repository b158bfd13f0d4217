// A default mutex that probes take and release themselves is still glibc's. Its bytes are the same
// after each step, and threads without the flag, conditions and tries all work with it.
// RUN: %clang -O2 -DUNPROBED -c %s -o unprobed.o
// RUN: %clang -O2 -g -fPIC %plugin -pthread %s unprobed.o -o app
// RUN: PROFPASS_REPORT=2 PROFPASS_OUT=run.json ./app
// RUN: %expect run.json 'locks("ours").sum("acquisitions") == 2 * 20000' \
// RUN:   'locks("fought").sum("acquisitions") == 2 * 1000000' '"held_locks" not in report' \
// RUN:   'locks("first").sum("acquisitions") == 20000' \
// RUN:   'all(s.estimated for s in sites("pthread_mutex_lock") if s.calls >= 20000)'
//
// A library that stands in for the release alone sees each one.
// RUN: %clang -O2 -DSTAND_IN -D_GNU_SOURCE -shared -fPIC %s -o stand-in.so
// RUN: LD_PRELOAD=./stand-in.so PROFPASS_OUT=run.json ./app > out
// RUN: %expect run.json 'printed("out").releases == 2 * 2 * 20000 + 3 * 1000000 + 2 * 20000'
#include "../support/must.h"
#include "Inputs/threads.h"

#include <errno.h>

int glibc_lock(pthread_mutex_t *mutex), glibc_unlock(pthread_mutex_t *mutex);

#if defined(UNPROBED)
int glibc_lock(pthread_mutex_t *mutex) {
  return pthread_mutex_lock(mutex);
}

int glibc_unlock(pthread_mutex_t *mutex) {
  return pthread_mutex_unlock(mutex);
}
#elif defined(STAND_IN)
#include <dlfcn.h>

long releases;

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
  static int (*real)(pthread_mutex_t *);
  if (!real)
    real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
  __atomic_fetch_add(&releases, 1, __ATOMIC_RELAXED);
  return real(mutex);
}
#else
enum { STEPS = 20000, FIGHTS = 1000000, ROUND = 1000 };

extern long releases __attribute__((weak));

static pthread_mutex_t ours = PTHREAD_MUTEX_INITIALIZER, theirs = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t fought = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static long total;

static void compare_steps(void) {
  for (int i = 0; i < STEPS; i++) {
    MUST(pthread_mutex_lock(&ours) == 0 && glibc_lock(&theirs) == 0);
    MUST(memcmp(ours.__size, theirs.__size, sizeof ours) == 0);
    MUST(i % ROUND || pthread_mutex_trylock(&ours) == EBUSY);
    MUST(pthread_mutex_unlock(&ours) == 0 && glibc_unlock(&theirs) == 0);
    MUST(memcmp(ours.__size, theirs.__size, sizeof ours) == 0);
  }
}

static void *fight(void *unused) {
  for (int i = 0; i < FIGHTS; i++) {
    pthread_mutex_lock(&fought);
    if (i % ROUND == 0)
      MUST(pthread_cond_timedwait(&never, &fought, &(struct timespec){0}) == ETIMEDOUT);
    total++;
    pthread_mutex_unlock(&fought);
  }
  return unused;
}

static void *fight_unprobed(void *unused) {
  for (int i = 0; i < FIGHTS; i++) {
    glibc_lock(&fought);
    total++;
    glibc_unlock(&fought);
  }
  return unused;
}

static void release_oldest_first(void) {
  for (int i = 0; i < STEPS; i++) {
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);
    pthread_mutex_unlock(&first);
    pthread_mutex_unlock(&second);
  }
}

int main(void) {
  compare_steps();
  pthread_t threads[] = {start(fight, NULL), start(fight_unprobed, NULL)};
  fight(NULL);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  compare_steps();
  release_oldest_first();
  MUST(total == 3L * FIGHTS && pthread_mutex_destroy(&fought) == 0);
  printf("releases=%ld\n", &releases ? releases : 0);
}
#endif
