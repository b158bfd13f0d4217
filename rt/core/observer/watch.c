/* Keeps the list of threads, and reads each one's mark and state. */
#include "rt/core/observer/watch.h"

#include "rt/base/sort.h"
#include "rt/base/value.h"
#include "rt/core/observer/blame.h"
#include "rt/core/observer/calls.h"
#include "rt/core/observer/cost.h"
#include "rt/core/observer/places.h"
#include "rt/core/observer/roles.h"
#include "rt/core/observer/spins.h"
#include "rt/core/observer/times.h"
#include "rt/core/observer/waking.h"
#include "rt/core/probe/threads.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/os/clock.h"
#include "rt/os/scheduler.h"

static bool comes_first(const void *first, const void *second, const void *context) {
  (void)context;
  return ((const struct pp_watched *)first)->tid < ((const struct pp_watched *)second)->tid;
}

static void add_listed(void *list, int64_t tid) {
  struct pp_watched *thread = pp_vector_grow(list, sizeof *thread);
  if (thread)
    *thread = (struct pp_watched){.tid = tid, .first_seen = pp_now(), .still_looks = 1};
}

static void end_thread(struct pp_watch *watch, struct pp_watched *thread) {
  if (thread->table) {
    pp_place_last_times(watch, thread);
    pp_observed_thread_ended(thread->table, thread->tid, thread->cpu_ns);
  }
  pp_close_thread_files(&thread->files);
  thread->table = NULL;
  thread->state = PP_THREAD_ENDED;
}

/* A listing can pass over a thread while others end, so only the kernel's word ends one. */
static void list_threads(struct pp_watch *watch) {
  watch->listed_at_look = watch->looks;
  watch->spare.size = 0;
  pp_list_threads(add_listed, &watch->spare);
  struct pp_watched *listed = watch->spare.data;
  size_t count = watch->spare.size / sizeof *listed;
  pp_sort(listed, count, sizeof *listed / sizeof(int64_t), comes_first, NULL);
  size_t at = 0;
  bool passed_over = false;
  PP_EACH_WATCHED (watch, known) {
    while (at < count && listed[at].tid < known->tid)
      at++;
    if (at < count && listed[at].tid == known->tid)
      listed[at] = *known;
    else if (known->state == PP_THREAD_ENDED || pp_thread_is_gone(known->tid))
      end_thread(watch, known);
    else
      passed_over = true;
  }
  watch->must_list = passed_over;
  if (!passed_over) {
    struct pp_vector old = watch->threads;
    watch->threads = watch->spare;
    watch->spare = old;
  }
}

static void note_entry(struct pp_thread *rows, struct pp_watched *thread) {
  const struct pp_code_place *entry = pp_place_of(thread->said.marks.entry);
  thread->entry = thread->said.marks.entry;
  if (!entry || entry == pp_place_of(0) || thread->tid == pp_process->pid ||
      !pp_site_record((uint32_t)entry->function))
    return;
  struct pp_thread_entries_row *row =
      PP_LIVE_ROW(rows, thread_entries, 0, 0, thread->table->live.number + 1);
  if (pp_has(row->function))
    row->has_others = true;
  else
    row->function = entry->function;
}

static void read_table(const struct pp_watch *watch, struct pp_watched *thread) {
  thread->doing = (struct pp_doing){0};
  if (!thread->table)
    return;
  thread->in_runtime = __atomic_load_n(&thread->table->busy, __ATOMIC_RELAXED);
  thread->cursor = __atomic_load_n(&thread->table->live.cursor, __ATOMIC_ACQUIRE);
  thread->site = thread->cursor->head.id;
  PP_TELL(sampled, thread->table, &thread->doing);
  thread->doing.construct = pp_site_or_none(thread->doing.construct);
  if (thread->doing.team_size > watch->threads.size / sizeof *thread)
    thread->doing.team_size = 0;
}

static void read_marks(struct pp_watched *thread) {
  if (thread->pointer)
    pp_copy_if_mapped(&thread->said, thread->pointer + PP_MARKS_OFFSET,
                      PP_HAS_SHARED_WORD ? sizeof thread->said : sizeof thread->said.marks);
}

/* Those that have slept since the look before last are read only if they turn out to have run. */
static bool is_in_glance(const struct pp_watched *thread) {
  return thread->table && !thread->still_looks && pp_is_ready(thread);
}

void pp_glance_at_threads(struct pp_watch *watch) {
  PP_EACH_WATCHED (watch, thread)
    if (is_in_glance(thread))
      read_table(watch, thread);
  PP_EACH_WATCHED (watch, thread)
    if (is_in_glance(thread))
      read_marks(thread);
}

/* A thread that has woken but has yet to run looks the same as one that still sleeps, so the kernel
 * is asked again, less and less often. Returns whether to ask for its time in the queue too. */
