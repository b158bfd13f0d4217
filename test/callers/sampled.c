// Slow calls that come faster than the budget allows are sampled, and marked as estimates. The
// program measures the true split itself.
//
// RUN: %clang -O2 -g -fno-optimize-sibling-calls %plugin %s -o app
// RUN: ./app > truth 2> summary
// RUN: for caller in often seldom; do %expect . "near(site('slow_call').callers(function='$caller') \
// RUN:   [0].total_ns, printed('truth').$caller, 0.3)"; done
// RUN: %expect . 'all(c.estimated for c in site("slow_call").callers)'
// RUN: grep 'often  *~' summary
#include "../support/real_clock.h"

#include <stdio.h>

__attribute__((noinline)) static long slow_call(long ns) {
  long start = now_ns();
  long spent = 0;
  while (spent < ns)
    spent = now_ns() - start;
  return spent;
}

__attribute__((noinline)) static long wrapper(long ns) {
  return slow_call(ns);
}

__attribute__((noinline)) static long often(void) {
  return wrapper(6000);
}

__attribute__((noinline)) static long seldom(void) {
  return wrapper(20000);
}

int main(void) {
  long often_ns = 0;
  long seldom_ns = 0;
  for (int i = 0; i < 50000; i++) {
    often_ns += often();
    seldom_ns += i % 8 ? 0 : seldom();
  }
  printf("often=%ld seldom=%ld\n", often_ns, seldom_ns);
  return 0;
}
