/* Sets up PoCL for the tests. They share one program, which PoCL then has in its cache. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == CL_SUCCESS)

static const char *source = "kernel void grind(global float *x, int rounds) {"
                            "  for (int i = 0; i < rounds; i++) x[0] = x[0] * 0.5f + 1;"
                            "}";
static const size_t one = 1;
static cl_device_id device;
static cl_context context;
static cl_kernel kernel;

static inline void start_opencl(void) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
  kernel = clCreateKernel(program, "grind", NULL);
}

static inline cl_mem new_buffer(size_t size, int rounds) {
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  OK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
  return buffer;
}
