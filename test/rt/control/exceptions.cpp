// A function throws, catches and rethrows, and main catches.
// REPEAT: opt
// RUN: %clangxx %fake %s -o app
// RUN: ./app
// RUN: %expect . 'site("thrower").calls == site("rethrower").calls == site("after").calls == 100' \
// RUN:   'site("thrower").total_ns == 1000' 'site("rethrower").total_ns == 1300' \
// RUN:   'site("rethrower").self_ns == 300' 'len(tree) == 4' '"losses" not in report' \
// RUN:   'site("main").self_ns == 0'
#include "../Inputs/support.h"

static PROFILED void thrower() {
  spend(10);
  throw 1;
}

static PROFILED void rethrower() {
  try {
    thrower();
  } catch (int) {
    spend(3);
    throw;
  }
}

static PROFILED void after() {
  spend(1);
}

PROFILED int main() {
  for (int i = 0; i < 100; i++) {
    try {
      rethrower();
    } catch (int) {
      after();
    }
  }
}
