// OpenMP's critical sections and locks have waits and holders too, and none where nobody waits.
// REPEAT: clang=14,22
// RUN: %clang -O2 -g %omp %plugin %s -o app
// RUN: OMP_WAIT_POLICY=passive ./app > out
// RUN: %expect . 'near(site(line=printed("out").enters).wait_ns, printed("out").critical_ns, 0.1)' \
// RUN:   'site(line=printed("out").enters).holder.line == printed("out").inside' \
// RUN:   'near(site(line=printed("out").sets).wait_ns, printed("out").lock_ns, 0.1)' \
// RUN:   'site(line=printed("out").sets).holder.line == printed("out").holds' \
// RUN:   'locks("lock")[0].contended == 1' 'sites(function="alone").sum("contended") == 0' \
// RUN:   'sites(function="alone").sum("acquisitions") == 4 * 1000' '"held_locks" not in report'
// LINT-FLAGS: -fopenmp

#include "Inputs/threads.h"

#include <omp.h>

#define NEXT_LINE(name) printf(#name "=%d\n", __LINE__ + 1)

static omp_lock_t lock, own;
static omp_nest_lock_t nest;
static atomic_int held, announced, total;

static void hold_for_a_while(int round) {
  held = round;
  await(&announced, round);
  nap_ms(200);
}

static void holder(void) {
  NEXT_LINE(inside);
#pragma omp critical(update)
  hold_for_a_while(1);
  NEXT_LINE(holds);
  omp_set_lock(&lock);
  hold_for_a_while(2);
  omp_unset_lock(&lock);
}

static long begin_wait(int round) {
  await(&held, round);
  announced = round;
  return now_ns();
}

static void waiter(void) {
  long waited = -begin_wait(1);
  NEXT_LINE(enters);
#pragma omp critical(update)
  waited += now_ns();
  printf("critical_ns=%ld\n", waited);
  waited = -begin_wait(2);
  NEXT_LINE(sets);
  omp_set_lock(&lock);
  printf("lock_ns=%ld\n", waited + now_ns());
  omp_unset_lock(&lock);
}

static void alone(void) {
  for (int i = 0; i < 1000; i++) {
#pragma omp critical(hinted) hint(omp_sync_hint_uncontended)
    total++;
    omp_set_nest_lock(&nest);
    omp_set_nest_lock(&nest);
    omp_unset_nest_lock(&nest);
    omp_unset_nest_lock(&nest);
    if (omp_test_lock(&own))
      omp_unset_lock(&own);
  }
}

int main(void) {
  omp_init_lock(&lock);
  omp_init_lock(&own);
  omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(2)
  (omp_get_thread_num() ? waiter : holder)();
  alone();
  return total != 1000;
}
