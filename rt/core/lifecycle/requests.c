/* Carries out the calls of profpass.h. */
#include "rt/core/lifecycle/requests.h"

#include "profpass.h"
#include "rt/base/hash.h"
#include "rt/core/events/families.h"
#include "rt/core/observer/observer.h"
#include "rt/core/output/snapshot.h"
#include "rt/core/probe/contexts.h"
#include "rt/core/probe/frames.h"
#include "rt/core/probe/threads.h"
#include "rt/core/process/process.h"
#include "rt/core/store/filter.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/core/store/store.h"
#include "rt/os/clock.h"

#include <string.h>

static const char *or_empty(const char *text) {
  return text ? text : "";
}

/* One bit, by hash, for each name that began unrecorded: in a pause, or switched off by the filter.
 * An end that matches nothing may be such a region's, so it is not held against the program. */
static uint64_t unrecorded_names;

static uint64_t bit_of(const char *name) {
  return 1ULL << pp_hash_string(0, name) % 64;
}

static bool began_unrecorded(const char *name) {
  return __atomic_load_n(&unrecorded_names, __ATOMIC_RELAXED) & bit_of(name);
}

static void note_unrecorded(const struct profpass_region *region) {
  const char *name = or_empty(region->name);
  if (!began_unrecorded(name))
    __atomic_fetch_or(&unrecorded_names, bit_of(name), __ATOMIC_RELAXED);
}

/* The name may be built at run time, so it is compared even where the place is known. */
static uint32_t region_id(struct pp_thread *thread, const struct profpass_region *region) {
  const char *name = or_empty(region->name);
  struct pp_region_memo *memo = &thread->regions[(unsigned)region->line % PP_REGION_MEMOS];
  if (memo->id && memo->file == region->file && memo->line == (uint32_t)region->line &&
      strcmp(pp_site_key(memo->id)->name, name) == 0)
    return memo->id;
  memo->id = 0;
  memo->file = region->file;
  memo->line = (uint32_t)region->line;
  if (pp_is_filtered(name, name, or_empty(region->file)))
    return 0;
  return memo->id = pp_intern_site(&(struct pp_site_key){
             name, or_empty(region->function), or_empty(region->file), memo->line,
             PROFPASS_KIND_REGION, PROFPASS_ACTIVITY_WORKING, PROFPASS_API_NONE});
}

/* A region may end in another function than it began in, so its frame has no address. */
static int64_t begin_region(struct pp_thread *thread, const struct profpass_region *region) {
  uint32_t id = pp_recording() ? region_id(thread, region) : 0;
  if (!id)
    return 0;
  struct pp_node *node = pp_context(thread, id);
  struct pp_frame *frame = node ? pp_frame_prepare(thread, node, NULL, 1) : NULL;
  if (!frame) {
    pp_count_untimed(id, 1, PP_LOSS_LIMIT);
    return 0;
  }
  node->head.calls++;
  node->head.frame = PP_HERE;
  frame->start = pp_now_if_timing();
  pp_frame_open(thread, frame);
  return (int64_t)frame->token;
}

/* Only regions may stand above the one that ends: calls that are still running must stay open. */
static void end_region(struct pp_thread *thread, const char *name, uint64_t token, uint64_t now) {
  const struct pp_node *inner = thread->live.cursor;
  for (const struct pp_frame *frame = thread->live.top; frame > thread->live.frames; frame--) {
    const struct pp_site_key *open = pp_site_key(frame->node->head.id);
    if (open->kind != PROFPASS_KIND_REGION || frame->node != inner)
      break;
    if (token ? frame->token == token : strcmp(open->name, name) == 0) {
      pp_frame_expose(thread, frame->token, now);
      pp_frame_close(thread, now, PP_ENDS);
      return;
    }
    inner = frame->outer;
  }
  if (pp_recording() && (token || !began_unrecorded(name)))
    pp_lose(PP_LOSS_REGION);
}

