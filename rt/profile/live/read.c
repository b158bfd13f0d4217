/* Reads a process's live tables as a whole: checks the header, visits each thread, adds up. */
#include "rt/profile/live/read.h"

#include "rt/base/value.h"
#include "rt/os/clock.h"
#include "rt/profile/live/reader.h"
#include "rt/profile/meaning.h"

#include <string.h>

/* What a call costs, in hundredths of two bare clock readings. A counted one costs less in a small
 * loop, and more in real programs. */
enum { TIMED_COST = 110, SAMPLE_COST = 350, COUNTED_COST = 10 };

/* A sound file visits no byte more often than this. */
enum { VISITS = 16 };

static int64_t root_start(const struct pp_live_header *header) {
  return header->root_started_unix_ns > 0 ? header->root_started_unix_ns : PP_ABSENT;
}

static const char *check_header(const struct pp_live_header *header, size_t size, bool has_magic) {
  if (size < offsetof(struct pp_live_header, mode) ||
      (has_magic && memcmp(header->magic, PP_LIVE_MAGIC, sizeof header->magic) != 0))
    return "not a live file, or its header is damaged";
  if (header->version > PP_LIVE_VERSION)
    return "the live file was written by a newer profpass; use that release to read it";
  if (size < sizeof *header)
    return "the live file is cut short";
  if (header->version == 0 || header->mode >= PP_MODES_KNOWN || header->clock >= PP_CLOCKS_KNOWN ||
      !header->rate || header->segment_count - 1 >= PP_MAX_SEGMENTS ||
      header->program[sizeof header->program - 1] || header->host[sizeof header->host - 1] ||
      header->directory[sizeof header->directory - 1] || header->pid <= 0 || header->rank < 0 ||
      header->rank >= header->ranks || header->ranks > INT32_MAX || header->started_unix_ns < 0)
    return "the live file's header is damaged";
  return NULL;
}

const char *pp_live_describe(const void *bytes, size_t size, struct pp_live_info *info) {
  const struct pp_live_header *header = bytes;
  const char *error = check_header(header, size, true);
  if (!error)
    *info = (struct pp_live_info){
        header->program, header->host,       header->directory,      header->pid,
        header->rank,    root_start(header), header->started_unix_ns};
  return error;
}

static uint64_t last_probe(struct pp_live_reader *reader) {
  uint64_t last = reader->header->reset;
  for (const struct pp_live_thread *thread = PP_LIVE_AT(reader, reader->header->threads); thread;
       thread = PP_LIVE_AT(reader, thread->next)) {
    const struct pp_frame *top = PP_LIVE_AT(reader, thread->top);
    uint64_t readings[] = {thread->last, thread->started, top ? top->start : 0};
    for (unsigned i = 0; i < sizeof readings / sizeof *readings; i++)
      last = readings[i] > last ? readings[i] : last;
  }
  return last;
}

/* The writer's clock as it would read now. */
static uint64_t present(const struct pp_live_reader *reader) {
  /* In an old run, a rate that is off by a millionth would move it by milliseconds. */
  if (reader->series && reader->header->clock == PP_CLOCK_CYCLES)
    return pp_cycles();
  int64_t ns = pp_live_bound((int64_t)(pp_monotonic_ns() - reader->header->started_monotonic_ns));
  return reader->header->started +
         (uint64_t)(((unsigned __int128)ns << PP_RATE_SHIFT) / reader->rate);
}

static int64_t overhead_ns(const struct pp_live_reader *reader, const struct pp_live_thread *thread,
                           uint64_t calls, uint64_t timed) {
  unsigned __int128 cost = (unsigned __int128)calls * COUNTED_COST +
                           (unsigned __int128)timed * (TIMED_COST - COUNTED_COST) +
                           (unsigned __int128)thread->samples * SAMPLE_COST;
  uint64_t ticks = (uint64_t)(cost * reader->header->floor_ticks / 100) + thread->extra_ticks;
  return pp_live_ns(reader, pp_live_bound((int64_t)ticks));
}

static uint64_t timed_calls(struct pp_live_reader *reader, const struct pp_live_thread *thread) {
  uint64_t covered = 0;
  for (const struct pp_node *node = PP_LIVE_AT(reader, thread->root); node;
       node = PP_LIVE_AT(reader, node->next))
    covered += node->covered;
  uint64_t untimed = thread->untimed_calls + thread->samples;
  return covered > untimed ? covered - untimed : 0;
}

