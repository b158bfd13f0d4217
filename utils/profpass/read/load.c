/* Merges inputs one at a time, and counts no process twice. */
#include "utils/profpass/read/load.h"

#include "rt/base/buffer.h"
#include "rt/base/hash.h"
#include "rt/profile/live/directory.h"
#include "rt/report/render/views.h"
#include "rt/report/views/mpi/derive.h"
#include "rt/report/views/mpi/jobs.h"
#include "utils/profpass/cli/cli.h"
#include "utils/profpass/read/addresses.h"
#include "utils/profpass/read/live_runs.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The fuller account of a process goes first. But where a job's checkpoints have ranks that no
 * other file has, they count for all of theirs, so that the figures are of one moment. */
enum {
  TURN_NEEDED_CHECKPOINT,
  TURN_COMPLETE,
  TURN_LIVE,
  TURN_INCOMPLETE,
  TURN_CHECKPOINT,
  TURN_COUNT
};

/* A process that is in the result. Pids come round again, so its time tells it apart too. */
struct process {
  uint64_t key;
  int64_t start, end;
  bool exact_start; /* a profile may say only when its first process started */
  const char *path;
  struct process *next; /* with the same key */
};

struct loader {
  struct pp_profile *result;
  void *processes; /* a tsearch tree */
  size_t merged;
  time_t started, shown;
  bool progress;
  bool needs_checkpoints;
  bool unnamed; /* some addresses have yet to be named */
};

void pp_add_source(struct pp_sources *sources, struct pp_source source) {
  if (!(sources->count & (sources->count - 1)))
    sources->at = pp_need(reallocarray(sources->at, 2 * sources->count + 1, sizeof source));
  sources->at[sources->count++] = source;
}

void pp_free_sources(struct pp_sources *sources) {
  for (size_t i = 0; i < sources->count; i++)
    free(sources->at[i].path);
  free(sources->at);
  *sources = (struct pp_sources){0};
}

bool pp_read_source(const struct pp_source *source, bool peek, struct pp_profile *profile,
                    struct pp_read_error *error) {
  struct pp_input input;
  bool ok = pp_input_open(&input, source->path, source->guarded, error) &&
            pp_input_read(&input, peek, profile, error);
  pp_input_close(&input);
  return ok;
}

/* PROFPASS_OUT can give a profile any name, but a half-written one is still under its .tmp name. */
static bool may_be_profile(const char *path, bool guarded) {
  static const char start[] = "{\"format_version\":";
  bool live = pp_ends_with(path, PP_LIVE_SUFFIX);
  if (pp_ends_with(path, ".json") || (live && !guarded))
    return true;
  struct pp_input input = {.descriptor = -1};
  struct pp_read_error error;
  char bytes[sizeof start] = {0};
  bool opened = !strstr(strrchr(path, '/'), ".tmp") && !pp_ends_with(path, PP_UNFINISHED_SUFFIX) &&
                pp_input_open(&input, path, guarded, &error);
  bool is = live ? !input.spent
                 : opened && pread(input.descriptor, bytes, sizeof bytes - 1, 0) > 0 &&
                       strcmp(bytes, start) == 0;
  pp_input_close(&input);
  return is;
}

static int by_path(const void *a, const void *b) {
  return strverscmp(((const struct pp_source *)a)->path, ((const struct pp_source *)b)->path);
}

static bool is_checkpoint(const char *path) {
  return pp_ends_with(path, PP_CHECKPOINT_SUFFIX);
}

static void add_entries(struct pp_sources *sources, const char *path, DIR *directory,
                        bool guarded) {
  for (const struct dirent *entry; (entry = readdir(directory));) {
    char *inner = pp_join_path(path, entry->d_name);
    if (entry->d_name[0] != '.' && may_be_profile(inner, guarded))
      pp_add_source(sources,
                    (struct pp_source){.path = inner, .guarded = guarded, .optional = true});
    else
      free(inner);
  }
}

static void add_jobs(struct pp_sources *sources, const char *path, DIR *directory) {
  rewinddir(directory);
  for (const struct dirent *entry; (entry = readdir(directory));) {
    char *inner = pp_join_path(path, entry->d_name);
    DIR *job = pp_job_directory_length(inner) == strlen(inner) ? opendir(inner) : NULL;
    if (job) {
      add_entries(sources, inner, job, false);
      closedir(job);
    }
    free(inner);
  }
}

size_t pp_job_directory_length(const char *path) {
  size_t length = 0;
  for (const char *at = path; (at = strstr(at, PP_JOB_DIRECTORY_PREFIX)); at++)
    if (at == path || at[-1] == '/')
      length = (size_t)(at - path) + strcspn(at, "/");
  return length;
}

