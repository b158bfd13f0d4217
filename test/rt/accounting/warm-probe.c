// A warm probe makes no system call, so it takes no lock and maps no memory: the kernel is told to
// kill the process at the first one. The clock is the test's, so that no interrupt makes a call
// long.
// REPEAT: mode=auto,exact,count
// RUN: %clang %fake %s -o app
// RUN: PROFPASS_MODE=%mode ./app
// RUN: %expect $PROFPASS_LIVE_DIR 'site("inner").calls == 2100000' 'site("region").calls == 2100000'
#include "../Inputs/forbid.h"
#include "../Inputs/support.h"
#include <unistd.h>

static PROFILED void inner(void) {
  spend(40);
}

static PROFILED void outer(int count) {
  for (int i = 0; i < count; i++) {
    PROFPASS_SCOPE("region");
    PROFPASS_COUNT("counter", 1);
    inner();
  }
}

int main(void) {
  for (int i = 0; i < 21000; i++) {
    if (i == 1000)
      allow_only(SYS_exit_group);
    outer(100);
  }
  syscall(SYS_exit_group, 0);
}
