// A fast timer's annotated handler interrupts hot probes and threads' first probes, on the thread's
// stack or its own. Counts stay exact. A handler that jumps out of a probe does no lasting harm.
// REPEAT: opt mode=auto,exact
// RUN: %clang %flags %s -o app
// RUN: for how in plain stack; do
// RUN:   PROFPASS_MODE=%mode PROFPASS_OUT=$how.json ./app $how > out
// RUN:   %expect $how.json 'site("hot").calls == printed("out").hot' 'site("worker").calls == 100' \
// RUN:     'site("handler").calls == site("in_handler").calls == printed("out").handled' \
// RUN:     'not any("jump" in l.what for l in report.get("losses", []))' 'not open_calls'
// RUN: done
// RUN: PROFPASS_MODE=%mode PROFPASS_OUT=jump.json ./app jump > out
// RUN: %expect jump.json 'abs(site("hot").calls - printed("out").hot) <= printed("out").handled' \
// RUN:   'site("last").calls == 1' 'not site("last").estimated' 'site("last").total_ns > 0' 'not open_calls'
#include "../Inputs/support.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

static long hot_calls;
static volatile long handled;
static volatile int jumps;
static sigjmp_buf target;
static stack_t own_stack;
static sigset_t timer_signal;

static PROFILED void in_handler(void) {
  handled++;
}

static PROFILED void handler(int signal) {
  (void)signal;
  in_handler();
  if (jumps)
    siglongjmp(target, 1);
}

static PROFILED NOINLINE void hot(void) {
  spend(hot_calls++);
}

static PROFILED void worker(void) {
  for (long until = handled + 10; handled < until;)
    hot();
}

static PROFILED void last(void) {
  for (int i = 0; i < 1000; i++)
    spend(i);
}

static void *thread_main(void *unused) {
  if (own_stack.ss_sp)
    MUST(sigaltstack(&own_stack, NULL) == 0);
  pthread_sigmask(SIG_UNBLOCK, &timer_signal, NULL);
  worker();
  pthread_sigmask(SIG_BLOCK, &timer_signal, NULL);
  return unused;
}

int main(int argc, char **argv) {
  char above_the_threads[1 << 16];
  MUST(argc == 2);
  if (strcmp(argv[1], "stack") == 0)
    own_stack = (stack_t){.ss_sp = above_the_threads, .ss_size = sizeof above_the_threads};
  sigaddset(&timer_signal, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &timer_signal, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);

  jumps = strcmp(argv[1], "jump") == 0;
  if (jumps) {
    sigsetjmp(target, 1);
    if (handled < 2000)
      thread_main(NULL);
    last();
  }
  for (int i = 0; !jumps && i < 100; i++) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, thread_main, NULL) == 0 && pthread_join(thread, NULL) == 0);
  }
  own_stack.ss_sp = NULL;
  printf("hot=%ld handled=%ld\n", hot_calls, handled);
  return 0;
}
