// C's ways out: musttail, longjmp, a stack switch, forced unwinding and _exit.
// REPEAT: clang opt
// RUN: %clang %opt -fexceptions %plugin -I%include %s -o app
// RUN: PROFPASS_MODE=exact ./app
// RUN: %expect . complete 'site("count_down").calls == 1000001' \
// RUN:   'site("jumper").calls == 3' 'site("jumper").total_ns == 3' \
// RUN:   'site("catcher").total_ns == 33' 'site("fiber").total_ns == 200' \
// RUN:   'site("quitter").total_ns == 5'
#include "Inputs/ticks.h"

#include <pthread.h>
#include <setjmp.h>
#include <ucontext.h>
#include <unistd.h>

PROFILE static int count_down(int left) {
  if (!left)
    return 0;
  __attribute__((musttail)) return count_down(left - 1);
}

static jmp_buf target;

PROFILE static void jumper(void) {
  work(1);
  longjmp(target, 1);
}

PROFILE static void catcher(void) {
  if (!setjmp(target))
    jumper();
  work(10);
}

static ucontext_t home, away;

PROFILE static void fiber(void) {
  work(100);
  swapcontext(&away, &home);
  work(100);
}

static void spend_later(const int *unused) {
  work(1000);
}

PROFILE static void quitter(void) {
  work(5);
  pthread_exit(NULL);
}

static void *run_thread(void *unused) {
  __attribute__((cleanup(spend_later), unused)) int guard = 0;
  quitter();
  return NULL;
}

int main(void) {
  for (int i = 0; i < 3; i++)
    catcher();

  static char stack[1 << 18];
  getcontext(&away);
  away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  away.uc_link = &home;
  makecontext(&away, fiber, 0);
  swapcontext(&home, &away);
  work(1000);
  swapcontext(&home, &away);

  pthread_t thread;
  pthread_create(&thread, NULL, run_thread, NULL);
  pthread_join(thread, NULL);
  _exit(count_down(1000000));
}
