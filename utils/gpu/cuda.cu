// Runs one case on a CUDA device, and prints what it asked for and what its own events measured.
// With a second argument it also prints what CUPTI saw. The script `run` reads the lines.
#include "witness.h"

#include <profpass.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) succeed(call, __LINE__)

enum { NO_DEVICE = 77, ROUNDS = 16, COPY = 32 << 20, FILL = 256 << 20, LONG_US = 2000 };

static struct Asked { long kernels, sent, received, within, uncounted; } asked;
static cudaStream_t first, second;
static cudaGraphExec_t graph;
static cudaEvent_t events[4 * ROUNDS];
static int marks, launches;
static bool only_waits;
static int *runs;
static char *here, *there, *pinned, *pageable;

static void succeed(cudaError_t error, int line) {
  if (error == cudaSuccess)
    return;
  fprintf(stderr, "cuda.cu:%d: %s\n", line, cudaGetErrorString(error));
  exit(1);
}

static __device__ unsigned long long device_ns() {
  unsigned long long ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

// It lasts as many microseconds as its grid is wide.
template <int Instance> __global__ void spin(int *runs) {
  if (blockIdx.x)
    return;
  for (unsigned long long start = device_ns(); device_ns() - start < gridDim.x * 1000ULL;) {
  }
  atomicAdd(runs, 1);
}

template <int Instance = 0> static void launch(unsigned us, cudaStream_t stream) {
  spin<Instance><<<us, 1, 0, stream>>>(runs);
  OK(cudaGetLastError());
  asked.kernels++;
  launches++;
}

template <typename Work> static void timed(cudaStream_t stream, Work work) {
  OK(cudaEventRecord(events[marks++], stream));
  work();
  OK(cudaEventRecord(events[marks++], stream));
}

static void kernels() {
  for (int i = 0; i < ROUNDS; i++)
    timed(first, [] { launch(LONG_US, first); });
}

// CUDA loads this kernel within its launch, so events around that are no measure of it.
static void first_launch() {
  launch<1>(LONG_US, first);
}

static void short_kernels() {
  for (int i = 0; i < 2000; i++)
    launch(2, cudaStreamPerThread);
}

// There are more than a stream takes, so the host waits for about as long as they run.
static void full_stream() {
  timed(first, [] {
    for (int i = 0; i < 2000; i++)
      launch(LONG_US / 4, first);
  });
  only_waits = true;
}

static void two_streams() {
  for (int i = 0; i < ROUNDS; i++) {
    timed(first, [] { launch(LONG_US, first); });
    timed(second, [] { launch(LONG_US / 2, second); });
  }
}

// The data differs each time, as the check for repeats would take its turn between the events.
static void copies(char *host, bool blocking) {
  cudaStream_t stream = blocking ? nullptr : first;
  auto copy = [=](char *to, char *from, size_t size, cudaMemcpyKind kind) {
    timed(stream, [=] {
      OK(blocking ? cudaMemcpy(to, from, size, kind)
                  : cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream));
    });
  };
  for (int i = 0; i < ROUNDS; i++) {
    memset(host, i, COPY);
    copy(here, host, COPY, cudaMemcpyHostToDevice);
    copy(host + COPY, here, COPY / 2, cudaMemcpyDeviceToHost);
    OK(cudaStreamSynchronize(stream));
    asked.sent += COPY;
    asked.received += COPY / 2;
  }
}

static void on_device() {
  for (int i = 0; i < ROUNDS; i++) {
    timed(first, [] { OK(cudaMemsetAsync(here, 1, FILL, first)); });
    timed(first, [] { OK(cudaMemcpyAsync(there, here, FILL, cudaMemcpyDeviceToDevice, first)); });
    asked.within += 2L * FILL;
  }
}

static void graphs() {
  for (int i = 0; i < ROUNDS; i++) {
    timed(first, [] { OK(cudaGraphLaunch(graph, first)); });
    asked.uncounted++;
    launches += 2;
  }
}

