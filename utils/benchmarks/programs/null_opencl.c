/* As much of OpenCL as a launch needs, for a device that finishes at once. */
#include <stdint.h>
#include <string.h>

static uint64_t clock_ns = 1;

static int answer(void *value, const void *data, size_t size) {
  memcpy(value, data, size);
  return 0;
}

void *clCreateCommandQueue(void) {
  return &clock_ns;
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, const void *offset,
                           const void *global, const void *local, unsigned count, const void *after,
                           void **event) {
  (void)kernel, (void)dimensions, (void)offset, (void)global, (void)local, (void)count, (void)after;
  if (event)
    *event = queue;
  return 0;
}

#define QUERY(name, data, size)                                                                    \
  int name(void *object, unsigned which, size_t room, void *value) {                               \
    (void)object, (void)which, (void)room;                                                         \
    return answer(value, data, size);                                                              \
  }
QUERY(clGetEventInfo, &(int32_t){0}, 4)
QUERY(clGetEventProfilingInfo, &(uint64_t){clock_ns += 100}, 8)
QUERY(clGetCommandQueueInfo, &(uint64_t){1}, 8)
QUERY(clGetDeviceInfo, "null", 5)
QUERY(clGetKernelInfo, "stream_triad", 13)
QUERY(clGetImageInfo, &(uint64_t){1}, 8)

int clRetainEvent(void) {
  return 0;
}

int clReleaseEvent(void) {
  return 0;
}
