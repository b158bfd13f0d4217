/* Expands PROFPASS_OUT into a name that replaces no other run's profile, or sums short runs. */
#include "rt/core/files/profile_file.h"

#include "rt/base/buffer.h"
#include "rt/base/value.h"
#include "rt/core/files/gather.h"
#include "rt/core/files/writing.h"
#include "rt/core/process/process.h"
#include "rt/os/files.h"
#include "rt/os/settings.h"
#include "rt/os/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

struct pp_destination pp_own_destination(void) {
  return (struct pp_destination){pp_settings.directory, pp_settings.out,       pp_process->pid,
                                 pp_process->is_child,  pp_process->ranks > 1, false};
}

static bool has_field(const char *pattern, char field) {
  for (; (pattern = strchr(pattern, '%')) && pattern[1]; pattern += 2)
    if (pattern[1] == field)
      return true;
  return false;
}

static void expand(struct pp_buffer *path, const char *pattern, const struct pp_profile *profile,
                   int64_t pid) {
  const struct pp_run_row *run = PP_AT(profile, run, 0);
  const struct pp_processes_row *first = PP_AT(profile, processes, 0);
  for (; *pattern; pattern++) {
    char plain[2] = {*pattern, 0};
    char field = *pattern == '%' ? *++pattern : 0;
    PP_APPEND(path, field == 'n'   ? pp_profile_string(profile, run ? run->program : PP_ABSENT)
                    : field == 'p' ? PP_DIGITS(pid)
                    : field == 'h' ? pp_profile_string(profile, first ? first->host : PP_ABSENT)
                    : field == 'r' ? PP_DIGITS(first ? first->rank : 0)
                                   : plain);
  }
}

static mode_t type_of(const char *path, int flags) {
  struct stat status;
  return pp_sys_newfstatat(AT_FDCWD, path, &status, flags) == 0 ? status.st_mode & S_IFMT : 0;
}

/* Renaming over /dev/null or /dev/stdout would destroy them. */
bool pp_is_stream(const char *path) {
  mode_t type = type_of(path, AT_SYMLINK_NOFOLLOW);
  if (type == S_IFLNK)
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
  return type == S_IFCHR || type == S_IFIFO || type == S_IFSOCK || type == S_IFBLK;
}

/* Inserts a label and a number before the extension. */
static void add_number(struct pp_buffer *path, const char *label, int64_t number) {
  bool json = pp_ends_with(path->text, ".json");
  path->length -= json ? strlen(".json") : 0;
  PP_APPEND(path, label, PP_DIGITS(number), json ? ".json" : "");
}

/* Appends the path. Its other fields come from the profile's run and first process. Returns whether
 * the path is meant for this run alone. */
static bool name_profile(const struct pp_profile *profile, struct pp_destination to,
                         struct pp_buffer *path) {
  const char *pattern = *to.pattern ? to.pattern : PP_DEFAULT_OUT;
  bool has_pid = has_field(pattern, 'p');
  if (*pattern != '/')
    pp_append_path(path, to.directory, "");
  expand(path, pattern, profile, to.pid);
  if (pp_is_stream(path->text))
    return false;
  bool in_directory = type_of(path->text, 0) == S_IFDIR;
  if (in_directory)
    expand(path, path->text[path->length - 1] == '/' ? PP_DEFAULT_OUT : "/" PP_DEFAULT_OUT, profile,
           to.pid);
  else if (!has_pid && to.is_child)
    add_number(path, ".", to.pid);
  /* A pid does not tell ranks apart: it repeats from host to host. */
  if (to.some_ranks && !has_field(pattern, 'r') && PP_COUNT(profile, processes))
    add_number(path, ".rank", PP_AT(profile, processes, 0)->rank);
  return has_pid || in_directory || to.is_child;
}

/* Pids come round again, and each pid namespace starts at 1. The run's start tells them apart. */
static bool store_file(const struct pp_profile *profile, struct pp_buffer *path, bool for_one_run) {
  char name[PATH_MAX];
  struct pp_buffer temporary = PP_BUFFER(name);
  pp_name_temporary(&temporary, path->text);
  bool may_replace = !for_one_run || strcmp(path->text, pp_process->profile_path) == 0;
  if (!pp_write_new_file(AT_FDCWD, name, 0644, profile))
    return false;
  if (!may_replace && pp_rename_if_new(AT_FDCWD, name, path->text))
    return true;
  if (!may_replace)
    add_number(path, ".", pp_or_zero(PP_AT(profile, run, 0)->started_unix_ns));
  return pp_put_in_place(AT_FDCWD, name, path->text, true);
}

/* A test suite or a script that starts thousands of short programs must not leave a file for each.
 * Past a number of them in one directory, which alone shows the burst, they are summed in one. */
#define PREFIX "profpass."
#define SUM PREFIX "short-runs"

enum {
  SHORT_NS = 100 * 1000 * 1000,
  BURST_PROFILES = 256, /* within BURST_S, and with no pause of PAUSE_S since */
  BURST_S = 600,
  PAUSE_S = 10,
  MOST_NAMES = 16384,      /* that are looked at in a directory */
  LARGEST_SUM = 128 << 10, /* each run reads and writes it */
  TRIES = 200
};