static bool add_path(struct pp_sources *sources, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
    pp_add_source(sources, (struct pp_source){.path = pp_need(strdup(path))});
    return true;
  }
  DIR *directory = opendir(path);
  if (!directory) {
    pp_complain("%s: %s", path, strerror(errno));
    return false;
  }
  size_t first = sources->count;
  add_entries(sources, path, directory, pp_is_live_directory(&status));
  add_jobs(sources, path, directory);
  closedir(directory);
  if (sources->count == first) {
    pp_complain("%s: no profile or live file in this directory", path);
    return false;
  }
  qsort(sources->at + first, sources->count - first, sizeof *sources->at, by_path);
  return true;
}

static int by_key(const void *first, const void *second) {
  uint64_t a = ((const struct process *)first)->key;
  uint64_t b = ((const struct process *)second)->key;
  return (a > b) - (a < b);
}

static void free_processes(void *first) {
  for (struct process *process = first, *next = NULL; process; process = next) {
    next = process->next;
    free(process);
  }
}

static struct process identify(const struct pp_profile *profile,
                               const struct pp_processes_row *row) {
  const struct pp_run_row *run = PP_AT(profile, run, 0);
  uint64_t host = pp_hash_string(0, pp_profile_string(profile, row->host));
  struct process process = {.key = pp_hash_words(host, (const int64_t[]){row->rank, row->pid}, 2),
                            .start = run ? run->started_unix_ns : PP_ABSENT,
                            .exact_start =
                                PP_COUNT(profile, processes) == 1 || pp_has(row->started_unix_ns)};
  process.end = process.start;
  if (pp_has(process.start))
    pp_add(&process.end, run->wall_ns);
  if (pp_has(row->started_unix_ns))
    process.start = row->started_unix_ns;
  return process;
}

static const struct process *find_process(const struct loader *loader, struct process wanted) {
  struct process **found = tfind(&wanted, &loader->processes, by_key);
  for (const struct process *known = found ? *found : NULL; known; known = known->next)
    if (known->exact_start && wanted.exact_start
            ? known->start == wanted.start
            : known->start <= wanted.end && wanted.start <= known->end)
      return known;
  return NULL;
}

static void remember_processes(struct loader *loader, const struct pp_profile *profile,
                               const char *path) {
  PP_EACH_ROW (profile, processes, row) {
    struct process *process = pp_need(malloc(sizeof *process));
    *process = identify(profile, row);
    process->path = path;
    struct process *first =
        *(struct process **)pp_need(tsearch(process, &loader->processes, by_key));
    if (first != process) {
      process->next = first->next;
      first->next = process;
    }
  }
}

static void end_progress(struct loader *loader) {
  if (loader->shown)
    (void)fputs("\r\033[K", stderr);
  loader->shown = 0;
}

static void show_progress(struct loader *loader, size_t total) {
  time_t now = time(NULL);
  if (loader->progress && now > loader->started + 1 && now != loader->shown) {
    (void)fprintf(stderr, "\rprofpass: merged %zu of %zu files", loader->merged, total);
    loader->shown = now;
  }
}

static int64_t ranks_of(const struct pp_profile *profile) {
  return PP_COUNT(profile, run) ? PP_AT(profile, run, 0)->ranks : 1;
}

static bool is_window(const struct pp_profile *profile) {
  return PP_COUNT(profile, run) && pp_has(PP_AT(profile, run, 0)->window_unix_ns);
}

void pp_merge_part(struct pp_profile *all, struct pp_profile *part) {
  if (!PP_COUNT(all, run)) {
    pp_profile_free(all);
    *all = *part;
    *part = (struct pp_profile){0};
    return;
  }
  int64_t ranks = ranks_of(part) > ranks_of(all) ? ranks_of(part) : ranks_of(all);
  pp_profile_thin(all, ranks);
  pp_profile_thin(part, ranks);
  pp_mpi_number_ranks(all, part);
  if (!pp_profile_merge(all, part, 0))
    pp_need(NULL);
}

