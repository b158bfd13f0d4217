// On the real clock, where most events take the short way, every task is counted once and the rows
// add up, also after a pause and a reset.
// RUN: export OMP_WAIT_POLICY=passive
// RUN: %clang -O1 -g %omp %plugin -I%include %s -o app
// RUN: for n in 1 2; do OMP_NUM_THREADS=$n PROFPASS_OUT=run.json ./app; \
// RUN:   %expect run.json 'workspan.spawns == 2 * 127' 'workspan.syncs == 127' \
// RUN:     'sites("omp task").sum("calls") == 2 * 127' \
// RUN:     'site("omp taskwait").calls == 127' \
// RUN:     '[part["tasks"] for part in workspan.parts("omp task")] == [127, 127]' \
// RUN:     'near(workspan.parts.sum("work_ns"), workspan.work_ns, 0.01)' \
// RUN:     'near(sum(part.get("critical_ns", 0) for part in workspan.parts), workspan.span_ns, 0.01)'; \
// RUN: done

#include <profpass.h>

static void tree(int depth) { // NOLINT(misc-no-recursion)
  if (!depth)
    return;
#pragma omp task
  tree(depth - 1);
#pragma omp task untied
  tree(depth - 1);
#pragma omp taskwait
}

static void run(int depth) {
#pragma omp parallel
#pragma omp single
  tree(depth);
}

int main(void) {
  run(4);
  profpass_reset();
  profpass_pause();
  run(4);
  profpass_resume();
  run(7);
  return 0;
}
