// Calls, total and self time, extremes, percentiles and the tree, under a known clock.
// REPEAT: opt mode=auto,exact
// RUN: %clang %fake %s -o app
// RUN: PROFPASS_MODE=%mode ./app
// RUN: %expect . complete 'threads == 1' 'wall_ns == 5055507' \
// RUN:   'site("leaf").calls == 101' 'site("leaf").total_ns == site("leaf").self_ns == 5050007' \
// RUN:   'site("leaf").min_ns == 7' 'site("leaf").max_ns == 100000' \
// RUN:   'near(site("leaf").p50_ns, 50000, 0.05)' 'near(site("leaf").p99_ns, 99000, 0.05)' \
// RUN:   'site("branch").total_ns == 5055000' 'site("branch").self_ns == 5000' \
// RUN:   'site("main").self_ns == 500' 'not any(s.estimated for s in sites)' \
// RUN:   'sorted((t.calls, t.total_ns) for t in tree) == [(1, 7), (1, 5055507), (100, 5050000), (100, 5055000)]'
#include "../Inputs/support.h"

static PROFILED void leaf(int ns) {
  spend(ns);
}

static PROFILED void branch(int ns) {
  spend(20);
  leaf(ns);
  spend(30);
}

PROFILED int main(void) {
  for (int i = 1; i <= 100; i++)
    branch(i * 1000);
  leaf(7);
  spend(500);
  return 0;
}
