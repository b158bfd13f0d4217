// Every way out by an exception ends the call, also through a handler that does not match.
// REPEAT: clang opt
// RUN: echo 'wait ruled' > rules && PROFPASS_RULES=rules %clangxx %opt %plugin -I%include %s -o app
// RUN: PROFPASS_MODE=exact ./app
// RUN: %expect . 'not open_calls' 'site("thrower").calls == 6' 'site("thrower").total_ns == 6' \
// RUN:   'site("rethrower").total_ns == 22' 'site("rethrower").self_ns == 20' \
// RUN:   'site("mismatched").total_ns == 222' 'site("mismatched").self_ns == 200' \
// RUN:   'sites("ruled").sum("calls") == 4' 'sites("ruled").sum("self_ns") == 4000'
#include "Inputs/ticks.h"

#include <initializer_list>

PROFILE static void thrower() {
  work(1);
  throw 1;
}

PROFILE static void rethrower() {
  try {
    thrower();
  } catch (int) {
    work(10);
    throw;
  }
}

PROFILE static void mismatched() {
  try {
    work(100);
    rethrower();
  } catch (float) {
  }
}

static void ruled() {
  work(1000);
  thrower();
}

static void callsWithoutHandler() {
  ruled();
}

int main() {
  for (int i = 0; i < 2; i++) {
    for (auto *function : {mismatched, callsWithoutHandler}) {
      try {
        function();
      } catch (int) {
        work(10000);
      }
    }
    try {
      ruled();
      ruled(); // shares the first one's landing pad
    } catch (int) {
      work(10000);
    }
  }
}
