/* Gives each thread a table, and keeps it when the thread ends.
 *
 * Past a number of finished threads, a new thread takes over a finished one's table and adds to it,
 * so memory follows the threads alive at once. A table is taken only when the kernel says that its
 * thread is gone: destructors may still run probes after ours. */
#include "rt/core/probe/threads.h"

#include "rt/base/hash.h"
#include "rt/core/events/events.h"
#include "rt/core/probe/contexts.h"
#include "rt/core/probe/frames.h"
#include "rt/core/probe/sampling.h"
#include "rt/core/probe/timings.h"
#include "rt/core/probe/usage.h"
#include "rt/core/process/private.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/store.h"
#include "rt/os/clock.h"
#include "rt/os/scheduler.h"
#include "rt/os/signals.h"
#include "rt/os/system.h"
#include "rt/profile/meaning.h"

#include <errno.h>
#include <pthread.h>

enum {
  KEPT_APART = 64,
  FIRST_FRAMES = 16,
  ADOPTION_TRIES = 16,
  LINK_BLOCK = 4096,
  /* Past these, glibc allocates a key's storage, which a probe must never cause. */
  PREALLOCATED_KEYS = 32
};

static struct pp_thread_link no_link;
_Thread_local struct pp_thread_link *pp_link = &no_link;

static pthread_key_t ending_key;
static bool hears_of_endings;
/* Both go on counting in a forked child, whose first thread still holds its parent's link and
 * tokens. */
static uint32_t threads_ever;
static struct pp_thread_link *free_link;

static struct pp_thread *next_table(const struct pp_thread *thread) {
  struct pp_live_thread *next = thread ? thread->live.next : pp_process->header->threads;
  return (struct pp_thread *)(next && next->observes ? next->next : next);
}

#define EACH_TABLE(thread)                                                                         \
  for (struct pp_thread *thread = next_table(NULL); thread; thread = next_table(thread))

static void note_cpu_time(struct pp_thread *thread) {
  int64_t ns = pp_thread_cpu_ns(thread->live.tid);
  thread->live.cpu_ns = ns < 0 || thread->earlier_cpu_ns < 0 ? -1 : thread->earlier_cpu_ns + ns;
}

static void close_all_frames(struct pp_thread *thread, uint64_t now, enum pp_ending ending) {
  while (thread->live.top > thread->live.frames)
    pp_frame_close(thread, now, ending);
  thread->live.cursor = thread->live.root;
}

/* For a thread that ended with no word, or ran probes after it. Needs the lock. */
static void finish_for(struct pp_thread *thread) {
  if (thread->live.top->start > thread->live.last)
    thread->live.last = thread->live.top->start;
  close_all_frames(thread, thread->live.last, PP_WAS_LOST);
  if (!thread->live.finished || thread->live.last > thread->live.ended)
    thread->live.ended = thread->live.last;
  thread->live.finished = true;
}

static void thread_ending(void *unused) {
  (void)unused;
  struct pp_thread *thread = pp_link->table;
  if (!thread)
    return;
  /* Nothing of the runtime's is on the stack now, even if a handler ended the thread in a probe. */
  thread->busy = 0;
  if (!pp_thread_claim())
    return;
  int saved = errno;
  /* A cancelled thread leaves its mark, and glibc gives its control block to a later one. */
  *pp_own_marks() = (struct profpass_marks){0};
  close_all_frames(thread, pp_now_if_timing(), PP_ENDS);
  PP_TELL(thread_ending, thread);
  pp_note_ending_usage(thread);
  pp_read_own_thread_name(thread->live.name);
  note_cpu_time(thread);
  thread->live.ended = pp_now();
  PP_PUBLISH(thread->live.finished, true);
  __atomic_fetch_add(&pp_process->finished_threads, 1, __ATOMIC_RELAXED);
  pp_thread_release(thread);
  errno = saved;
}

void pp_threads_start(void) {
  if (pthread_key_create(&ending_key, thread_ending) != 0)
    return;
  hears_of_endings = ending_key < PREALLOCATED_KEYS;
  if (!hears_of_endings)
    pthread_key_delete(ending_key);
}

static uint64_t hash_tid(const void *thread) {
  return pp_hash_word(0, ((const struct pp_thread *)thread)->live.tid);
}

/* The kernel uses a number again, so a finished table comes second. Needs the lock. */
static struct pp_thread *find_table(int64_t tid) {
  struct pp_thread *found = NULL;
  struct pp_thread *thread = NULL;
  PP_EACH_CANDIDATE (pp_process->tables, pp_hash_word(0, (uint64_t)tid), thread)
    if (thread->live.tid == tid && (!found || found->live.finished))
      found = thread;
  return found;
}

