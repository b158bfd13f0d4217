// Combined constructs, cancellation and detached tasks have their true work and span.
// REPEAT: clang=19,22
// RUN: export OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2 OMP_CANCELLATION=true
// RUN: %clang -O1 -g %omp %plugin -I%include %s -o app
// RUN: check() { PROFPASS_OUT=$1.json ./app $1 2> $1.txt; \
// RUN:   %expect $1.json "workspan.work_ns == $2" "workspan.span_ns == $3" "${@:4}"; }
// RUN: check combined 2000 100 'workspan.parts(part="loop").sum("tasks") == 20'
// RUN: check nested 2000 100
// RUN: check cancelled 115 115
// A thread that goes to sleep just as tasks come may never run them.
// RUN: OMP_WAIT_POLICY=active check detached 1110 1100 'not workspan.upper_bound'

#include "Inputs/clock.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static void combined(void) {
#pragma omp teams distribute parallel for num_teams(2)
  for (int i = 0; i < 20; i++)
    work(100);
}

static void nested(void) {
#pragma omp teams distribute num_teams(2)
  for (int i = 0; i < 4; i++) {
#pragma omp parallel for
    for (int j = 0; j < 5; j++)
      work(100);
  }
}

/* The event of a task that goes on is reported as that task's cancellation. */
static void cancelled(void) {
  omp_event_handle_t event = 0;
#pragma omp taskgroup
  {
#pragma omp task detach(event)
    {
#pragma omp task
      {
        work(10);
#pragma omp cancel taskgroup
      }
#pragma omp taskwait
      omp_fulfill_event(event);
      work(100);
    }
  }
  work(5);
}

/* The dependent task follows the event, which comes after 1,000. */
static void detached(void) {
  static atomic_int ran;
  omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : ran)
  work(10);
#pragma omp task depend(in : ran)
  work(100);
  /* The other thread takes tasks in order, so this one's end shows that the first has detached. */
#pragma omp task
  ran = 1;
  while (!ran)
    usleep(100);
  work(1000);
  omp_fulfill_event(event);
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  use_test_clock();
  if (strcmp(name, "combined") == 0) {
    combined();
  } else if (strcmp(name, "nested") == 0) {
    nested();
  } else {
#pragma omp parallel
#pragma omp single
    strcmp(name, "cancelled") == 0 ? cancelled() : detached();
  }
  return 0;
}
