// One program for the mocks of CUDA and HIP. Times are in Inputs/mock_device.h.
#ifdef __HIP__
#include <hip/hip_runtime_api.h>
#undef __global__
#define __global__ __attribute__((global))
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif
#include <profpass.h>
#include <stdio.h>

extern "C" uint64_t mock_clock();
extern "C" void mock_tell();
extern "C" void mock_load(unsigned us);
extern "C" void mock_recording(unsigned us);
extern "C" void mock_pageable();
extern "C" void mock_library(void *stream, unsigned us);

namespace physics {
template <typename T> __global__ void scale(T *) {}
} // namespace physics
__global__ void tiny() {}
__global__ void recorded() {}
__global__ void direct() {}

static char host[100000];

static void overlap(char *data, API(Stream_t) first, API(Stream_t) second) {
  printf("launch=%d\n", __LINE__ + 1);
  physics::scale<<<1000, 1, 0, first>>>(data);
  (void)API(MemcpyAsync)(data, host, sizeof host, API(MemcpyDefault), second);
  (void)API(StreamSynchronize)(first);
  (void)API(StreamSynchronize)(second);
}

static void blocking_copy(char *data) {
  (void)API(LaunchKernel)((const void *)direct, 300, 1, nullptr, 0, nullptr);
  (void)API(Memcpy)(host, data, 50000, API(MemcpyDeviceToHost));
}

// A kernel on another stream is still running during the capture, and one is launched within it.
static void graph(char *data, API(Stream_t) captured, API(Stream_t) other) {
  API(Graph_t) graph;
  physics::scale<<<50, 1, 0, other>>>((float *)data);
  (void)API(StreamBeginCapture)(captured, API(StreamCaptureModeGlobal));
  recorded<<<70, 1, 0, captured>>>();
  physics::scale<<<50, 1, 0, other>>>((float *)data);
  (void)API(StreamEndCapture)(captured, &graph);
  for (int i = 0; i < 2; i++)
    (void)API(GraphLaunch)((API(GraphExec_t))graph, captured);
  (void)API(DeviceSynchronize)();
}

static void errors(char *data, API(Stream_t) stream) {
  tiny<<<0, 1, 0, stream>>>();
  printf("failure=%d\n", API(GetLastError)());
  // The source is not what the kind says, and cannot be read.
  (void)API(MemcpyAsync)(data, data + 8192, 8192, API(MemcpyHostToDevice), stream);
  (void)API(MemcpyAsync)(data, host, 8192, API(MemcpyHostToDevice), stream);
  printf("then=%d\n", API(GetLastError)());
}

// Each size is its own, and no pitch or offset is a size.
static void shapes(char *data, API(Stream_t) stream) {
  API(Memcpy3DParms) box = {};
  box.srcPtr.ptr = data;
  box.dstPtr.ptr = host;
  box.extent = {5, 7, 11};
  box.kind = API(MemcpyDefault);
  (void)API(Memcpy2D)(data, 512, host, 256, 100, 3, API(MemcpyHostToDevice));
  (void)API(Memcpy2DAsync)(host, 512, data, 256, 200, 4, API(MemcpyDefault), stream);
  (void)API(Memcpy3DAsync)(&box, stream);
  (void)API(MemcpyToSymbol)((const void *)host, host, 1000, 16, API(MemcpyDefault));
  (void)API(MemcpyFromSymbolAsync)(host, (const void *)host, 2000, 16, API(MemcpyDeviceToHost),
                                   stream);
  (void)API(MemcpyPeerAsync)(data, 1, data, 3, 4000, stream);
  (void)API(Memset2DAsync)(data, 512, 9, 50, 60, stream);
  (void)API(DeviceSynchronize)();
}

// The program tolerates an error and leaves it unread. It then polls, and copies to arrays.
static void polling(char *data, API(Stream_t) stream) {
  (void)API(DeviceEnablePeerAccess)(1, 0);
  (void)API(Memcpy)(data, host, 7000, API(MemcpyDefault));
  (void)API(Memcpy2DToArray)((API(Array_t))data, 1, 2, host, 512, 100, 6, API(MemcpyDefault));
  API(Memcpy3DParms) box = {};
  box.srcPtr.ptr = host;
  box.dstArray = (API(Array_t))data;
  box.extent = {2, 2, 2};
  box.kind = API(MemcpyHostToDevice);
  (void)API(Memcpy3DAsync)(&box, stream);
  (void)API(Memset3DAsync)({data, 512, 10, 10}, 0, {10, 10, 200}, stream);
  int looks = 1;
  while (API(StreamQuery)(stream))
    looks++;
  printf("looks=%d error=%d\n", looks, API(GetLastError)());
}

// The waits are for a device that is no longer current.
static void two_devices(API(Stream_t) first, API(Stream_t) second) {
  API(Event_t) event;
  (void)API(EventCreate)(&event);
  direct<<<100, 1, 0, first>>>();
  (void)API(EventRecord)(event, first);
  tiny<<<300, 1, 0, second>>>();
  (void)API(SetDevice)(1);
  (void)API(EventSynchronize)(event);
  (void)API(StreamSynchronize)(second);
}