static struct pp_thread *adopt_table(void) {
  struct pp_process *process = pp_process;
  if (process->thread_count < KEPT_APART)
    return NULL;
  /* Threads can end with no word, so a few are asked after even if none has said so. */
  bool some_finished = process->finished_threads >= KEPT_APART;
  struct pp_thread *thread = process->next_to_adopt;
  for (unsigned seen = 0, tries = 0; seen < process->thread_count && tries < ADOPTION_TRIES;
       seen++) {
    thread = thread && next_table(thread) ? next_table(thread) : next_table(NULL);
    if (!(process->next_to_adopt = thread))
      break;
    bool finished = __atomic_load_n(&thread->live.finished, __ATOMIC_ACQUIRE);
    if (finished != some_finished)
      continue;
    tries++;
    if (!pp_thread_is_gone(thread->live.tid))
      continue;
    __atomic_fetch_sub(&process->finished_threads, finished, __ATOMIC_RELAXED);
    thread->earlier_cpu_ns = finished ? thread->live.cpu_ns : -1;
    finish_for(thread);
    thread->live.earlier_ticks += thread->live.ended - thread->live.started;
    /* What it holds was reset, so the new thread is its first. */
    if (thread->live.epoch != process->header->epoch)
      thread->live.count = 0;
    pp_index_remove(process->tables, thread, hash_tid);
    return thread;
  }
  return NULL;
}

static struct pp_thread *make_table(bool observes) {
  struct pp_process *process = pp_process;
  if ((uintptr_t)free_link % LINK_BLOCK == 0)
    free_link = pp_map_wiped(LINK_BLOCK);
  struct pp_thread *thread = free_link ? pp_store_alloc(sizeof *thread) : NULL;
  struct pp_node *root = thread ? pp_node_new(thread) : NULL;
  struct pp_frame *frames = root ? pp_thread_alloc(thread, FIRST_FRAMES * sizeof *frames) : NULL;
  if (!frames)
    return NULL;
  frames[0] = (struct pp_frame){.node = root, .address = UINTPTR_MAX, .token = UINT64_MAX};
  thread->live.root = thread->live.cursor = thread->last_node = root;
  thread->live.frames = thread->live.top = frames;
  thread->last_frame = frames + FIRST_FRAMES - 1;
  thread->timings_tail = &thread->live.timings;
  thread->rows_tail = &thread->live.rows;
  thread->live.observes = observes;
  thread->live.number = observes ? 0 : process->thread_count++;
  thread->live.epoch = process->header->epoch;
  thread->live.started = pp_now();
  thread->long_ticks = pp_ns_to_ticks(PP_LONG_CALL_NS);
  thread->token = (uint64_t)++threads_ever << PP_TOKEN_THREAD_SHIFT | PP_TOKEN_TIMED;
  thread->random = pp_hash_word(thread->live.started, threads_ever);
  if (pp_settings.trace && pp_timing() && !observes) {
    thread->live.events = pp_store_alloc(PP_EVENT_CAPACITY * sizeof(struct pp_event));
    thread->live.event_capacity = PP_EVENT_CAPACITY;
  }
  thread->link = free_link++;
  thread->link->table = thread;
  PP_PUBLISH(*(process->last_thread ? &process->last_thread->live.next : &process->header->threads),
             &thread->live);
  process->last_thread = thread;
  return thread;
}

/* A thread may work for long before its first probe. It is at least as old as its CPU time. */
static uint64_t start_of_thread(void) {
  bool real_time = pp_timing() && pp_clock.kind != PP_CLOCK_INJECTED;
  int64_t cpu_ns = real_time ? pp_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
  uint64_t now = pp_now();
  uint64_t age = cpu_ns > 0 ? pp_ns_to_ticks((uint64_t)cpu_ns) : 0;
  return age < now - pp_process->started ? now - age : pp_process->started;
}

/* Needs the lock. */
static struct pp_thread *begin_thread(int64_t tid, uint64_t started) {
  struct pp_thread *thread = adopt_table();
  if (!thread && !(thread = make_table(false)))
    return NULL;
  thread->live.tid = (uint32_t)tid;
  thread->live.last = thread->live.started =
      tid == pp_process->pid && !thread->live.count ? pp_process->started : started;
  thread->live.count++;
  thread->live.finished = false;
  thread->live.cpu_ns = -1;
  return pp_private_index_add(&pp_process->tables, thread, hash_tid) ? thread : NULL;
}

/* Needs the lock. */
static struct pp_thread *attach(void) {
  if (!pp_process->pid)
    pp_process_begin();
  if (!pp_process_is_own() || !pp_store_open())
    return NULL;
  int64_t tid = pp_sys_gettid();
  struct pp_thread *thread = find_table(tid);
  if ((!thread || !thread->only_observed || thread->live.finished) &&
      !(thread = begin_thread(tid, start_of_thread())))
    return NULL;
  thread->only_observed = false;
  pp_process->has_probed = true;
  pp_read_own_thread_name(thread->live.name);
  if (hears_of_endings)
    pthread_setspecific(ending_key, thread);
  pp_link = thread->link;
  return thread;
}