static void read_thread(struct pp_live_reader *reader, const struct pp_live_thread *thread,
                        struct pp_run_row *run) {
  bool stale = thread->epoch != reader->epoch;
  bool finished = thread->finished;
  if (stale && finished)
    return;
  if (thread->observes) {
    pp_live_read_rows(reader, thread);
    pp_add(&run->overhead_ns, stale ? 0 : overhead_ns(reader, thread, 0, 0));
    pp_add(&run->running_ns, stale || thread->cpu_ns < 0 ? 0 : pp_live_bound(thread->cpu_ns));
    return;
  }
  if (reader->series && reader->series->only_samples)
    return;
  uint64_t end = finished ? thread->ended : reader->now;
  if (finished && thread->last > end)
    end = thread->last;
  int64_t lifetime = pp_live_since(reader, thread->started, end) +
                     (stale ? 0 : pp_live_bound((int64_t)thread->earlier_ticks));
  uint64_t calls = pp_live_read_calls(reader, thread, lifetime);
  pp_live_read_rows(reader, thread);
  if (!stale) {
    pp_live_read_timings(reader, thread);
    pp_live_read_events(reader, thread);
    if (reader->header->clock != PP_CLOCK_INJECTED)
      pp_add(&run->overhead_ns, overhead_ns(reader, thread, calls, timed_calls(reader, thread)));
  }

  char name[sizeof thread->name + 1] = {0};
  memcpy(name, thread->name, sizeof thread->name);
  struct pp_thread_list_row row = {
      .rank = reader->rank,
      .pid = reader->pid,
      .thread = thread->number,
      .name = pp_profile_intern(reader->profile, name),
      .tid = thread->tid,
      .count = stale ? 1 : thread->count,
      .finished = finished,
      .lifetime_ns = pp_has(run->wall_ns) ? pp_live_ns(reader, lifetime) : PP_ABSENT,
      .cpu_ns = thread->cpu_ns < 0 || (reader->file && !finished) || reader->epoch
                    ? PP_ABSENT
                    : thread->cpu_ns};
  pp_profile_add(reader->profile, PP_TABLE_thread_list, &row.rank);
  pp_add(&run->threads, row.count);
  pp_add(&run->thread_ns, row.lifetime_ns);
}

/* Estimates, and a clock that is read at different moments, can put self time out of range. */
static void bound_self(int64_t *self, int64_t total) {
  if (pp_has(*self) && *self < 0)
    *self = 0;
  if (pp_has(*self) && pp_has(total) && *self > total)
    *self = total;
}

/* Waits are timed apart from the calls that hold them. The figure that is no estimate stands; and
 * the total, where nested calls have both counted one wait. */
static void bound_wait(struct pp_site_threads_row *share) {
  if (!pp_has(share->total_ns) || share->wait_ns <= share->total_ns)
    return;
  if (share->estimated > 0)
    share->total_ns = share->wait_ns;
  else
    share->wait_ns = share->total_ns;
}

/* Calls that were too small to time are missing from their site's time. That is then an estimate,
 * or unknown if they would outweigh the others at a nanosecond each. */
static void drop_unknown_totals(struct pp_live_reader *reader) {
  struct pp_profile *profile = reader->profile;
  PP_EACH (struct pp_live_name, name, &reader->names) {
    struct pp_sites_row *site = PP_AT(profile, sites, name->site - 1);
    if (!site || !pp_has(site->total_ns))
      continue;
    pp_raise(&site->estimated, name->only_counted > 0);
    if (name->lacks_total || name->only_counted > site->total_ns)
      site->total_ns = PP_ABSENT;
  }
  PP_EACH_ROW (profile, site_threads, share) {
    const struct pp_sites_row *site = PP_AT(profile, sites, share->site);
    if (site && !pp_has(site->total_ns))
      share->total_ns = PP_ABSENT;
  }
}

