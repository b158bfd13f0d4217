// Whatever stands in for glibc's lock functions sees each of the program's calls, and counts stay
// exact under real contention.
// RUN: check() { %expect $1 'site("pthread_mutex_lock").calls == 4 * 20000' \
// RUN:   'locks("mutex").sum("acquisitions") == 4 * 20000' '"held_locks" not in report' "${@:2}"; }
// RUN: %clang -O2 -g %plugin -pthread %s -o app
// RUN: PROFPASS_OUT=alone.json ./app
// RUN: check alone.json
//
// RUN: %clang -O2 -D_GNU_SOURCE -shared -fPIC %S/../real/Inputs/count_pthread_calls.c -o counter.so
// RUN: %clang -O2 -g -fno-pie -no-pie %plugin -pthread %s -o fixed-address
// RUN: for program in app fixed-address; do \
// RUN:   LD_PRELOAD=./counter.so COUNTS_FILE=counts PROFPASS_OUT=$program.json ./$program; \
// RUN:   check $program.json 'printed("counts").pthread_mutex_lock == 4 * 20000'; done
//
// A program at a fixed address calls glibc through a stub of its own, and still has the hot path.
// RUN: PROFPASS_OUT=stub.json ./fixed-address
// RUN: check stub.json 'site("pthread_mutex_lock").estimated'
//
// ThreadSanitizer would report a race on `total` if it missed one acquisition.
// RUN: %clang -O1 -g -fsanitize=thread %plugin -pthread %s -o sanitized
// RUN: TSAN_OPTIONS=halt_on_error=1 PROFPASS_OUT=tsan.json setarch -R ./sanitized
// RUN: check tsan.json

#include "Inputs/threads.h"

enum { THREADS = 4, STEPS = 20000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long total;

static void *add(void *unused) {
  for (int i = 0; i < STEPS; i++) {
    pthread_mutex_lock(&mutex);
    total++;
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  add(NULL);
  for (int i = 1; i < THREADS; i++)
    threads[i] = start(add, NULL);
  for (int i = 1; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  _exit(total != (long)THREADS * STEPS);
}