struct pp_thread *pp_observed_thread(int64_t tid, uint64_t first_seen, bool is_due) {
  pp_lock();
  struct pp_thread *thread = find_table(tid);
  if (thread && thread->live.finished) {
    thread = NULL;
  } else if (thread && (int64_t)(thread->live.started - first_seen) > 0) {
    thread->live.started = first_seen;
  } else if (!thread && is_due && (thread = begin_thread(tid, first_seen))) {
    thread->only_observed = true;
    pp_read_thread_name(tid, thread->live.name);
  }
  pp_unlock();
  return thread;
}

void pp_observed_thread_ended(struct pp_thread *thread, int64_t tid, int64_t cpu_ns) {
  pp_lock();
  if (thread->only_observed && thread->live.tid == tid && !thread->live.finished) {
    thread->live.cpu_ns = thread->earlier_cpu_ns < 0 ? -1 : thread->earlier_cpu_ns + cpu_ns;
    thread->live.last = pp_now();
    finish_for(thread);
    __atomic_fetch_add(&pp_process->finished_threads, 1, __ATOMIC_RELAXED);
  }
  pp_unlock();
}

struct pp_thread *pp_observer_table(void) {
  pp_lock();
  struct pp_thread *table = pp_store_open() ? make_table(true) : NULL;
  pp_unlock();
  return table;
}

void pp_threads_leave_unattached(void) {
  pp_link = &no_link;
}

/* Open calls count again, from the moment of the reset. Needs the lock. */
static void clear_table(struct pp_thread *thread) {
  thread->live.root->sightings = (struct pp_sightings){0};
  for (struct pp_node *node = thread->live.root->next; node; node = node->next) {
    node->head.calls = node->covered = node->only_counted = 0;
    node->ticks = 0;
    node->head.flags &= ~(uint32_t)(PP_NODE_ESTIMATED | PP_NODE_UNEVEN);
    node->sightings = (struct pp_sightings){0};
    node->seen_call = node->seen_at = node->innermost_ticks = node->until_told = 0;
    pp_sampling_start(node);
  }
  for (struct pp_frame *frame = thread->live.top; frame > thread->live.frames; frame--) {
    frame->start = pp_process->header->reset;
    if (pp_is_continuation(frame->node))
      continue;
    frame->node->head.calls++;
    frame->token = (frame->token | PP_TOKEN_GENERAL) & ~(uint64_t)PP_TOKEN_SAMPLE;
    frame->weight = 1;
    frame->carried = 0;
  }
  pp_timings_clear(thread);
  pp_rows_clear(thread);
  thread->live.event_count = thread->live.earlier_ticks = 0;
  thread->live.untimed_calls = thread->live.samples = thread->live.extra_ticks = 0;
  thread->live.count = 1;
  PP_TELL(cleared, thread);
  PP_PUBLISH(thread->live.epoch, pp_process->header->epoch);
}

/* A handler that interrupts a probe runs deeper on the stack, or on a stack of its own. Otherwise a
 * handler has left the probe by longjmp, and it will never finish. */
static bool is_inside_probe(const struct pp_thread *thread, uintptr_t here) {
  return here < thread->busy || pp_is_off_signal_stack(thread->busy);
}

struct pp_thread *pp_thread_claim_cold(uintptr_t here) {
  struct pp_thread *thread = pp_link->table;
  if (pp_lock_is_mine() || (thread && thread->busy && is_inside_probe(thread, here)))
    return NULL;
  if (thread &&
      thread->live.epoch == __atomic_load_n(&pp_process->header->epoch, __ATOMIC_RELAXED) &&
      (pp_link->active || !pp_recording())) {
    thread->busy = here;
    PP_FENCE();
    return thread;
  }

  pp_lock();
  bool is_new = !pp_link->table;
  thread = is_new ? attach() : pp_link->table;
  if (thread) {
    if (thread->live.epoch != pp_process->header->epoch)
      clear_table(thread);
    thread->busy = here;
    pp_link->active = pp_recording() ? thread : NULL;
  }
  pp_unlock();
  if (thread && is_new) {
    int saved = errno;
    PP_TELL(thread_started, thread);
    errno = saved;
  }
  return thread;
}

void pp_threads_interrupt(void) {
  if (!pp_process->header)
    return;
  EACH_TABLE(thread) {
    __atomic_store_n(&thread->link->active, NULL, __ATOMIC_RELAXED);
  }
}

void pp_threads_take_stock(void) {
  pp_lock();
  EACH_TABLE(thread) {
    if (__atomic_load_n(&thread->live.finished, __ATOMIC_ACQUIRE))
      continue;
    if (pp_thread_is_gone(thread->live.tid)) {
      finish_for(thread);
      __atomic_fetch_add(&pp_process->finished_threads, 1, __ATOMIC_RELAXED);
      continue;
    }
    pp_read_thread_name(thread->live.tid, thread->live.name);
    note_cpu_time(thread);
  }
  pp_process->header->cpu_ns = pp_cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  pp_unlock();
}
