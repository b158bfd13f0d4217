// A worksharing loop counts as its iterations, or as scheduled on request. Barriers order the rest.
// REPEAT: clang
// RUN: export OMP_WAIT_POLICY=passive
// RUN: %clang -O1 -g %omp %plugin -I%include %s -o app
// RUN: check() { OMP_NUM_THREADS=$1 PROFPASS_OUT=$2.json ./app $2 2>$2.txt; \
// RUN:   %expect $2.json "workspan.work_ns == $3" "workspan.span_ns == $4" "${@:5}"; }
// RUN: for n in 1 3 8; do \
// RUN:   check $n loops 4055 215 'workspan.parallel.work_ns == 4050' \
// RUN:     'workspan.parallel.span_ns == 210' 'workspan.spawns == 0' 'workspan.regions == 1'; done
// RUN: check 3 uneven 1090 1000
// RUN: check 4 default-grain 1000 250
// RUN: PROFPASS_GRAIN=scheduled check 2 even 1000 500
// RUN: check 2 even 1000 10
// RUN: check 3 barrier 120 60 'workspan.barriers == 1'
// RUN: OMP_MAX_ACTIVE_LEVELS=2 check 2 nested 620 110
// RUN: check 2 teams 1000 10
// RUN: check 1 ordered 100 10 workspan.upper_bound

#include "Inputs/clock.h"

#include <omp.h>
#include <string.h>

static void loops(void) {
  work(5);
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (int i = 0; i < 100; i++)
      work(10);
#pragma omp for schedule(static, 7)
    for (int i = 0; i < 50; i++)
      work(20);
#pragma omp for schedule(dynamic, 3)
    for (long i = 0; i < 20; i++)
      work(50);
#pragma omp for schedule(guided)
    for (unsigned i = 0; i < 19; i++)
      work(50);
#pragma omp single
    work(50);
#pragma omp sections
    {
#pragma omp section
      work(20);
#pragma omp section
      work(20);
    }
#pragma omp master
    work(10);
  }
}

static void uneven(void) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < 10; i++)
    work(i == 4 ? 1000 : 10);
}

static void even(void) {
#pragma omp parallel for
  for (int i = 0; i < 100; i++)
    work(10);
}

static void barrier(void) {
#pragma omp parallel
  {
    work(10 + 10 * (unsigned)omp_get_thread_num());
#pragma omp barrier
    work(30 - 10 * (unsigned)omp_get_thread_num());
  }
}

static void nested(void) {
#pragma omp parallel
  {
    work(10);
#pragma omp parallel num_threads(3)
    work(100);
  }
}

static void teams(void) {
#pragma omp teams distribute num_teams(2)
  for (int i = 0; i < 100; i++)
    work(10);
}

static void ordered(void) {
#pragma omp parallel for ordered
  for (int i = 0; i < 10; i++) {
#pragma omp ordered
    work(10);
  }
}

static void default_grain(void) {
  profpass_use_default_grain();
  even();
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {{"loops", loops},     {"uneven", uneven},
               {"even", even},       {"barrier", barrier},
               {"nested", nested},   {"teams", teams},
               {"ordered", ordered}, {"default-grain", default_grain}};
  use_test_clock();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    if (argc > 1 && strcmp(argv[1], cases[i].name) == 0)
      cases[i].run();
  return 0;
}
