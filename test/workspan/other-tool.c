// Another OMPT tool keeps working, and the user is told that there is then no work or span. Nor
// is there an account of the cores. The numbers of the tools interface are those of libomp's own
// header.
// REPEAT: clang=22
// RUN: %clang %omp -I%root -DTOOL -shared -fPIC %s -o tool.so
// RUN: %clang %omp %plugin %s -o app
// RUN: OMP_TOOL_LIBRARIES=missing.so:$PWD/tool.so PROFPASS_OUT=named.json ./app 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=NAMED,CHECK
// RUN: %clang %omp -I%root -DTOOL -c %s -o tool.o
// RUN: %clang %omp %plugin %s tool.o -o linked
// RUN: PROFPASS_OUT=linked.json ./linked 2>&1 | FileCheck %s
// RUN: for run in named linked; do \
// RUN:   %expect $run.json '"workspan" not in report' 'site("omp task").calls == 1' \
// RUN:   '"efficiency" not in report and code'; done
// NAMED: OpenMP's events go to {{.*}}tool.so
// CHECK: the other tool runs
// CHECK: No work or span: OpenMP sent profpass no events.

#include <stdio.h>
#include <time.h>

#ifdef TOOL
#include "rt/core/events/ompt_abi.h"

#include <omp-tools.h>

#define SAME(name, value) _Static_assert(ompt_##name == (value), #name);
PP_OMPT_CONSTANTS(SAME)
_Static_assert(sizeof(struct pp_ompt_dependence) == sizeof(ompt_dependence_t), "layout");

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data) {
  return fputs("the other tool runs\n", stderr) >= 0;
}

static void finalize(ompt_data_t *data) {}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
  return &tool;
}
#else
int main(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task
  for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
    ;
  return 0;
}
#endif
