/* A mock of HSA on the real headers: one queue, and a 100 MHz clock that is about to wrap. The
 * host's clock moves only in waits. A packet waits 2 us, and runs for as many as its grid is wide;
 * a copy takes 10 ns a byte. */
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { TICK_NS = 10, PACKETS = 4, GPU = 2, DOORBELL = 15, REGION = 8192 };

struct signal {
  hsa_signal_value_t value;
  uint64_t start, end;
  bool busy, timed, destroyed;
};

static uint64_t now = 1000000, idle_at, read_index;
static bool times_dispatches, times_copies;
static struct signal signals[16] = {{0}};
static unsigned signal_count = 1;
static hsa_kernel_dispatch_packet_t packets[PACKETS];
static hsa_queue_t queue = {
    .base_address = packets, .doorbell_signal = {DOORBELL}, .size = PACKETS};
static char memory[REGION];
static char *shared, *locked, *locked_host; /* the host cannot read the first two */
static const char kernel_name[] = "_Z5triadPd.kd";

uint64_t mock_clock(void) {
  return now;
}

static uint64_t stamp(uint64_t ns) {
  return UINT64_MAX - 101000 + ns / TICK_NS;
}

static struct signal *find(hsa_signal_t handle) {
  struct signal *signal = &signals[handle.handle];
  if (signal->destroyed)
    abort();
  if (signal->busy && signal->end <= now) {
    signal->busy = false;
    signal->value--;
  }
  return signal;
}

static void run(hsa_signal_t handle, uint64_t ns, bool timed) {
  uint64_t start = (idle_at > now ? idle_at : now) + 2000;
  idle_at = start + ns;
  *find(handle) = (struct signal){find(handle)->value, start, idle_at, true, timed, false};
}

hsa_status_t hsa_init(void) {
  return HSA_STATUS_SUCCESS;
}

static char *unreadable(void) {
  return mmap(NULL, REGION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The queue goes, and the next signal gets its doorbell's handle. */
hsa_status_t hsa_shut_down(void) {
  queue = (hsa_queue_t){.size = PACKETS};
  signal_count = DOORBELL;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_lock(void *host_ptr, size_t size, hsa_agent_t *agents, int num_agent,
                                 void **agent_ptr) {
  locked_host = host_ptr;
  *agent_ptr = locked = unreadable();
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_ipc_memory_attach(const hsa_amd_ipc_memory_t *handle, size_t len,
                                       uint32_t num_agents, const hsa_agent_t *mapping_agents,
                                       void **mapped_ptr) {
  *mapped_ptr = shared = unreadable();
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
  const char *frequency = getenv("MOCK_FREQUENCY");
  if (attribute == HSA_SYSTEM_INFO_TIMESTAMP)
    *(uint64_t *)value = stamp(now);
  else if (attribute != HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY || (frequency && *frequency == 'f'))
    return HSA_STATUS_ERROR;
  else
    *(uint64_t *)value = frequency ? 0 : 1000000000 / TICK_NS;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  if (attribute == HSA_AGENT_INFO_NAME)
    memcpy(value, "gfx000", sizeof "gfx000");
  else if (attribute == HSA_AGENT_INFO_DEVICE)
    *(hsa_device_type_t *)value = agent.handle == GPU ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *value) {
  if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH)
    *(uint32_t *)value = sizeof kernel_name - 1;
  else if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_NAME)
    memcpy(value, kernel_name, sizeof kernel_name - 1);
  else
    *(uint64_t *)value = 0x5000;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_segment_size, uint32_t group_segment_size,
                              hsa_queue_t **made) {
  for (int i = 0; i < PACKETS; i++)
    packets[i].header = HSA_PACKET_TYPE_INVALID;
  *made = &queue;
  return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *which) {
  return read_index;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
  signal->handle = signal_count++;
  find(*signal)->value = initial_value;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  find(signal)->destroyed = true;
  return HSA_STATUS_SUCCESS;
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  if (signal.handle != queue.doorbell_signal.handle) {
    find(signal)->value = value;
    return;
  }
  for (; read_index <= (uint64_t)value; read_index++) {
    hsa_kernel_dispatch_packet_t *packet = &packets[read_index % PACKETS];
    run(packet->completion_signal, packet->grid_size_x * UINT64_C(1000), times_dispatches);
    packet->header = HSA_PACKET_TYPE_INVALID;
  }
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t signal) {
  return find(signal)->value;
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compare_value,
                                             uint64_t timeout_hint,
                                             hsa_wait_state_t wait_state_hint) {
  if (find(signal)->busy)
    now = find(signal)->end;
  return find(signal)->value;
}

uint32_t hsa_amd_signal_wait_any(uint32_t count, hsa_signal_t *list, hsa_signal_condition_t *conds,
                                 hsa_signal_value_t *values, uint64_t timeout_hint,
                                 hsa_wait_state_t wait_hint, hsa_signal_value_t *satisfying_value) {
  for (uint32_t i = 0; i < count; i++) {
    if (find(list[i])->busy) {
      now = find(list[i])->end;
      return i;
    }
  }
  return UINT32_MAX;
}

hsa_status_t hsa_memory_allocate(hsa_region_t region, size_t size, void **ptr) {
  *ptr = memory;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info,
                                  void *(*alloc)(size_t), uint32_t *num_agents_accessible,
                                  hsa_agent_t **accessible) {
  info->type = ptr == memory   ? HSA_EXT_POINTER_TYPE_HSA
               : ptr == shared ? HSA_EXT_POINTER_TYPE_IPC
               : ptr == locked ? HSA_EXT_POINTER_TYPE_LOCKED
                               : HSA_EXT_POINTER_TYPE_UNKNOWN;
  info->agentBaseAddress = (void *)ptr;
  info->hostBaseAddress = ptr == locked ? locked_host : NULL;
  info->sizeInBytes = REGION;
  info->agentOwner.handle = GPU;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal) {
  run(completion_signal, size * 10, times_copies);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *which, int enable) {
  times_dispatches = enable;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable) {
  times_copies = enable;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *time) {
  time->start = stamp(find(signal)->start);
  time->end = stamp(find(signal)->end);
  return find(signal)->timed ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
  time->start = stamp(find(signal)->start);
  time->end = stamp(find(signal)->end);
  return find(signal)->timed && agent.handle == GPU ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}
