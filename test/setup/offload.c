// The offload flags run a target region on a host device, and a tool hears of it through OMPT.
// RUN: %clang22 %offload22 %s -o app
// RUN: OMP_TARGET_OFFLOAD=mandatory ./app | FileCheck %s
// CHECK: value=42 on_host=0 kernels=1
// LINT-SKIP: the target callbacks are those of LLVM 22's omp-tools.h

#include <omp-tools.h>
#include <omp.h>
#include <stdio.h>

static int kernels;

static void on_submit(ompt_id_t target, ompt_id_t operation, unsigned teams) {
  kernels++;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data) {
  ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  set(ompt_callback_target_submit, (ompt_callback_t)on_submit);
  return 1;
}

static void finalize(ompt_data_t *data) {}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize};
  return &tool;
}

int main(void) {
  int value = 41;
  int on_host = 1;
#pragma omp target map(value, on_host)
  {
    value++;
    on_host = omp_is_initial_device();
  }
  printf("value=%d on_host=%d kernels=%d\n", value, on_host, kernels);
  return 0;
}