static void add_up_sites(struct pp_live_reader *reader) {
  struct pp_profile *profile = reader->profile;
  PP_EACH_ROW (profile, tree, row) {
    if (!pp_has(row->total_ns) && !row->recursive)
      row->self_ns = PP_ABSENT;
    bound_self(&row->self_ns, row->total_ns);
  }
  PP_EACH_ROW (profile, site_threads, share) {
    struct pp_sites_row *site = PP_AT(profile, sites, share->site);
    if (!site)
      continue;
    if (!pp_has(share->total_ns))
      share->self_ns = PP_ABSENT;
    bound_wait(share);
    bound_self(&share->self_ns, share->total_ns);
    pp_add(&site->calls, share->calls);
    pp_add(&site->total_ns, share->total_ns);
    pp_add(&site->self_ns, share->self_ns);
    pp_raise(&site->max_ns, share->max_ns);
    pp_raise(&site->estimated, share->estimated);
    pp_add(&site->bytes_sent, share->bytes_sent);
    pp_add(&site->bytes_received, share->bytes_received);
    pp_add(&site->wait_ns, share->wait_ns);
    pp_add(&site->contended, share->contended);
  }
  const struct pp_live_name *names = reader->names.data;
  for (size_t id = 0; id < reader->names.size / sizeof *names; id++) {
    int64_t untimed = names[id].record ? pp_live_bound((int64_t)names[id].record->untimed) : 0;
    struct pp_sites_row *site =
        untimed ? PP_AT(profile, sites, pp_live_site(reader, (int64_t)id)) : NULL;
    if (!site)
      continue;
    pp_add(&site->calls, untimed);
    site->estimated = pp_has(site->total_ns);
  }
  PP_EACH_ROW (profile, sites, site) {
    site->calls = pp_or_zero(site->calls);
    site->estimated = pp_or_zero(site->estimated);
  }
}

/* To the observer's own. Without the kernel's figure for the process, the samples have its sum. */
static void add_running_time(const struct pp_live_reader *reader, struct pp_run_row *run,
                             int64_t cpu_ns) {
  int64_t sampled_ns = PP_ABSENT;
  PP_EACH_ROW (reader->profile, code, place)
    pp_add(&sampled_ns, place->running_ns);
  int64_t ns = pp_has(cpu_ns) ? cpu_ns : sampled_ns;
  if (pp_has(ns) && pp_has(run->overhead_ns) && reader->header->clock != PP_CLOCK_INJECTED)
    pp_add(&run->running_ns, ns);
  else
    run->running_ns = PP_ABSENT;
  /* In a series, it is the differences that must fit. */
  if (pp_has(run->running_ns) && !reader->series)
    pp_lower(&run->overhead_ns, run->running_ns);
}

static struct pp_vector *earlier_contexts(struct pp_live_series *series, size_t thread) {
  if (!series || (thread == series->threads.size / sizeof(struct pp_vector) &&
                  !pp_vector_grow(&series->threads, sizeof(struct pp_vector))))
    return NULL;
  return thread < series->threads.size / sizeof(struct pp_vector)
             ? (struct pp_vector *)series->threads.data + thread
             : NULL;
}

void pp_live_series_free(struct pp_live_series *series) {
  PP_EACH (struct pp_vector, contexts, &series->threads)
    pp_vector_free(contexts);
  pp_vector_free(&series->threads);
}