static bool merge_once(struct loader *loader, struct pp_profile *part,
                       const struct pp_source *source) {
  const char *path = source->path;
  size_t known = 0;
  const char *other = NULL;
  PP_EACH_ROW (part, processes, row) {
    const struct process *process = find_process(loader, identify(part, row));
    known += process != NULL;
    other = process ? process->path : other;
  }
  if (source->turn == TURN_CHECKPOINT) {
    loader->needs_checkpoints |= known < PP_COUNT(part, processes);
    return true;
  }
  if (known && is_checkpoint(other) && source->turn == TURN_LIVE)
    return true;
  if (known) {
    end_progress(loader);
    bool all = known == PP_COUNT(part, processes) || is_checkpoint(other);
    if (all)
      pp_complain("%s is left out: %s has the same run", path, other);
    else
      pp_complain("%s has some of the processes of %s; give only one of them", other, path);
    return all;
  }
  if (loader->merged && is_window(part) != is_window(loader->result)) {
    end_progress(loader);
    return !pp_complain("%s: a window and a whole run cannot be merged", path);
  }
  remember_processes(loader, part, path);
  loader->merged++;
  pp_merge_part(loader->result, part);
  return true;
}

static int turn_of(const struct pp_source *source) {
  struct pp_input input;
  struct pp_read_error error;
  struct pp_profile head = {0};
  if (is_checkpoint(source->path))
    return TURN_CHECKPOINT;
  int turn = TURN_COMPLETE;
  if (pp_input_open(&input, source->path, source->guarded, &error) && input.live)
    turn = TURN_LIVE;
  else if (input.descriptor >= 0 && pp_input_read(&input, true, &head, &error))
    turn = PP_AT(&head, run, 0)->complete > 0 ? TURN_COMPLETE : TURN_INCOMPLETE;
  pp_input_close(&input);
  pp_profile_free(&head);
  return turn;
}

static bool load_source(struct loader *loader, const struct pp_source *source) {
  struct pp_profile part = {0};
  struct pp_read_error error;
  bool ok = pp_read_source(source, false, &part, &error);
  if (ok) {
    loader->unnamed |= pp_ends_with(source->path, PP_KEPT_SUFFIX) || source->turn == TURN_LIVE ||
                       source->turn == TURN_NEEDED_CHECKPOINT;
    ok = merge_once(loader, &part, source);
  } else {
    /* A profile that was damaged past recognition still has its name. */
    const char *name = source->optional ? strrchr(source->path, '/') + 1 : NULL;
    ok = name && error.foreign && !pp_starts_with(name, "profpass.");
    end_progress(loader);
    if (!ok)
      pp_complain("%s: %s", source->path, error.text);
  }
  pp_profile_free(&part);
  return ok;
}

static bool load_in_turns(struct loader *loader, const struct pp_sources *sources) {
  bool ok = true;
  for (int turn = 0; turn < TURN_COUNT; turn++) {
    for (size_t i = 0; ok && !loader->needs_checkpoints && i < sources->count; i++) {
      show_progress(loader, sources->count);
      ok = sources->at[i].turn != turn || load_source(loader, &sources->at[i]);
    }
  }
  end_progress(loader);
  tdestroy(loader->processes, free_processes);
  return ok;
}

static int load_sources(struct pp_sources *sources, struct pp_profile *profile) {
  struct loader loader = {
      .result = profile, .started = time(NULL), .progress = isatty(STDERR_FILENO)};
  for (size_t i = 0; i < sources->count; i++) {
    show_progress(&loader, sources->count);
    sources->at[i].turn = turn_of(&sources->at[i]);
  }
  bool ok = load_in_turns(&loader, sources);
  if (ok && loader.needs_checkpoints) {
    for (size_t i = 0; i < sources->count; i++)
      if (sources->at[i].turn == TURN_CHECKPOINT)
        sources->at[i].turn = TURN_NEEDED_CHECKPOINT;
    pp_profile_free(profile);
    loader =
        (struct loader){.result = profile, .started = loader.started, .progress = loader.progress};
    ok = load_in_turns(&loader, sources);
  }
  if (ok && !loader.merged)
    return pp_complain("no profile or live file among the files of that directory");
  if (ok && loader.unnamed)
    pp_name_live_addresses(profile);
  if (ok)
    pp_profile_normalise(profile);
  return ok ? PP_EXIT_OK : PP_EXIT_ERROR;
}

int pp_load(int count, char *const *paths, struct pp_profile *profile) {
  struct pp_sources sources = {0};
  int status = PP_EXIT_OK;
  for (int i = 0; i < count && !status; i++)
    status = add_path(&sources, paths[i]) ? PP_EXIT_OK : PP_EXIT_ERROR;
  if (!count) {
    pp_find_newest(&sources);
    if (!sources.count)
      status = pp_complain("no run was started from this directory; name a profile, or see "
                           "'profpass runs'");
    else if (sources.count == 1)
      pp_complain("reading %s", sources.at[0].path);
    else
      pp_complain("reading %s and %zu more of its run", sources.at[0].path, sources.count - 1);
  }
  if (!status)
    status = load_sources(&sources, profile);
  pp_free_sources(&sources);
  return status;
}
