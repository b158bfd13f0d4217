// Two threads seldom want the same one of 16 spin locks of their own making. A look that displaces
// a holder soon finds the other thread spinning, which must not count. Nor may real spinning be
// lost, though only one thread does it.
// REQUIRES: no-seccomp
// RUN: %clang -O2 -g -pthread %plugin %s -o app
// RUN: for shape in rare one-sided; do PROFPASS_OUT=$shape.json \
// RUN:   taskset -c $(%python -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")') \
// RUN:   ./app $shape > $shape.txt; done
// RUN: %expect rare.json \
// RUN:   'efficiency.lost(cause="spinning").sum("ns") < printed("rare.txt").spun_ns + efficiency.available_ns / 12'
// RUN: %expect one-sided.json \
// RUN:   'code(activity="spin").sum("running_ns") > printed("one-sided.txt").spun_ns / 2'
#include "../support/real_clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { LOCKS = 16, TURNS = 800000, STEPS = 2000, SLOW_TURNS = 200 };

static struct { _Alignas(128) atomic_int is_held; } slots[LOCKS];
static atomic_long spun_ns;
static atomic_int turns_done;

static unsigned long compute(unsigned long value, int steps) {
  for (int step = 0; step < steps; step++) {
    value = value * 5 + 1;
    __asm__ volatile("" : "+r"(value));
  }
  return value;
}

static void *visit_slots(void *seed) {
  unsigned long value = (unsigned long)seed;
  for (int turn = 0; turn < TURNS; turn++) {
    atomic_int *is_held = &slots[(value >> 32) % LOCKS].is_held;
    if (atomic_exchange(is_held, 1)) {
      long start = now_ns();
      while (atomic_exchange(is_held, 1))
        ;
      spun_ns += now_ns() - start;
    }
    value = compute(value, STEPS);
    atomic_store_explicit(is_held, 0, memory_order_release);
  }
  return NULL;
}

static void *follow(void *unused) {
  for (int turn = 0; turn < SLOW_TURNS; turn++)
    while (turns_done <= turn)
      ;
  spun_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
  return unused;
}

int main(int argc, char **argv) {
  int is_rare = argc > 1 && strcmp(argv[1], "rare") == 0;
  pthread_t other;
  pthread_create(&other, NULL, is_rare ? visit_slots : follow, &other);
  if (is_rare)
    visit_slots(NULL);
  for (; !is_rare && turns_done < SLOW_TURNS; turns_done++)
    compute(1, STEPS * TURNS / SLOW_TURNS / 2);
  pthread_join(other, NULL);
  printf("spun_ns=%ld\n", (long)spun_ns);
  return 0;
}
