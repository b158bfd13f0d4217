// The fork-join calls follow oneTBB's task_group, on any number of threads.
// RUN: %clangxx -std=c++17 -O1 -g %plugin -I%include %s -ltbb -o app
// RUN: for n in 1 4; do PROFPASS_OUT=run.json ./app $n; \
// RUN:   %expect run.json 'workspan.work_ns == 64 * 100 + 63 * 10' 'workspan.span_ns == 160' \
// RUN:     'workspan.spawns == 126' 'workspan.syncs == 63' 'site("sync").calls == 63'; done

#include "Inputs/clock.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>

static void tree(int depth) {
  if (depth == 0)
    return work(100);
  tbb::task_group tasks;
  profpass_group group = PROFPASS_GROUP_INIT;
  for (int i = 0; i < 2; i++)
    tasks.run(PROFPASS_TASK(&group, [depth] { tree(depth - 1); }));
  PROFPASS_SYNC(&group, tasks.wait());
  work(10);
}

int main(int, char **argv) {
  use_test_clock();
  tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                              strtoul(argv[1], nullptr, 10));
  tree(6);
}
