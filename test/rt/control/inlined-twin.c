// A site that is inlined into itself through a callback is open twice in one machine frame, and is
// not taken for one that a jump has left.
// RUN: %clang %fake %s -o app
// RUN: ./app
// RUN: %expect . 'site("each").calls == 11' 'site("each").total_ns == 100' '"losses" not in report'
#include "../Inputs/support.h"

static inline PROFILED __attribute__((always_inline)) void each(void (*visit)(void)) {
  for (int i = 0; i < 10; i++)
    visit();
}

static void cell(void) {
  spend(1);
}

static inline __attribute__((always_inline)) void row(void) {
  each(cell);
}

int main(void) {
  each(row);
  return 0;
}