static int64_t record(int op, const void *data, int64_t value) {
  uint64_t now = op == PROFPASS_REQUEST_END ? pp_now_if_timing() : 0;
  struct pp_thread *thread = pp_link->table || pp_recording() ? pp_thread_claim() : NULL;
  if (!thread)
    return 0;
  int64_t token = 0;
  if (op == PROFPASS_REQUEST_BEGIN) {
    token = begin_region(thread, data);
  } else if (op == PROFPASS_REQUEST_END) {
    end_region(thread, or_empty(data), (uint64_t)value, now);
  } else {
    uint32_t name = pp_intern_text(or_empty(data));
    struct pp_counters_row *row = PP_LIVE_ROW(thread, counters, name);
    pp_add(&row->value, value);
    pp_add(&row->updates, 1);
  }
  pp_thread_release(thread);
  return token;
}

static bool stopped;

static void set_paused(bool paused) {
  if (stopped)
    return;
  pp_lock();
  __atomic_store_n(&pp_paused, paused, __ATOMIC_RELAXED);
  if (paused)
    pp_threads_interrupt();
  pp_unlock();
  PP_TELL(paused, paused);
}

void pp_stop_recording(void) {
  set_paused(true);
  stopped = true;
  pp_lose(PP_LOSS_COUNTER);
  pp_clock_freeze();
}

/* No thread may write to another's table, so each clears its own at its next probe. */
static void reset(void) {
  pp_lock();
  struct pp_live_header *header = pp_process->header;
  if (header) {
    header->reset = pp_now();
    for (unsigned loss = 0; loss < PP_LOSSES_KNOWN; loss++)
      if (loss != PP_LOSS_FILE)
        header->losses[loss] = 0;
    for (struct pp_live_site *site = header->sites; site; site = site->next)
      site->untimed = 0;
    PP_PUBLISH(header->epoch, header->epoch + 1);
    pp_threads_interrupt();
  } else {
    pp_process_begin();
  }
  pp_unlock();
  PP_TELL(reset, );
}

/* The observer would call the program's clock from a thread that cannot run the program's code. */
static bool set_clock(profpass_clock clock) {
  if (!clock || pp_process->has_probed)
    return false;
  pp_observer_forbid(false);
  pp_lock();
  bool in_time = !pp_process->has_probed;
  if (in_time) {
    pp_store_discard();
    pp_clock_inject(clock);
    pp_process_begin();
  }
  pp_unlock();
  return in_time;
}

static int64_t ask_family(int op, const void *data, int64_t value) {
  int family = op / PP_REQUEST_BLOCK - 1;
  if (family < 0 || family >= PROFPASS_FAMILY_COUNT || !pp_family_load(family) ||
      !pp_families[family]->request)
    return 0;
  return pp_families[family]->request(op % PP_REQUEST_BLOCK, data, value);
}

int64_t pp_request(int op, const void *data, int64_t value) {
  switch (op) {
  case PROFPASS_REQUEST_CONNECTED:
    return 1;
  case PROFPASS_REQUEST_BEGIN: {
    int64_t token = record(op, data, value);
    if (!token)
      note_unrecorded(data);
    return token;
  }
  case PROFPASS_REQUEST_END:
  case PROFPASS_REQUEST_COUNT:
    return record(op, data, value);
  case PROFPASS_REQUEST_PAUSE:
  case PROFPASS_REQUEST_RESUME:
    set_paused(op == PROFPASS_REQUEST_PAUSE);
    return 1;
  case PROFPASS_REQUEST_RESET:
    reset();
    return 1;
  case PROFPASS_REQUEST_REPORT:
    pp_snapshot_now(true);
    return 1;
  case PROFPASS_REQUEST_SET_CLOCK:
    return set_clock(*(const profpass_clock *)data);
  default:
    return ask_family(op, data, value);
  }
}
