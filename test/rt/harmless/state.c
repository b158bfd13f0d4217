// errno, floating-point state, descriptors and the signal mask are a plain build's, across first,
// warm and sampled probes and a report.
// REPEAT: opt
// RUN: %clang %flags %s -lm -o app
// RUN: %clang -D_GNU_SOURCE -I%include -pthread %s -lm -o plain
// RUN: ./plain > expected
// RUN: ./app | diff expected -
// RUN: PROFPASS_LIVE_DIR=missing/too PROFPASS_OUT=missing/too ./app | diff expected -
// RUN: %expect . 'site("work").calls == 200000'
#include "../Inputs/support.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void show(void) {
  int error = errno;
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  printf("errno %d, flags %d, rounding %d, traps %d, blocked %d, open:", error,
         fetestexcept(FE_ALL_EXCEPT), fegetround(), fegetexcept(), !sigisemptyset(&mask));
  for (int fd = 0; fd < 1024; fd++)
    if (fcntl(fd, F_GETFD) >= 0)
      printf(" %d", fd);
  puts("");
}

static PROFILED void work(int error) {
  MUST(errno == error);
  errno = error + 1;
}

static void *run(void *unused) {
  for (int i = 0; i < 100000; i++) {
    errno = i;
    work(i);
    MUST(errno == i + 1);
  }
  show();
  return unused;
}

int main(void) {
  show();
  MUST(!dlerror());
  fesetround(FE_UPWARD);
  feenableexcept(FE_ALL_EXCEPT);
  run(NULL);
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
  errno = EDOM;
  profpass_report();
  show();
  return 0;
}
