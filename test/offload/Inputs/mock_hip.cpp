// A mock of HIP, on the real header.
// LINT-FLAGS: -D__HIP_PLATFORM_AMD__ -std=c++17
#include "mock_device.h"

#include <hip/hip_runtime_api.h>
#include <utility>

// Every call sets it, even one that succeeds.
static hipError_t lastError;
static hipError_t result(int error) {
  return lastError = static_cast<hipError_t>(error);
}

#define API(name) hip##name
#define INTERNAL(name) __hip##name
#include "mock_runtime.h"

extern "C" {
hipError_t hipGetLastError() {
  return std::exchange(lastError, hipSuccess);
}
hipError_t hipPeekAtLastError() {
  return lastError;
}
hipError_t hipGetDevice(int *device) {
  return *device = mock::device, result(0);
}
int hipGetStreamDeviceId(hipStream_t stream) {
  return mock::streamOf(stream).owner;
}
hipError_t hipRuntimeGetVersion(int *version) {
  return *version = HIP_VERSION, result(0);
}
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status) {
  *status = static_cast<hipStreamCaptureStatus>(mock::streamOf(stream).capturing);
  return result(0);
}
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
  *mode = static_cast<hipStreamCaptureMode>(std::exchange(mock::captureMode, *mode));
  return result(0);
}
hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned) {
  *event = reinterpret_cast<hipEvent_t>(new mock::Event{0, mock::context});
  return result(0);
}
hipError_t hipEventDestroy(hipEvent_t event) {
  return delete &mock::eventOf(event), result(0);
}
hipError_t hipEventQuery(hipEvent_t event) {
  const mock::Stream *stream = mock::eventOf(event).stream;
  if (stream->capturing || stream->destroyed)
    mock::die("a query went back to a stream that is capturing or destroyed");
  return result(mock::query(event));
}
hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
  return result(mock::elapsed(ms, start, stop));
}
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr) {
  attributes->memoryType = hipMemoryTypeDevice;
  return result(mock::onDevice(ptr) ? hipSuccess : hipErrorInvalidValue);
}
}
