// A program gets the same answers from OpenCL with the plugin as without it.
// REQUIRES: opencl
// RUN: %clang22 -O2 %s -o plain -lOpenCL && ./plain > expected.txt
// RUN: %clang22 -O2 -g %plugin %s -o app -lOpenCL
// RUN: PROFPASS_OUT=run.json ./app | diff expected.txt -
// RUN: %expect run.json 'offload.kernels == 5' 'offload.untimed == 0'
// RUN: PROFPASS_DEVICE_TIMES=0 PROFPASS_OUT=none.json ./app | diff expected.txt -
// RUN: %expect none.json 'offload.kernels == 5' '"device_ns" not in offload'
//
// A plain host may load both the code and OpenCL privately.
// RUN: %clang22 -O2 -g %plugin -shared -fPIC -Dmain=run %s -o module.so -lOpenCL
// RUN: PROFPASS_OUT=loaded.json %python -c 'import ctypes; ctypes.CDLL("./module.so").run()' | diff expected.txt -
// RUN: %expect loaded.json 'offload.kernels == 5' 'offload.untimed == 0'
// RUN: grep -c 'profiling -7' expected.txt | grep -x 4

#include "Inputs/opencl.h"
#include <unistd.h>

static cl_uint references(cl_event event) {
  cl_uint count = 0;
  OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
  return count;
}

static void examine(cl_command_queue queue) {
  cl_ulong list[8] = {0};
  size_t size = 0;
  OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof *list, list, NULL));
  printf("properties %lu\n", list[0]);
  cl_int error = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
  printf("list %d of %zu:", error, size);
  for (size_t i = 0; i < size / sizeof *list; i++)
    printf(" %lu", list[i]);

  // The gate keeps the kernel pending, and would hang any wait that the profiler added.
  cl_event gate = clCreateUserEvent(context, NULL);
  cl_event event;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 1, &gate, &event));
  printf("\nreferences %u\n", references(event));
  printf("error %d\n", clEnqueueNDRangeKernel(queue, kernel, 0, NULL, &one, &one, 0, NULL, NULL));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(queue));
  printf("profiling %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, list, NULL));
  // PoCL's thread lets go of the event a little after the queue is finished.
  for (int tries = 0; references(event) > 2 && tries < 10000; tries++)
    usleep(1000);
  printf("released %d\n", references(event) <= 2);
}

int main(void) {
  start_opencl();
  new_buffer(64, 1);
  const cl_queue_properties empty[] = {0};
  const cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES,
                                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  const cl_queue_properties wrong[] = {12345, 1, 0};
  examine(clCreateCommandQueue(context, device, 0, NULL));
  examine(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL));
  examine(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
  examine(clCreateCommandQueueWithProperties(context, device, empty, NULL));
  examine(clCreateCommandQueueWithProperties(context, device, unordered, NULL));
  cl_int error = 0;
  CHECK(!clCreateCommandQueueWithProperties(context, device, wrong, &error));
  printf("wrong list %d\n", error);
  return 0;
}