// A kernel is still pending when its stream begins a capture, is destroyed, or is reset.
static void endings(API(Stream_t) first, API(Stream_t) second) {
  API(Graph_t) graph;
  API(Event_t) event;
  (void)API(EventCreate)(&event);
  tiny<<<100, 1, 0, first>>>();
  (void)API(StreamBeginCapture)(first, API(StreamCaptureModeRelaxed));
  (void)API(EventSynchronize)(event);
  (void)API(StreamEndCapture)(first, &graph);
  tiny<<<100, 1, 0, second>>>();
  (void)API(StreamDestroy)(second);
  (void)API(DeviceSynchronize)();
  tiny<<<100, 1>>>();
  tiny<<<0, 1>>>();
  (void)API(DeviceReset)();
  direct<<<9, 1>>>();
  (void)API(DeviceSynchronize)();
}

// Each kernel is loaded within its first launch, while the device stands idle. The first is
// also the first to tie the device's clock to the host's, which more launches behind it blur.
static void loading(API(Stream_t) stream, int launches) {
  void *managed;
  (void)API(MallocManaged)(&managed, 100, 1);
  mock_load(30000);
  for (int i = 0; i < launches; i++)
    recorded<<<1000, 1, 0, stream>>>();
  (void)API(StreamSynchronize)(stream);
  mock_load(30000);
  for (int i = 0; i < 2; i++)
    direct<<<1000, 1, 0, stream>>>();
  (void)API(StreamSynchronize)(stream);
  mock_load(30000);
  tiny<<<3, 1, 0, stream>>>();
  (void)API(StreamSynchronize)(stream);
}

// A library's kernel comes before one of the program's, and another before a blocking copy.
static void unseen(char *data, API(Stream_t) stream) {
  (void)API(MemcpyAsync)(data, host, 5000, API(MemcpyHostToDevice), stream);
  mock_library(stream, 50000);
  tiny<<<100, 1, 0, stream>>>();
  (void)API(StreamSynchronize)(stream);
  mock_library(stream, 30000);
  (void)API(Memcpy)(host, data, 5000, API(MemcpyDeviceToHost));
}

// Calls that are meant to return at once wait: for a copy, and then for room in the stream.
static void held_up(char *data, API(Stream_t) stream) {
  direct<<<7000, 1, 0, stream>>>();
  mock_pageable();
  (void)API(MemcpyAsync)(host, data, 6000, API(MemcpyDeviceToHost), stream);
  for (int i = 0; i < 3000; i++)
    tiny<<<15, 1, 0, stream>>>();
  (void)API(StreamSynchronize)(stream);
  for (int i = 0; i < 2000; i++)
    (void)API(Memset2DAsync)(data, 512, 0, 500, 400, stream);
  (void)API(StreamSynchronize)(stream);
}

// A library's kernels fill the stream, so the program's own small ones wait for room.
static void crowded(API(Stream_t) stream) {
  for (int i = 0; i < 3000; i++) {
    if (i % 3 == 0)
      mock_library(stream, 900);
    tiny<<<2, 1, 0, stream>>>();
  }
  (void)API(StreamSynchronize)(stream);
}

int main(int argc, char **argv) {
  (void)profpass_set_clock(mock_clock);
  char *data;
  API(Stream_t) first, second;
  (void)API(Malloc)((void **)&data, sizeof host);
  (void)API(StreamCreate)(&first);
  (void)API(StreamCreate)(&second);
  if (argc > 1 && argv[1][0] == 's')
    return shapes(data, first), 0;
  if (argc > 1 && argv[1][0] == 'p')
    return polling(data, first), 0;
  if (argc > 1 && argv[1][0] == 't')
    return two_devices(first, second), 0;
  if (argc > 1 && argv[1][0] == 'e')
    return endings(first, second), 0;
  if (argc > 1 && argv[1][0] == 'l')
    return loading(first, argc - 1), 0;
  if (argc > 1 && argv[1][0] == 'u')
    return unseen(data, first), 0;
  if (argc > 1 && argv[1][0] == 'h')
    return held_up(data, first), 0;
  if (argc > 1 && argv[1][0] == 'c')
    return crowded(first), 0;
  if (argc > 1) {
    bool many = argv[1][0] == 'm';
    mock_recording(argc > 2 ? 3 : 0);
    for (int i = 0; i < (many ? 2000 : 20); i++)
      tiny<<<many ? 2 : 200, 1, 0, first>>>();
    return API(StreamSynchronize)(first);
  }
  overlap(data, first, second);
  blocking_copy(data);
  graph(data, first, second);
  errors(data, first);
  (void)API(Free)(data);
  (void)API(DeviceReset)();
  tiny<<<9, 1>>>();
  (void)API(DeviceSynchronize)();
  mock_tell();
}
