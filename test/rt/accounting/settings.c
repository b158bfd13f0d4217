// The modes and the other settings, good and bad.
// RUN: %clang %flags %s -o app
// RUN: PROFPASS_MODE=count PROFPASS_OUT=count.json ./app
// RUN: %expect count.json 'site("hot").calls == 1000000' 'not any(k.endswith("_ns") for s in sites for k in s)'
// RUN: PROFPASS_MODE=" Exact" PROFPASS_OUT=exact.json ./app
// RUN: %expect exact.json 'site("hot").calls == 1000000' 'not site("hot").estimated' 'overhead_ns > 0' \
// RUN:   'durations.sum("calls") == 1000001'
// RUN: rm *.json
// RUN: PROFPASS_MODE=off ./app 2>&1 | count 0
// RUN: ls | count 1
// RUN: PROFPASS_REPORT=0 PROFPASS_OUT=%%n-%%r-%%h-100%%%%.json ./app 2>&1 | count 0
// RUN: rm "app-0-$(uname -n)-100%%.json"
// RUN: mkdir runs && PROFPASS_OUT=runs ./app && ls runs/profpass.app.*.json
// RUN: PROFPASS_REPORT=0 PROFPASS_OUT=/dev/stdout ./app | cat > piped && %expect piped complete
//
// RUN: PROFPASS_MODE=fast PROFPASS_REPORT=7 PROFPASS_OUT=%%x PROFPASS_FILTER=none ./app 2>&1 \
// RUN:   | FileCheck %s
// RUN: %expect profpass.app.*.json 'mode == "auto"' 'site("hot").calls == 1000000'
// CHECK:      profpass: PROFPASS_MODE=fast is not one of auto, exact, count, off; using the default
// CHECK-NEXT: profpass: PROFPASS_REPORT=7 is not a whole number from 0 to 3
// CHECK-NEXT: profpass: PROFPASS_OUT has a % that is not
// CHECK-NEXT: profpass: {{.*}}none{{.*}}PROFPASS_FILTER is ignored
// CHECK-NEXT: profpass: app |
//
// RUN: printf 'skip *\r\nfunction cold\r\n' > filter
// RUN: PROFPASS_FILTER=filter PROFPASS_OUT=filtered.json ./app
// RUN: %expect filtered.json '[s.name for s in sites] == ["cold"]'
// RUN: PROFPASS_TRACE=1 PROFPASS_MODE=exact PROFPASS_OUT=trace.json ./app
// RUN: %expect trace.json 'len(events) + losses[0].count == 1000001' 'len(events) == 16383'
#include "../Inputs/support.h"

static PROFILED void hot(void) {
  spend(0);
}

static PROFILED void cold(void) {
  spend(0);
}

int main(void) {
  for (int i = 0; i < 1000000; i++)
    hot();
  cold();
  return 0;
}
