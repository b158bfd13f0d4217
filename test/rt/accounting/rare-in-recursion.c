// Samples of recursive calls miss a rare long call inside them. Its time must not count a second
// time, as the outer function's own. Time is invented.
// RUN: %clang %fake %s -o app && ./app
// RUN: %expect . 'site("rare").total_ns == 4 * 50000000' 'site("dispatch").estimated' \
// RUN:   'site("interpret").self_ns < 50000000' \
// RUN:   'near(sites.sum("self_ns"), site("dispatch").total_ns, 0.001)'
#include "../Inputs/support.h"

static void interpret(void);

static PROFILED NOINLINE void rare(void) {
  spend(50000000);
}

static PROFILED NOINLINE void native(long call) {
  spend(20);
  if (call < 0)
    interpret();
  else if (call % 100000 == 77777)
    rare();
}

static PROFILED NOINLINE void dispatch(long call) {
  native(call);
  spend(20);
}

static PROFILED NOINLINE void interpret(void) {
  for (long call = 0; call < 400000; call++) {
    spend(20);
    dispatch(call);
  }
}

int main(void) {
  dispatch(-1);
  return 0;
}
