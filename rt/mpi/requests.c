/* The table of open requests: chains by handle, newest first. */
#include "rt/mpi/requests.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
  BUCKET_BITS = 14,
  SHARDS = 64,
  ENTRIES_AT_ONCE = 32,
  /* Code with no probes may complete a request, and so leave its entry behind. */
  MOST_OF_ONE_HANDLE = 64
};

struct entry {
  struct entry *next;
  pp_handle handle;
  uint64_t serial;
  struct pp_mpi_request request;
};

static struct entry *buckets[1 << BUCKET_BITS];
static struct shard {
  _Alignas(64) bool locked;
  struct entry *unused;
} shards[SHARDS];
static uint64_t latest;

/* Below MPI_THREAD_MULTIPLE the program keeps its MPI calls apart, and our hooks with them. */
static bool concurrent(pp_mpi_call *call) {
  return pp_mpi_job.concurrent || pp_on_threads(call);
}

static struct shard *lock(bool shared, unsigned bucket) {
  struct shard *shard = &shards[bucket % SHARDS];
  while (shared && __atomic_test_and_set(&shard->locked, __ATOMIC_ACQUIRE))
    syscall(SYS_sched_yield);
  return shard;
}

static void unlock(struct shard *shard) {
  __atomic_clear(&shard->locked, __ATOMIC_RELEASE);
}

static void drop(struct shard *shard, struct entry **link) {
  struct entry *entry = *link;
  *link = entry->next;
  entry->next = shard->unused;
  shard->unused = entry;
}

static struct entry *new_entry(struct shard *shard) {
  struct entry *block = shard->unused ? NULL : pp_private_alloc(ENTRIES_AT_ONCE * sizeof *block);
  for (unsigned i = 0; block && i < ENTRIES_AT_ONCE; i++) {
    block[i].next = shard->unused;
    shard->unused = &block[i];
  }
  struct entry *entry = shard->unused;
  if (entry)
    shard->unused = entry->next;
  return entry;
}

uint64_t pp_mpi_latest_request(void) {
  return __atomic_load_n(&latest, __ATOMIC_RELAXED);
}

void pp_mpi_post(pp_mpi_call *call, const struct pp_mpi_request *request) {
  pp_mpi_post_handle(pp_request_at(call, 0), concurrent(call), request);
}

void pp_mpi_post_handle(pp_handle handle, bool shared, const struct pp_mpi_request *request) {
  unsigned bucket = pp_mpi_slot((uint64_t)handle, BUCKET_BITS);
  struct shard *shard = lock(shared, bucket);
  unsigned room = shared ? MOST_OF_ONE_HANDLE : 1;
  for (struct entry **link = &buckets[bucket]; *link; link = &(*link)->next) {
    if ((*link)->handle == handle && --room == 0) {
      drop(shard, link);
      break;
    }
  }
  struct entry *entry = new_entry(shard);
  if (entry) {
    uint64_t serial = shared ? __atomic_add_fetch(&latest, 1, __ATOMIC_RELAXED) : ++latest;
    *entry = (struct entry){buckets[bucket], handle, serial, *request};
    buckets[bucket] = entry;
  } else {
    pp_lose(PP_LOSS_ROWS);
  }
  unlock(shard);
}

bool pp_mpi_update_request(pp_mpi_call *call, pp_handle handle, uint64_t serial,
                           enum pp_mpi_event event, struct pp_mpi_request *request) {
  return pp_mpi_update_handle(handle, concurrent(call), serial, event, request);
}

bool pp_mpi_update_handle(pp_handle handle, bool shared, uint64_t serial, enum pp_mpi_event event,
                          struct pp_mpi_request *request) {
  unsigned bucket = pp_mpi_slot((uint64_t)handle, BUCKET_BITS);
  struct shard *shard = lock(shared, bucket);
  struct entry **link = &buckets[bucket];
  while (*link && ((*link)->handle != handle || (*link)->serial > serial))
    link = &(*link)->next;
  struct entry *entry = *link;
  if (entry) {
    *request = entry->request;
    entry->request.cancelling = event == PP_MPI_CANCELS;
    if (event != PP_MPI_CANCELS)
      entry->request.active = event == PP_MPI_STARTS;
    if (event == PP_MPI_FREES || (event == PP_MPI_COMPLETES && !request->persistent))
      drop(shard, link);
  }
  unlock(shard);
  return entry != NULL;
}
