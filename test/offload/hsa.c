// HSA against a mock on Debian's real headers, and against the real library.
// REQUIRES: hsa
// RUN: %clang22 -shared -fPIC %S/Inputs/mock_hsa.c -o libmock.so
// RUN: %clang22 -O2 -g %plugin -I%include %s $PWD/libmock.so -Wl,--no-as-needed -lstdc++ -o app
// RUN: PROFPASS_OUT=run.json ./app
// RUN: %expect run.json 'offload.kernels == 6' 'offload.untimed == 1' \
// RUN:   'offload.bytes_to_device == 1000' 'offload.bytes_from_device == 300' \
// RUN:   'offload.compute_ns == 1000 * (3 * 100 + 40 + 7)' 'offload.device_ns == 347000 + 13000' \
// RUN:   'offload_lines(kernel="triad").sum("kernels") == 6' \
// RUN:   'offload_lines(kernel="triad", kernels=3)[0].queued_ns == 3 * 2000' \
// RUN:   'offload_waits(kernel="triad", offloads=3)[0].wait_ns == 3 * 102000' \
// RUN:   'offload_devices[0].frequency_hz == 10**8' 'offload_devices[0].name == "gfx000"' \
// RUN:   'all(o.device_start_unix_ns - o.start_unix_ns == o.queued_ns for o in offloads if "queued_ns" in o)'
//
// RUN: PROFPASS_OUT=memory.json ./app memory
// RUN: %expect memory.json 'offload.bytes_to_device == 2 * 8192' 'offload.untimed == 0' \
// RUN:   'sum(l.get("bytes_within", 0) for l in offload_lines) == 8192' 'offload.kernels == 0' \
// RUN:   'sum(l.get("repeats", 0) for l in offload_lines) == 1' \
// RUN:   'sum(w.wait_ns for w in offload_waits) == 3 * (2000 + 81920)' \
// RUN:   '[w.offloads for w in offload_waits if "awaited" not in w] == [1]'
//
// RUN: for problem in zero fails; do
// RUN:   MOCK_FREQUENCY=$problem PROFPASS_OUT=$problem.json ./app 2>&1 | FileCheck %s
// RUN:   %expect $problem.json 'offload.kernels == 6' '"device_ns" not in offload'
// RUN: done
// CHECK: profpass: HSA device 0: its clock's frequency {{is zero|could not be read}}
// CHECK: HSA device 0 (gfx000): its clock's frequency
//
// RUN: %clang22 -O2 -g %plugin -I%include -DREAL %s -lhsa-runtime64 -o real
// RUN: PROFPASS_MODE=off ./real > expected.txt
// RUN: PROFPASS_OUT=real.json ./real | diff expected.txt -
// RUN: %expect real.json 'offload.failed == (printed("expected.txt").status != 0)'

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <profpass.h>
#include <stdio.h>

#ifdef REAL
int main(void) {
  printf("status=%d\n", hsa_init());
  return 0;
}
#else
uint64_t mock_clock(void);

static hsa_queue_t *queue;
static uint64_t kernel;
static int64_t written = -1;

static void write_packet(uint32_t grid, hsa_signal_t done) {
  hsa_kernel_dispatch_packet_t *packets = queue->base_address;
  packets[++written % queue->size] =
      (hsa_kernel_dispatch_packet_t){.header = HSA_PACKET_TYPE_KERNEL_DISPATCH,
                                     .grid_size_x = grid,
                                     .kernel_object = kernel,
                                     .completion_signal = done};
}

static void await(hsa_signal_t signal) {
  hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
}

static const hsa_agent_t cpu = {1}, gpu = {2};

// Copies from addresses that the host cannot read; then the runtime starts afresh.
static int other_memory(void *data, hsa_signal_t idle, hsa_signal_t done) {
  static char host[8192];
  void *sources[3];
  hsa_signal_t signals[] = {idle, done};
  hsa_signal_condition_t conditions[] = {HSA_SIGNAL_CONDITION_LT, HSA_SIGNAL_CONDITION_LT};
  hsa_signal_value_t values[] = {1, 1};
  hsa_amd_ipc_memory_attach(&(hsa_amd_ipc_memory_t){0}, sizeof host, 0, NULL, &sources[0]);
  hsa_amd_memory_lock(host, sizeof host, NULL, 0, &sources[1]);
  sources[2] = sources[1];
  for (int i = 0; i < 3; i++) {
    hsa_signal_store_screlease(done, 1);
    hsa_amd_memory_async_copy(data, gpu, sources[i], gpu, sizeof host, 0, NULL, done);
    hsa_amd_signal_wait_any(2, signals, conditions, values, UINT64_MAX, 0, NULL);
  }
  hsa_amd_signal_wait_any(1, signals, conditions, values, 0, 0, NULL);
  hsa_shut_down();
  hsa_init();
  hsa_signal_create(1, 0, NULL, &done);
  hsa_signal_store_screlease(done, 1);
  return 0;
}

int main(int argc, char **argv) {
  static char host[1000];
  hsa_signal_t done, unawaited;
  void *data;
  profpass_set_clock(mock_clock);
  hsa_init();
  hsa_queue_create(gpu, 4, HSA_QUEUE_TYPE_SINGLE, NULL, NULL, 0, 0, &queue);
  hsa_executable_symbol_get_info((hsa_executable_symbol_t){1},
                                 HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel);
  hsa_memory_allocate((hsa_region_t){1}, sizeof host, &data);
  hsa_signal_create(1, 0, NULL, &done);
  hsa_signal_create(1, 0, NULL, &unawaited);
  if (argc > 1)
    return other_memory(data, unawaited, done);
  hsa_amd_memory_async_copy(data, gpu, host, cpu, sizeof host, 0, NULL, done);
  await(done);

  for (int i = 0; i < 3; i++) {
    hsa_signal_store_screlease(done, 1);
    write_packet(100, done);
    hsa_signal_store_screlease(queue->doorbell_signal, written);
    await(done);
  }

  // One ring for three packets, of which one has no signal and so no times.
  hsa_signal_store_screlease(done, 1);
  write_packet(5, (hsa_signal_t){0});
  write_packet(40, unawaited);
  write_packet(7, done);
  hsa_signal_store_screlease(queue->doorbell_signal, written);
  await(done);
  hsa_signal_destroy(unawaited);

  hsa_signal_store_screlease(done, 1);
  hsa_amd_memory_async_copy(host, gpu, data, gpu, 300, 0, NULL, done);
  await(done);
  return hsa_signal_destroy(done);
}
#endif