// Another stream is busy meanwhile, and profpass's looks at it must not spoil the capture.
static void capture() {
  cudaGraph_t captured;
  launch(LONG_US, second);
  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  launch(LONG_US, first);
  launch(LONG_US, second);
  launch(LONG_US, first);
  OK(cudaStreamEndCapture(first, &captured));
  OK(cudaGraphInstantiate(&graph, captured, 0));
  OK(cudaGraphLaunch(graph, first));
}

// Everything is used once, so that no case but the first launch pays for a start.
static void set_up() {
  OK(cudaMalloc(&runs, sizeof *runs));
  OK(cudaMalloc(&here, FILL));
  OK(cudaMalloc(&there, FILL));
  OK(cudaMallocHost(&pinned, 2 * COPY));
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreate(&second));
  for (cudaEvent_t &event : events)
    OK(cudaEventCreate(&event));
  launches = 0;
  OK(cudaMemcpy(runs, &launches, sizeof launches, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(here, pageable, COPY, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(pageable + COPY, here, COPY, cudaMemcpyDeviceToHost));
  OK(cudaMemcpyAsync(here, pinned, COPY, cudaMemcpyDefault, first));
  OK(cudaMemcpyAsync(pinned + COPY, here, COPY, cudaMemcpyDefault, first));
  OK(cudaMemsetAsync(here, 1, FILL, first));
  OK(cudaMemcpyAsync(there, here, FILL, cudaMemcpyDeviceToDevice, first));
  OK(cudaDeviceSynchronize());
  launch(1, cudaStreamPerThread);
  capture();
  OK(cudaDeviceSynchronize());
}

static void print_events() {
  double ms = 0;
  for (int i = 0; i < marks; i += 2) {
    float each;
    OK(cudaEventElapsedTime(&each, events[i], events[i + 1]));
    ms += each;
  }
  if (marks)
    printf("events.device_ns=%.0f\n", ms * 1e6);
  if (only_waits)
    printf("events.blocked_ns=%.0f\n", ms * 1e6);
}

static void print_result() {
  int ran = -1;
  profpass_pause();
  OK(cudaMemcpy(&ran, runs, sizeof ran, cudaMemcpyDeviceToHost));
  profpass_resume();
  printf("right=%d\n", ran == launches);
}

static const struct {
  const char *name;
  void (*run)();
} cases[] = {{"kernels", kernels},
             {"first-launch", first_launch},
             {"short-kernels", short_kernels},
             {"full-stream", full_stream},
             {"two-streams", two_streams},
             {"pinned-copies", [] { copies(pinned, false); }},
             {"pageable-copies", [] { copies(pageable, true); }},
             {"on-device", on_device},
             {"graphs", graphs},
             {"endings", [] { launch(LONG_US, first); }}};

int main(int argc, char **argv) {
  void (*run)() = nullptr;
  for (const auto &each : cases)
    run = argc > 1 && strcmp(argv[1], each.name) == 0 ? each.run : run;
  if (!run)
    return fprintf(stderr, "usage: %s CASE [cupti]\n", argv[0]), 2;
  if (argc > 2)
    witness_start();
  int count = 0;
  if (cudaError_t error = cudaGetDeviceCount(&count))
    return printf("absent=%s\n", cudaGetErrorString(error)), NO_DEVICE;
  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  printf("device=%s\ngpu=1\n", device.name);
  pageable = static_cast<char *>(malloc(2 * COPY));
  if (!pageable)
    return perror("malloc"), 1;
  memset(pageable, 0xff, 2 * COPY);
  set_up();

  // A reset meets pending work, and so does the exit.
  bool endings = strcmp(argv[1], "endings") == 0;
  if (endings) {
    launch(LONG_US, first);
    OK(cudaDeviceReset());
    set_up();
  }
  asked = Asked();
  witness_forget();
  profpass_reset();
  run();
  OK(cudaDeviceSynchronize());
  witness_print();
  print_events();
  print_result();
  if (endings)
    launch(500 * LONG_US, first);
  printf("asked.kernels=%ld\nasked.bytes_to_device=%ld\nasked.bytes_from_device=%ld\n"
         "asked.bytes_within=%ld\nasked.uncounted=%ld\nasked.untimed=%d\n",
         asked.kernels, asked.sent, asked.received, asked.within, asked.uncounted, endings);
}