static const char *read_process(struct pp_live_reader *reader, bool complete, bool running) {
  static const char *const modes[] = {PP_MODES(PP_NAME_OF)};
  static const char *const clocks[] = {PP_CLOCKS(PP_NAME_OF)};
  const struct pp_live_header *header = reader->header;
  struct pp_profile *profile = reader->profile;
  /* With no clock, nothing says when a dead run ended. */
  bool has_end =
      running || complete || !reader->file || reader->series || header->mode != PP_MODE_COUNT;
  struct pp_run_row run = {
      .program = pp_profile_intern(profile, header->program),
      .mode = pp_profile_intern(profile, modes[header->mode % PP_MODES_KNOWN]),
      .clock = pp_profile_intern(profile, clocks[header->clock % PP_CLOCKS_KNOWN]),
      .directory = pp_profile_intern(profile, header->directory),
      .complete = complete,
      .running = running,
      .checkpoint = PP_ABSENT,
      .root_started_unix_ns = root_start(header),
      .started_unix_ns = header->started_unix_ns,
      .wall_ns = has_end ? pp_live_ns(reader, pp_live_since(reader, header->started, reader->now))
                         : PP_ABSENT,
      .ranks = header->ranks,
      .processes = 1,
      .threads = 0,
      .thread_ns = PP_ABSENT,
      .overhead_ns = PP_ABSENT,
      .running_ns = PP_ABSENT,
      .window_unix_ns = PP_ABSENT};

  pp_live_read_names(reader);
  size_t count = 0;
  for (const struct pp_live_thread *thread = PP_LIVE_AT(reader, header->threads); thread;
       thread = PP_LIVE_AT(reader, thread->next)) {
    reader->earlier = earlier_contexts(reader->series, count++);
    read_thread(reader, thread, &run);
  }
  add_up_sites(reader);
  drop_unknown_totals(reader);
  for (unsigned loss = 0; loss < PP_LOSSES_KNOWN; loss++)
    if (loss != PP_LOSS_FILE || reader->file)
      pp_live_add_loss(reader, loss, header->losses[loss]);

  struct pp_processes_row process = {
      .rank = reader->rank,
      .pid = reader->pid,
      .host = pp_profile_intern(profile, header->host),
      .complete = complete,
      .started_unix_ns = header->started_unix_ns,
      .wall_ns = run.wall_ns,
      .cpu_ns = header->cpu_ns < 0 || (reader->file && !complete) || reader->epoch ? PP_ABSENT
                                                                                   : header->cpu_ns,
      .threads = run.threads,
      .clock_offset_ns = PP_ABSENT};
  add_running_time(reader, &run, process.cpu_ns);
  pp_profile_add(profile, PP_TABLE_processes, &process.rank);
  pp_profile_add(profile, PP_TABLE_run, &run.program);
  pp_vector_free(&reader->names);
  return reader->error ? reader->error : profile->failed ? "out of memory" : NULL;
}

static struct pp_live_reader start_reading(const struct pp_live_header *header,
                                           struct pp_profile *profile) {
  return (struct pp_live_reader){.header = header,
                                 .rate = header->rate ? header->rate : 1,
                                 .epoch = header->epoch,
                                 .rank = header->rank,
                                 .pid = header->pid,
                                 .profile = profile};
}

/* A run that has ended lasted at least until the last reading that found it alive. */
static void continue_series(struct pp_live_reader *reader, struct pp_live_series *series) {
  if (series->epoch != reader->epoch)
    pp_live_series_free(series);
  series->epoch = reader->epoch;
  reader->rate = series->rate = series->rate ? series->rate : reader->rate;
  reader->now = series->now = series->now > reader->now ? series->now : reader->now;
  series->unix_ns = pp_live_instant(reader, reader->now);
}

const char *pp_live_read(const void *bytes, size_t size, bool running, struct pp_profile *profile) {
  return pp_live_read_next(bytes, size, running, NULL, profile);
}

const char *pp_live_read_next(const void *bytes, size_t size, bool running,
                              struct pp_live_series *series, struct pp_profile *profile) {
  const struct pp_live_header *header = bytes;
  /* A process that ends, and cannot remove its file, wipes the magic. */
  const char *error = check_header(header, size, !series || !series->rate);
  if (error)
    return error;
  for (uint64_t i = 0; !running && i < header->segment_count && i < PP_MAX_SEGMENTS; i++) {
    struct pp_segment segment = header->segments[i];
    if (segment.offset != UINT64_MAX &&
        (segment.offset > size || segment.size > size - segment.offset))
      return "the live file is cut short";
  }

  struct pp_live_reader reader = start_reading(header, profile);
  reader.file = bytes;
  reader.size = size;
  reader.series = series;
  reader.budget = (uint64_t)size * VISITS;
  reader.changing = running || header->losses[PP_LOSS_FILE];
  bool complete = header->ended && !running;
  reader.now = complete ? header->ended : last_probe(&reader);
  if (running && header->clock != PP_CLOCK_INJECTED && present(&reader) > reader.now)
    reader.now = present(&reader);
  if (series)
    continue_series(&reader, series);
  error = read_process(&reader, complete && !series, running);
  pp_profile_migrate(profile);
  return error;
}

const char *pp_live_read_own(const struct pp_live_header *header, uint64_t now, bool complete,
                             struct pp_profile *profile) {
  struct pp_live_reader reader = start_reading(header, profile);
  reader.budget = UINT64_MAX / 2;
  reader.changing = true;
  reader.now = now;
  return read_process(&reader, complete, false);
}