static bool update_state(struct pp_watched *thread, int64_t used_ns, const struct pp_look *look) {
  enum { LONGEST_UNASKED = 16, BUSY_PERCENT = 98 };
  thread->still_looks = used_ns ? 0 : thread->still_looks + 1;
  uint32_t still = thread->still_looks;
  if (thread->state == PP_THREAD_BLOCKED && (still & (still - 1)) && still % LONGEST_UNASKED)
    return false;
  /* One that had all the time that the observer left it is still in the observer's way. */
  int64_t open_ns = look->elapsed_ns - (thread->state == PP_THREAD_DISPLACED ? look->own_ns : 0);
  if (!thread->cpu_ns || look->late || look->has_moved || thread->was_kept_waiting || !used_ns ||
      used_ns * 100 < open_ns * BUSY_PERCENT) {
    thread->state = pp_state_of(thread->tid, thread->cpu_ns + used_ns, &thread->files);
    return true;
  }
  if (used_ns >= look->elapsed_ns - look->own_ns / 2)
    thread->state = PP_THREAD_RUNNING;
  return thread->runs % LONGEST_UNASKED == 0;
}

static int64_t update_queue(struct pp_watched *thread, bool asks) {
  enum { AVERAGED_LOOKS = 16 };
  int64_t all_ns = asks ? pp_queued_ns_of(thread->tid, &thread->files) : PP_ABSENT;
  int64_t queued_ns = all_ns > thread->queued_ns ? all_ns - thread->queued_ns : 0;
  thread->queued_ns += queued_ns;
  thread->recent_queued_ns += (queued_ns - thread->recent_queued_ns) / AVERAGED_LOOKS;
  thread->recent_used_ns += (thread->used_ns - thread->recent_used_ns) / AVERAGED_LOOKS;
  return queued_ns;
}

static void look_at(struct pp_watch *watch, struct pp_watched *thread, struct pp_look *look) {
  thread->before = (struct pp_earlier){!thread->table, thread->state == PP_THREAD_BLOCKED,
                                       thread->said.marks.place, thread->site};
  bool was_read = is_in_glance(thread);
  int64_t cpu_ns = pp_thread_cpu_ns(thread->tid);
  int64_t used_ns = pp_has(cpu_ns) ? cpu_ns - thread->cpu_ns : 0;
  bool asked = pp_has(cpu_ns) && update_state(thread, used_ns, look);
  if (!pp_has(cpu_ns) || thread->state == PP_THREAD_ENDED) {
    watch->must_list = true;
    return end_thread(watch, thread);
  }
  if (!thread->pointer)
    thread->pointer = pp_thread_pointer_of(thread->tid);
  /* One that has blocked since the glance must not seem to have done so in its earlier place. */
  if (used_ns && (!was_read || thread->state == PP_THREAD_BLOCKED)) {
    read_marks(thread);
    if (!thread->table)
      thread->table = pp_observed_thread(thread->tid, thread->first_seen, thread->said.marks.place);
    read_table(watch, thread);
  }
  thread->cpu_ns = cpu_ns;
  thread->has_blockage &= !used_ns;
  thread->runs += used_ns != 0;
  thread->used_ns = pp_least(used_ns, look->elapsed_ns);
  thread->new_queued_ns = update_queue(thread, asked && used_ns && thread->table);
  look->alive_tid = look->alive_tid ? look->alive_tid : thread->tid;
  look->cpu_ns += thread->used_ns;
}

static void record_thread(struct pp_watch *watch, struct pp_watched *thread, struct pp_look *look) {
  if (!thread->table || thread->table->live.finished)
    return;
  if (thread->said.marks.entry != thread->entry)
    note_entry(watch->table, thread);
  pp_place_times(watch, thread, look);
  pp_look_at_calls(watch, thread, look);
}

/* Threads that have long been the same are counted less often. */
static bool has_other_threads(const struct pp_watch *watch, const struct pp_look *look) {
  enum { SETTLED_LOOKS = 64, LOOKS_APART = 4 };
  if (watch->looks > watch->listed_at_look + SETTLED_LOOKS && watch->looks % LOOKS_APART &&
      !look->after_gap)
    return false;
  return pp_count_threads() != (int64_t)(watch->threads.size / sizeof(struct pp_watched)) + 1;
}

void pp_look_at_threads(struct pp_watch *watch, struct pp_look *look) {
  if (watch->must_list || has_other_threads(watch, look))
    list_threads(watch);
  int64_t most_used_ns = 0;
  PP_EACH_WATCHED (watch, thread) {
    if (thread->state != PP_THREAD_ENDED)
      look_at(watch, thread, look);
    pp_raise(&most_used_ns, thread->state != PP_THREAD_ENDED ? thread->used_ns : 0);
  }
  pp_find_fair(watch, look);
  pp_undo_waking(watch, look);
  pp_undo_spins(watch, look);
  if (!pp_recording())
    return;
  PP_EACH_WATCHED (watch, thread)
    record_thread(watch, thread, look);
  /* Threads that slept through most of a gap kept their old roles for that long. */
  int64_t earlier_ns = look->after_gap && watch->looks ? look->elapsed_ns - most_used_ns : 0;
  int64_t stopped_ns = pp_least(look->stopped_ns, earlier_ns);
  if (earlier_ns > stopped_ns)
    pp_blame(watch, earlier_ns - stopped_ns, look->at_ns - most_used_ns - stopped_ns);
  if (stopped_ns)
    pp_blame_stop(watch, stopped_ns, look->at_ns - most_used_ns);
  watch->looks++;
  pp_assign_roles(watch);
  pp_blame(watch, look->elapsed_ns - earlier_ns, look->at_ns);
  pp_measure_cost(watch, look);
}

void pp_forget_descriptors(struct pp_watch *watch) {
  PP_EACH_WATCHED (watch, thread)
    thread->files = (struct pp_thread_files){0};
}
