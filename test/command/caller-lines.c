// The flags give lines to sites but not to their callers, so only -g is advised for those.
// RUN: %clang -O1 $(profpass flags) %s -o app && PROFPASS_OUT=flags.json ./app
// RUN: profpass report flags.json | FileCheck %s --implicit-check-not='profpass flags'
// CHECK: in main
// CHECK: For the lines of callers, compile with -g
// RUN: %clang -O1 -g $(profpass flags) %s -o app && PROFPASS_OUT=lines.json ./app
// RUN: profpass report lines.json | not grep 'compile with'
#include <unistd.h>

__attribute__((noinline)) static int nap(void) {
  return usleep(5000) != 0;
}

int main(void) {
  int failed = nap();
  failed += nap();
  return failed != 0;
}
