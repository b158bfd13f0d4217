/* The calls that CUDA's runtime and HIP share. The including file defines API(name), and `result`,
 * which keeps the thread's last error by its vendor's rule. */
#include <algorithm>
#include <utility>
#include <vector>

struct Configuration {
  dim3 grid;
  API(Stream_t) stream;
};
static std::vector<Configuration> configurations;

static API(Error_t) blockingCopy(size_t size, mock::Kind kind = mock::WITHIN) {
  mock::submit(nullptr, size, kind);
  return result(mock::await(nullptr));
}

extern "C" {
API(Error_t) API(Malloc)(void **pointer, size_t) {
  *pointer = mock::memory();
  return result(0);
}
API(Error_t) API(MallocManaged)(void **pointer, size_t size, unsigned) {
  return API(Malloc)(pointer, size);
}
API(Error_t) API(Free)(void *) {
  return result(mock::await(nullptr));
}
API(Error_t) API(StreamCreate)(API(Stream_t) * stream) {
  *stream = reinterpret_cast<API(Stream_t)>(new mock::Stream);
  return result(0);
}
API(Error_t)
API(LaunchKernel)(const void *, dim3 grid, dim3, void **, size_t, API(Stream_t) stream) {
  return result(mock::launch(stream, grid.x));
}
API(Error_t)
API(MemcpyAsync)(void *to, const void *from, size_t size, API(MemcpyKind), API(Stream_t) stream) {
  mock::submit(stream, size, mock::wayOf(to, from));
  return result(std::exchange(mock::pageable, false) ? mock::await(stream) : 0);
}
API(Error_t) API(Memcpy)(void *to, const void *from, size_t size, API(MemcpyKind)) {
  return blockingCopy(size, mock::wayOf(to, from));
}
API(Error_t)
API(Memcpy2D)(void *, size_t, const void *, size_t, size_t width, size_t rows, API(MemcpyKind)) {
  return blockingCopy(width * rows);
}
API(Error_t)
API(Memcpy2DAsync)
(void *, size_t, const void *, size_t, size_t width, size_t rows, API(MemcpyKind),
 API(Stream_t) stream) {
  return result(mock::submit(stream, width * rows));
}
API(Error_t) API(Memcpy3DAsync)(const API(Memcpy3DParms) * box, API(Stream_t) stream) {
  return result(mock::submit(stream, box->extent.width * box->extent.height * box->extent.depth));
}
API(Error_t) API(MemcpyToSymbol)(const void *, const void *, size_t size, size_t, API(MemcpyKind)) {
  return blockingCopy(size);
}
API(Error_t)
API(MemcpyFromSymbolAsync)
(void *, const void *, size_t size, size_t, API(MemcpyKind), API(Stream_t) stream) {
  return result(mock::submit(stream, size));
}
API(Error_t)
API(MemcpyPeerAsync)(void *, int, const void *, int, size_t size, API(Stream_t) stream) {
  return result(mock::submit(stream, size));
}
API(Error_t)
API(Memset2DAsync)(void *, size_t, int, size_t width, size_t rows, API(Stream_t) stream) {
  return result(mock::submit(stream, width * rows));
}
API(Error_t) API(Memset3DAsync)(API(PitchedPtr), int, API(Extent) extent, API(Stream_t) stream) {
  return result(mock::submit(stream, extent.width * extent.height * extent.depth));
}
API(Error_t)
API(Memcpy2DToArray)
(API(Array_t), size_t, size_t, const void *, size_t, size_t width, size_t rows, API(MemcpyKind)) {
  return blockingCopy(width * rows);
}
API(Error_t) API(DeviceEnablePeerAccess)(int, unsigned) {
  return result(API(ErrorPeerAccessAlreadyEnabled));
}
// Each look takes the host as long as a submission.
API(Error_t) API(StreamQuery)(API(Stream_t) stream) {
  mock::now += mock::SUBMISSION_NS;
  return result(mock::streamOf(stream).idleAt <= mock::now ? mock::SUCCESS : mock::NOT_READY);
}
API(Error_t) API(SetDevice)(int device) {
  return mock::device = device, result(0);
}
API(Error_t) API(StreamDestroy)(API(Stream_t) stream) {
  return mock::streamOf(stream).destroyed = true, result(0);
}
API(Error_t) API(EventCreate)(API(Event_t) * event) {
  *event = reinterpret_cast<API(Event_t)>(new mock::Event{0, mock::context});
  return result(0);
}
API(Error_t) API(EventRecord)(API(Event_t) event, API(Stream_t) stream) {
  return result(mock::record(event, stream));
}
API(Error_t) API(EventSynchronize)(API(Event_t) event) {
  mock::now = std::max(mock::now, mock::eventOf(event).time);
  return result(0);
}
API(Error_t) API(StreamSynchronize)(API(Stream_t) stream) {
  return result(mock::await(stream));
}
API(Error_t) API(DeviceSynchronize)() {
  return result(mock::await(nullptr));
}
API(Error_t) API(DeviceReset)() {
  mock::context++;
  return result(0);
}
API(Error_t) API(StreamBeginCapture)(API(Stream_t) stream, API(StreamCaptureMode)) {
  mock::streamOf(stream).capturing = ++mock::capturing;
  return result(0);
}
API(Error_t) API(StreamEndCapture)(API(Stream_t) stream, API(Graph_t) * graph) {
  mock::streamOf(stream).capturing = --mock::capturing;
  *graph = reinterpret_cast<API(Graph_t)>(new auto(std::move(mock::streamOf(stream).graph)));
  return result(0);
}
API(Error_t) API(GraphLaunch)(API(GraphExec_t) graph, API(Stream_t) stream) {
  for (const mock::Work &work : *reinterpret_cast<std::vector<mock::Work> *>(graph))
    mock::enqueue(mock::streamOf(stream), work.kind, work.ns);
  mock::now += mock::SUBMISSION_NS;
  return result(0);
}

API(Error_t) INTERNAL(PushCallConfiguration)(dim3 grid, dim3, size_t, API(Stream_t) stream) {
  configurations.push_back({grid, stream});
  return API(Success);
}
API(Error_t) INTERNAL(PopCallConfiguration)(dim3 *grid, dim3 *, size_t *, API(Stream_t) * stream) {
  *grid = configurations.back().grid;
  *stream = configurations.back().stream;
  configurations.pop_back();
  return API(Success);
}
void *INTERNAL(RegisterFatBinary)() {
  return &configurations;
}
void INTERNAL(RegisterFatBinaryEnd)() {}
void INTERNAL(UnregisterFatBinary)() {}
void INTERNAL(RegisterFunction)() {}
}
