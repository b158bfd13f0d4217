// The end of a region that began in a pause, or that the filter switches off, is no mistake.
// RUN: %clang %flags %s -o app
// RUN: echo 'skip-file vendor.c' > filter
// RUN: PROFPASS_FILTER=filter ./app
// RUN: %expect . '[s.name for s in sites] == ["step"]' 'site("step").calls == 1' \
// RUN:   '"losses" not in report'
#include "../Inputs/support.h"

int main(void) {
  profpass_pause();
  PROFPASS_BEGIN("step");
  profpass_resume();
  PROFPASS_END("step");
  PROFPASS_BEGIN("step");
  PROFPASS_END("step");
#line 1 "vendor.c"
  PROFPASS_BEGIN("vendored");
  PROFPASS_END("vendored");
  return 0;
}
