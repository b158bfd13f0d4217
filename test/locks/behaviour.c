// Every kind of lock returns what it returns without the plugin, on the hot path and off it.
// RUN: %clang -O2 -D_GNU_SOURCE -pthread %s -o plain && ./plain > expected
// RUN: %clang -O2 -g %plugin -D_GNU_SOURCE -pthread %s -o app
// RUN: for mode in auto exact count off; do \
// RUN:   PROFPASS_MODE=$mode PROFPASS_OUT=$mode.%%p.json ./app | diff expected -; done
// RUN: FileCheck %s < expected
// CHECK: recursive 0 0 0 0 1
// CHECK: errorcheck 0 35 16 0 1
// CHECK: robust 130 0 131
// CHECK: shared 40000
//
// A refused call is a call, but neither an acquisition nor contention. One that times out waited.
// RUN: for mode in auto exact count; do %expect "$mode.*.json" \
// RUN:   'sites(function="errorcheck").sum("calls") == 3 * 3000' \
// RUN:   'sites(function="errorcheck").sum("acquisitions") == 3000' \
// RUN:   'sites(function="errorcheck").sum("contended") == 0' \
// RUN:   'sites(function="recursive").sum("acquisitions") == 2 * 3000' \
// RUN:   'sites(function="recursive").sum("contended") == 0' \
// RUN:   'sites(function="read_write").sum("contended") == 0' \
// RUN:   'sites(function="times_out").sum("contended") == 1' \
// RUN:   'sites(function="times_out").sum("acquisitions") == 0' \
// RUN:   'site(function="count_up").calls == 40000' 'not findings(id="deadlock")'; done
// LINT-FLAGS: -D_GNU_SOURCE

#include "Inputs/threads.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { REPEATS = 3000, STEPS = 20000, MOST_RESULTS = 5 };

static pthread_mutex_t *make(int type, int robust, int shared) {
  pthread_mutex_t *mutex =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robust);
  pthread_mutexattr_setpshared(&attributes, shared);
  pthread_mutex_init(mutex, &attributes);
  return mutex;
}

static void recursive(void *mutex, int *results) {
  results[0] = pthread_mutex_lock(mutex);
  results[1] = pthread_mutex_lock(mutex);
  results[2] = pthread_mutex_unlock(mutex);
  results[3] = pthread_mutex_unlock(mutex);
  results[4] = pthread_mutex_unlock(mutex);
}

static void errorcheck(void *mutex, int *results) {
  results[0] = pthread_mutex_lock(mutex);
  results[1] = pthread_mutex_lock(mutex);
  results[2] = pthread_mutex_trylock(mutex);
  results[3] = pthread_mutex_unlock(mutex);
  results[4] = pthread_mutex_unlock(mutex);
}

// glibc refuses to destroy a mutex that has users, and debuggers read its owner.
static void plain(void *lock, int *results) {
  pthread_mutex_t *mutex = lock;
  results[0] = pthread_mutex_lock(mutex);
  results[1] = mutex->__data.__owner == gettid();
  results[2] = pthread_mutex_destroy(mutex);
  results[3] = pthread_mutex_unlock(mutex);
  results[4] = (int)mutex->__data.__nusers;
}

static void read_write(void *lock, int *results) {
  results[0] = pthread_rwlock_wrlock(lock);
  results[1] = pthread_rwlock_rdlock(lock);
  results[2] = pthread_rwlock_unlock(lock);
  results[3] = pthread_rwlock_rdlock(lock) + pthread_rwlock_rdlock(lock);
  results[4] = pthread_rwlock_trywrlock(lock);
  pthread_rwlock_unlock(lock);
  pthread_rwlock_unlock(lock);
}

static void bad_clock(void *mutex, int *results) {
  results[0] = pthread_mutex_clocklock(mutex, CLOCK_PROCESS_CPUTIME_ID, &(struct timespec){0});
  results[1] = pthread_mutex_timedlock(mutex, &(struct timespec){0, -1});
  results[2] = pthread_mutex_timedlock(mutex, &(struct timespec){0, -1});
  results[3] = pthread_mutex_unlock(mutex);
}

// Prints the results, and again whenever they change.
static void repeat(const char *name, void (*steps)(void *, int *), void *lock) {
  int before[MOST_RESULTS] = {-1};
  for (int i = 0; i < REPEATS; i++) {
    int now[MOST_RESULTS] = {0};
    errno = EDOM;
    steps(lock, now);
    if (errno != EDOM || memcmp(before, now, sizeof now) != 0)
      printf("%s %d %d %d %d %d\n", name, now[0], now[1], now[2], now[3], now[4]);
    memcpy(before, now, sizeof now);
  }
}

static void *dies_holding(void *mutex) {
  pthread_mutex_lock(mutex);
  return NULL;
}

static void *times_out(void *mutex) {
  struct timespec deadline = in_ms(2);
  printf("timed out %d\n", pthread_mutex_timedlock(mutex, &deadline));
  return NULL;
}

static void robust(void) {
  pthread_mutex_t *mutex = make(PTHREAD_MUTEX_NORMAL, 1, 0);
  pthread_join(start(dies_holding, mutex), NULL);
  int dead = pthread_mutex_lock(mutex);
  int released = pthread_mutex_unlock(mutex);
  int lost = pthread_mutex_lock(mutex);
  printf("robust %d %d %d %d\n", dead, released, lost, pthread_mutex_lock(mutex));
}

static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static atomic_int waiting;

static void clean_up(void *mutex) {
  printf("cancelled %d\n", pthread_mutex_unlock(mutex));
}

static void *is_cancelled(void *mutex) {
  pthread_mutex_lock(mutex);
  pthread_cleanup_push(clean_up, mutex);
  for (waiting = 1;;)
    pthread_cond_wait(&never, mutex);
  pthread_cleanup_pop(0);
  return NULL;
}

static void count_up(pthread_mutex_t *mutex) {
  for (int i = 0; i < STEPS; i++) {
    pthread_mutex_lock(mutex);
    ++*(long *)(mutex + 1);
    pthread_mutex_unlock(mutex);
  }
}

int main(void) {
  static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
  repeat("recursive", recursive, make(PTHREAD_MUTEX_RECURSIVE, 0, 0));
  repeat("errorcheck", errorcheck, make(PTHREAD_MUTEX_ERRORCHECK, 0, 0));
  repeat("plain", plain, make(PTHREAD_MUTEX_NORMAL, 0, 0));
  repeat("rwlock", read_write, &rwlock);
  repeat("clock", bad_clock, make(PTHREAD_MUTEX_NORMAL, 0, 0));
  robust();

  pthread_mutex_t *mutex = make(PTHREAD_MUTEX_ERRORCHECK, 0, 0);
  pthread_t thread = start(is_cancelled, mutex);
  await(&waiting, 1);
  pthread_cancel(thread);
  pthread_join(thread, NULL);
  pthread_mutex_lock(mutex);
  pthread_join(start(times_out, mutex), NULL);

  // The child starts with a lock that it never took.
  pthread_mutex_t *shared = make(PTHREAD_MUTEX_NORMAL, 0, 1);
  static pthread_mutex_t inherited = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&inherited);
  fflush(stdout);
  pid_t child = fork();
  pthread_mutex_unlock(&inherited);
  count_up(shared);
  if (child) {
    waitpid(child, NULL, 0);
    printf("shared %ld\n", *(long *)(shared + 1));
  }
  return 0;
}
