// Another tool's list in PROFPASS_FILTER switches functions off, and leaves catalogued calls.
// RUN: %clang %flags %s -o app
// RUN: echo 'SCOREP_REGION_NAMES_BEGIN EXCLUDE * INCLUDE kept SCOREP_REGION_NAMES_END' > scorep
// RUN: PROFPASS_FILTER=scorep PROFPASS_OUT=scorep.json ./app
// RUN: %expect scorep.json 'sorted(s.name for s in sites) == ["kept", "usleep"]'
// RUN: printf 'skip *\nfunction kept\n' > own
// RUN: PROFPASS_FILTER=own PROFPASS_OUT=own.json ./app
// RUN: %expect own.json '[s.name for s in sites] == ["kept"]'
#include "../Inputs/support.h"
#include <unistd.h>

static PROFILED void kept(void) {
  usleep(1);
}

PROFILED int main(void) {
  kept();
  return 0;
}
