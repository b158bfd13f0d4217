/* A device with streams and events, on a clock that moves only as the calls say. The mocks of CUDA
 * and HIP put their vendors' declarations in front of it.
 *
 * A submission costs the host 5 us. A kernel takes as many microseconds as its grid is wide, and a
 * copy one nanosecond a byte. A stream holds 1,024 commands, events too, and a call that finds it
 * full waits. */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <sys/mman.h>
#include <vector>

namespace mock {

enum { SUCCESS, INVALID_VALUE = 1, INVALID_CONFIGURATION = 9, NOT_READY = 600, CAPTURED = 900 };
enum { SUBMISSION_NS = 5000, DEVICE_BYTES = 1 << 24, RELAXED = 2, DEPTH = 1024 };

inline int device = 3;

enum Kind { KERNEL, SEND, RECEIVE, WITHIN };

struct Work {
  Kind kind;
  uint64_t start, ns;
};

struct Stream {
  uint64_t idleAt = 0;
  std::deque<uint64_t> ends; // of its latest commands
  std::vector<Work> graph;
  bool capturing = false, destroyed = false;
  int owner = device;
};

struct Event {
  uint64_t time;
  unsigned context;
  const Stream *stream = nullptr;
};

inline uint64_t now = 1000000;
inline Stream legacy, perThread;
inline unsigned context = 1, capturing, waits, legacyMarks;
inline int captureMode;
inline bool pageable;
inline uint64_t allIdleAt, loadingNs, recordingNs;
inline std::vector<Work> history;

[[noreturn]] inline void die(const char *reason) {
  fprintf(stderr, "mock: %s\n", reason);
  abort();
}

inline Stream &streamOf(void *handle) {
  auto number = reinterpret_cast<uintptr_t>(handle);
  return number < 2 ? legacy : number == 2 ? perThread : *static_cast<Stream *>(handle);
}

inline uint64_t readyAt(const Stream &stream) {
  uint64_t idle = &stream == &legacy ? allIdleAt : stream.idleAt;
  return idle > now ? idle : now;
}

// Returns when a command that takes `ns` will end.
inline uint64_t admit(Stream &stream, uint64_t ns) {
  if (stream.ends.size() == DEPTH) {
    now = stream.ends.front() > now ? stream.ends.front() : now;
    stream.ends.pop_front();
  }
  return stream.ends.emplace_back(readyAt(stream) + ns);
}

inline void enqueue(Stream &stream, Kind kind, uint64_t ns) {
  (stream.capturing ? stream.graph : history).push_back({kind, readyAt(stream), ns});
  if (!stream.capturing) {
    stream.idleAt = admit(stream, ns);
    allIdleAt = stream.idleAt > allIdleAt ? stream.idleAt : allIdleAt;
  }
}

inline int submit(void *handle, uint64_t ns, Kind kind = WITHIN) {
  enqueue(streamOf(handle), kind, ns);
  now += SUBMISSION_NS;
  return SUCCESS;
}

inline int launch(void *stream, unsigned grid) {
  now += loadingNs;
  loadingNs = 0;
  return grid ? submit(stream, grid * uint64_t{1000}, KERNEL) : INVALID_CONFIGURATION;
}

inline int await(void *handle) {
  waits++;
  now = readyAt(streamOf(handle));
  return SUCCESS;
}

inline Event &eventOf(void *handle) {
  auto &event = *static_cast<Event *>(handle);
  if (event.context != context)
    die("an event was used after its device was reset");
  return event;
}

inline int record(void *event, void *handle) {
  if (streamOf(handle).capturing)
    die("an event went into the program's graph");
  legacyMarks += &streamOf(handle) == &legacy;
  eventOf(event).time = admit(streamOf(handle), 0);
  eventOf(event).stream = &streamOf(handle);
  now += recordingNs;
  return SUCCESS;
}

inline int query(void *event) {
  if (capturing && captureMode != RELAXED)
    die("a query spoiled a capture");
  return eventOf(event).time <= now ? SUCCESS : NOT_READY;
}

inline int elapsed(float *ms, void *from, void *to) {
  *ms = static_cast<float>(static_cast<int64_t>(eventOf(to).time - eventOf(from).time) / 1e6);
  return query(from) ? NOT_READY : query(to);
}

// The host cannot read it.
inline char *memory() {
  static void *pages = mmap(nullptr, DEVICE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return static_cast<char *>(pages);
}

inline bool onDevice(const void *pointer) {
  return pointer >= memory() && pointer < memory() + DEVICE_BYTES;
}

inline Kind wayOf(const void *to, const void *from) {
  return onDevice(to) == onDevice(from) ? WITHIN : onDevice(to) ? SEND : RECEIVE;
}

} // namespace mock

extern "C" uint64_t mock_clock() {
  return mock::now;
}
// The next launch spends this long on loading its kernel.
extern "C" void mock_load(unsigned us) {
  mock::loadingNs = us * uint64_t{1000};
}
// From now on, recording an event costs the host this much.
extern "C" void mock_recording(unsigned us) {
  mock::recordingNs = us * uint64_t{1000};
}
// A launch from a library that was built without the plugin.
extern "C" void mock_library(void *stream, unsigned us) {
  mock::launch(stream, us);
}
// The next copy is to memory that is not pinned, so its call waits for it.
extern "C" void mock_pageable() {
  mock::pageable = true;
}
extern "C" void mock_tell() {
  printf("waits=%u legacy_marks=%u mode=%d\n", mock::waits, mock::legacyMarks, mock::captureMode);
}
