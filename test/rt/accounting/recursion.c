// Recursion, direct and mutual, is counted in every call and timed once.
// REPEAT: opt
// RUN: %clang %fake %s -o app
// RUN: PROFPASS_MODE=exact ./app
// RUN: %expect . 'site("fib").calls == 21891' 'site("fib").total_ns == site("fib").self_ns == 21891' \
// RUN:   'site("even").calls == 51' 'site("odd").calls == 50' 'site("leaf").calls == 50' \
// RUN:   'site("even").total_ns == 51 * 10 + 50 * 1100' 'site("even").self_ns == 510' \
// RUN:   'site("odd").total_ns == 50 * 10 + 50 * 1100' 'site("odd").self_ns == 5000' \
// RUN:   'len(tree) < 10' 'sum(t.get("self_ns", 0) for t in tree) == wall_ns'
// RUN: rm *.json && ./app
// RUN: %expect . 'site("fib").calls == 21891' 'site("fib").total_ns == site("fib").self_ns == 21891'
#include "../Inputs/support.h"

static PROFILED int fib(int n) {
  spend(1);
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static PROFILED void leaf(void) {
  spend(1000);
}

static void odd(int n);

static PROFILED void even(int n) {
  spend(10);
  if (n)
    odd(n - 1);
}

static PROFILED void odd(int n) {
  spend(100);
  leaf();
  even(n - 1);
}

int main(void) {
  even(100);
  return fib(20) != 6765;
}