static bool is_recent(int directory, const char *name, int seconds, struct stat *status) {
  return pp_sys_newfstatat(directory, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
         llabs(pp_unix_ns() - pp_modified_ns(status)) < seconds * 1000000000LL;
}

static bool has_many_profiles(int directory, bool recent_ones) {
  struct pp_listing listing = pp_start_listing(directory);
  struct stat status;
  const char *name = NULL;
  int count = 0;
  for (int i = 0; i < MOST_NAMES && count < BURST_PROFILES && (name = pp_next_name(&listing)); i++)
    count += pp_starts_with(name, PREFIX) && pp_ends_with(name, ".json") &&
             (!recent_ones || is_recent(directory, name, BURST_S, &status));
  return count == BURST_PROFILES;
}

static bool is_in_burst(int directory) {
  struct stat status;
  return is_recent(directory, ".", PAUSE_S, &status) &&
         (is_recent(directory, SUM ".json", PAUSE_S, &status) ||
          (has_many_profiles(directory, false) && has_many_profiles(directory, true)));
}

static bool write_sum(int directory, struct pp_profile *sum, const struct pp_profile *run,
                      bool exists) {
  pp_profile_sum(sum, run);
  struct pp_run_row *row = PP_AT(sum, run, 0);
  if (row && strcmp(pp_profile_string(sum, row->program),
                    pp_profile_string(run, PP_AT(run, run, 0)->program)) != 0)
    row->program = pp_profile_intern(sum, "short runs");
  char temporary[PP_LIVE_NAME_SIZE];
  pp_name_temporary(&PP_BUFFER(temporary), "");
  return pp_write_new_file(directory, temporary, 0644, sum) &&
         pp_put_in_place(directory, temporary, SUM ".json", exists);
}

/* Returns false if another run got in the way. A sum that is large, or an earlier burst's, is put
 * by under a name of its own. */
static bool try_to_add(int directory, const struct pp_profile *run) {
  struct pp_gathering sum = {.directory = directory};
  struct stat status;
  bool exists =
      pp_gather_file(&sum, &(struct pp_live_entry){.kind = PP_LIVE_KEPT, .name = SUM ".json"});
  bool added = false;
  if (!exists) {
    added = pp_sys_faccessat(directory, SUM ".json", F_OK) != 0 &&
            write_sum(directory, &sum.profile, run, false);
  } else if (is_recent(directory, SUM ".json", PAUSE_S, &status) && status.st_size < LARGEST_SUM) {
    added = write_sum(directory, &sum.profile, run, true);
  } else {
    char name[PP_LIVE_NAME_SIZE];
    PP_APPEND(&PP_BUFFER(name), SUM ".", PP_DIGITS(pp_unix_ns()), ".json");
    pp_sys_renameat(directory, SUM ".json", directory, name);
  }
  pp_gathering_end(&sum, false);
  return added;
}

/* If the profile is such a run's, adds it to the sum, and replaces `path` with the sum's. */
static bool add_to_short_runs(const struct pp_profile *profile, const char *directory,
                              struct pp_buffer *path) {
  const struct pp_run_row *run = PP_AT(profile, run, 0);
  int fd = run->wall_ns < SHORT_NS && run->ranks <= 1 && !PP_COUNT(profile, events)
               ? pp_sys_openat(AT_FDCWD, directory, O_DIRECTORY | O_CLOEXEC, 0)
               : -1;
  if (fd < 0)
    return false;
  bool added = false;
  for (int i = is_in_burst(fd) ? 0 : TRIES; i < TRIES && !(added = try_to_add(fd, profile)); i++)
    pp_sleep_ns(250000);
  pp_close(fd);
  if (added) {
    path->length = 0;
    pp_append_path(path, directory, SUM ".json");
  }
  return added;
}

bool pp_store_profile(const struct pp_profile *profile, struct pp_destination to,
                      struct pp_buffer *path) {
  bool for_one_run = name_profile(profile, to, path);
  if (path->cut || profile->failed || !PP_COUNT(profile, run)) {
    errno = path->cut ? ENAMETOOLONG : ENOMEM;
    return false;
  }
  /* A setuid program writes only where the person who ran it could. */
  if (getauxval(AT_SECURE) && pp_sys_faccessat(AT_FDCWD, to.directory, W_OK) != 0)
    return false;
  if (pp_is_stream(path->text))
    return pp_append_to_stream(path->text, profile);
  return (to.may_be_summed && !*to.pattern && add_to_short_runs(profile, to.directory, path)) ||
         store_file(profile, path, for_one_run);
}

bool pp_store_where_it_started(const struct pp_profile *profile) {
  const struct pp_run_row *run = PP_AT(profile, run, 0);
  const struct pp_processes_row *first = PP_AT(profile, processes, 0);
  char path[PATH_MAX];
  return run && first && *pp_profile_string(profile, run->directory) == '/' &&
         !strchr(pp_profile_string(profile, run->program), '/') &&
         pp_store_profile(
             profile,
             (struct pp_destination){.directory = pp_profile_string(profile, run->directory),
                                     .pattern = "",
                                     .pid = first->pid,
                                     .some_ranks = run->ranks > 1,
                                     .may_be_summed = true},
             &PP_BUFFER(path));
}
