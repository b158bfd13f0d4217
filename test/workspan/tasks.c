// Each tasking construct gives the work and span that arithmetic does, on any number of threads.
// REPEAT: clang
// RUN: export OMP_WAIT_POLICY=passive
// RUN: %clang -O1 -g %omp %plugin -I%include %s -o app
// RUN: check() { for n in 1 2 8; do OMP_NUM_THREADS=$n PROFPASS_OUT=$1.json ./app $1 2>$1.txt; \
// RUN:   %expect $1.json "workspan.work_ns == $2" "workspan.span_ns == $3" "${@:4}"; done; }
// RUN: check eight 800 100 'workspan.parallelism == 8' 'workspan.spawns == 8' \
// RUN:   'workspan.syncs == 1' 'site("omp task").calls == 8' 'not workspan.upper_bound' \
// RUN:   'workspan.parts[0]["median_ns"] == 100' 'workspan.parts[0]["critical_ns"] == 100'
// RUN: check diamond 70 50
// RUN: check taskwait 111 100
// RUN: check taskgroup 111 110
// RUN: check undeferred 230 230 'workspan.spawns == 2'
// RUN: check final 400 300
// RUN: check untied 70 70 'workspan.spawns == 1' 'site("omp task").calls == 1'
// RUN: check taskloop 2000 20 'workspan.spawns == 100'
// RUN: check default-taskloop 16000 10
// RUN: check wait-for-one 150 110

#include "Inputs/clock.h"

#include <string.h>
#include <unistd.h>

static void eight(void) {
  for (int i = 0; i < 8; i++) {
#pragma omp task
    work(100);
  }
#pragma omp taskwait
}

// With the sleeps, each task has finished before the next is created.
static void diamond(void) {
  static int top, left, right;
#pragma omp task depend(out : top)
  work(10);
  usleep(2000);
#pragma omp task depend(in : top) depend(out : left)
  work(20);
#pragma omp task depend(in : top) depend(out : right)
  work(30);
  usleep(2000);
#pragma omp task depend(in : left, right)
  work(10);
}

static void child_and_grandchild(void) {
#pragma omp task
  {
#pragma omp task
    work(100);
    work(1);
  }
}

static void taskwait(void) {
  child_and_grandchild();
#pragma omp taskwait
  work(10);
}

static void taskgroup(void) {
#pragma omp taskgroup
  child_and_grandchild();
  work(10);
}

static void undeferred(void) {
  for (int i = 0; i < 2; i++) {
#pragma omp task if (0)
    work(100);
  }
  work(30);
}

// A final task runs beside its parent, but its children run one by one.
static void final(void) {
#pragma omp task final(1)
  for (int i = 0; i < 3; i++) {
#pragma omp task
    work(100);
  }
  work(100);
}

static void untied(void) {
#pragma omp task untied
  {
    work(10);
#pragma omp taskyield
    work(20);
#pragma omp taskyield
    work(40);
  }
}

static void taskloop(void) {
#pragma omp taskloop grainsize(2)
  for (int i = 0; i < 200; i++)
    work(10);
}

static void default_taskloop(void) {
#pragma omp taskloop
  for (int i = 0; i < 1600; i++)
    work(10);
}

static void wait_for_one(void) {
  static int near, far;
#pragma omp task depend(out : near)
  work(100);
#pragma omp task depend(out : far)
  work(40);
#pragma omp task if (0) depend(in : near)
  work(10);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {{"eight", eight},
               {"diamond", diamond},
               {"taskwait", taskwait},
               {"taskgroup", taskgroup},
               {"undeferred", undeferred},
               {"final", final},
               {"untied", untied},
               {"taskloop", taskloop},
               {"default-taskloop", default_taskloop},
               {"wait-for-one", wait_for_one}};
  use_test_clock();
#pragma omp parallel
#pragma omp single
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    if (argc > 1 && strcmp(argv[1], cases[i].name) == 0)
      cases[i].run();
  return 0;
}
