// Offloads that are pending across a fork, a pause, a reset, a report and the exit; sanitized too.
// REQUIRES: opencl
// REPEAT: sanitizer=undefined,address
// RUN: %clang22 -O1 -g -fsanitize=%sanitizer %plugin -I%include %s -o app -lOpenCL
// RUN: export ASAN_OPTIONS=detect_leaks=0
// RUN: mkdir fork && PROFPASS_OUT=fork/%%p.json ./app fork
// RUN: %expect fork 'offload.kernels == 2' 'offload.untimed == 0'
// RUN: PROFPASS_OUT=pause.json ./app pause
// RUN: %expect pause.json 'offload.kernels == 1' 'offload.untimed == 0'
// RUN: PROFPASS_OUT=reset.json ./app reset
// RUN: %expect reset.json 'offload.kernels == 1' 'offload.untimed == 0' 'len(offloads) == 1' \
// RUN:   'offload.device_ns == offloads[0].compute_ns'
//
// Neither a report nor the exit waits for a kernel that never runs.
// RUN: PROFPASS_OUT=exit.json ./app exit 2>&1 | FileCheck %s
// RUN: %expect exit.json 'offload.kernels == 1' 'offload.untimed == 1' '"device_ns" not in offload'
// CHECK-COUNT-2: Device times leave out 1 offload

#include "Inputs/opencl.h"
#include <profpass.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  CHECK(argc == 2);
  start_opencl();
  new_buffer(64, 1);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_event gate = clCreateUserEvent(context, NULL);
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 1, &gate, NULL));
  if (strcmp(argv[1], "exit") == 0) {
    profpass_report();
    return 0;
  }
  if (strcmp(argv[1], "pause") == 0) {
    profpass_pause();
  } else if (strcmp(argv[1], "reset") == 0) {
    profpass_reset();
  } else {
    int status = 1;
    if (fork() == 0)
      exit(0);
    CHECK(wait(&status) > 0 && status == 0);
  }
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(queue));
  return 0;
}
