// Tail calls ten million deep run in constant stack.
// REPEAT: opt
// RUN: %clang %flags %s -o app
// RUN: ulimit -s 256 && PROFPASS_MODE=exact ./app
// RUN: %expect . 'site("down").calls == 10000001' 'len(tree) == 1'
#include "../Inputs/support.h"

static PROFILED int down(int n) {
  if (!n)
    return 0;
  __attribute__((musttail)) return down(n - 1);
}

int main(void) {
  return down(10000000);
}
