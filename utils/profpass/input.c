/* Tells profiles from live files, and reads either. */
#include "utils/profpass/input.h"

#include "utils/profpass/addresses.h"
#include "utils/profpass/cli.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

bool pp_ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text);
  return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static bool fail(struct pp_read_error *error, const char *text, bool foreign) {
  (void)snprintf(error->text, sizeof error->text, "%s", text);
  error->foreign = foreign;
  return false;
}

static bool is_acceptable(const struct stat *status, bool guarded, struct pp_read_error *error) {
  if (!S_ISREG(status->st_mode))
    return fail(error, "not a regular file; save the profile to one first", true);
  return !guarded || status->st_uid == geteuid() || fail(error, "another user's file", true);
}

bool pp_input_open(struct pp_input *input, const char *path, bool guarded,
                   struct pp_read_error *error) {
  *input = (struct pp_input){.descriptor = -1};
  /* Merely opening a device or a pipe can act on it, so look first, and again after. */
  if ((guarded ? lstat : stat)(path, &input->status) != 0)
    return fail(error, strerror(errno), errno == ENOENT);
  if (!is_acceptable(&input->status, guarded, error))
    return false;
  input->descriptor =
      open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (guarded ? O_NOFOLLOW : 0));
  if (input->descriptor < 0 || fstat(input->descriptor, &input->status) != 0)
    return fail(error, strerror(errno), errno == ENOENT);
  if (!is_acceptable(&input->status, guarded, error))
    return false;
  char magic[sizeof PP_LIVE_MAGIC - 1] = {0};
  ssize_t got = pread(input->descriptor, magic, sizeof magic, 0);
  input->live = (got > 0 && memcmp(magic, PP_LIVE_MAGIC, (size_t)got) == 0) ||
                (magic[0] != '{' && pp_ends_with(path, PP_LIVE_SUFFIX));
  return true;
}

static void unmap(struct pp_input *input) {
  if (input->bytes)
    munmap(input->bytes, input->size);
  input->bytes = NULL;
}

void pp_input_close(struct pp_input *input) {
  unmap(input);
  if (input->descriptor >= 0)
    close(input->descriptor);
  input->descriptor = -1;
}

bool pp_input_running(const struct pp_input *input) {
  if (flock(input->descriptor, LOCK_SH | LOCK_NB) != 0)
    return errno == EWOULDBLOCK;
  flock(input->descriptor, LOCK_UN);
  return false;
}

/* Maps the file at the size it has now: a running process's grows. */
static const char *map(struct pp_input *input) {
  unmap(input);
  if (fstat(input->descriptor, &input->status) != 0)
    return strerror(errno);
  input->size = (size_t)input->status.st_size;
  if (!input->size)
    return "damaged: the live file is empty";
  void *bytes = mmap(NULL, input->size, PROT_READ, MAP_SHARED, input->descriptor, 0);
  if (bytes == MAP_FAILED)
    return strerror(errno);
  input->bytes = bytes;
  return NULL;
}

static bool read_live(struct pp_input *input, struct pp_profile *profile,
                      struct pp_read_error *error) {
  enum { ATTEMPTS = 4 };
  for (int attempt = 1;; attempt++) {
    bool running = pp_input_running(input);
    const char *problem = map(input);
    if (!problem)
      problem = pp_live_read(input->bytes, input->size, running, profile);
    /* Tables that outgrew the mapping meanwhile may have been seen only in part. */
    bool grew = running && fstat(input->descriptor, &input->status) == 0 &&
                (size_t)input->status.st_size != input->size;
    if (!grew || attempt == ATTEMPTS)
      return !problem || fail(error, problem, false);
    pp_profile_free(profile);
  }
}

bool pp_input_read(struct pp_input *input, bool peek, struct pp_profile *profile,
                   struct pp_read_error *error) {
  if (input->live) {
    bool ok = read_live(input, profile, error);
    if (ok && !peek)
      pp_name_live_addresses(profile);
    return ok;
  }
  FILE *file = fdopen(input->descriptor, "r");
  if (!file)
    return fail(error, strerror(errno), false);
  bool ok = (peek ? pp_peek_json : pp_read_json)(file, profile, error);
  (void)fclose(file);
  input->descriptor = -1;
  return ok;
}

bool pp_is_live_directory(const struct stat *directory) {
  char path[PATH_MAX];
  struct stat live;
  return pp_live_directory(path, sizeof path) && stat(path, &live) == 0 &&
         live.st_dev == directory->st_dev && live.st_ino == directory->st_ino;
}

static char *copy(const char *text) {
  return pp_need(strdup(text ? text : ""));
}

/* Takes `path` over. */
static void add_run(struct pp_live_runs *runs, char *path) {
  struct pp_input input;
  struct pp_read_error error;
  if (!pp_input_open(&input, path, true, &error)) {
    pp_input_close(&input);
    free(path);
    return;
  }
  struct pp_live_info info = {0};
  const char *problem = map(&input);
  if (!problem)
    problem = pp_live_describe(input.bytes, input.size, &info);
  if (problem)
    info = (struct pp_live_info){.pid = PP_ABSENT, .rank = PP_ABSENT, .started_unix_ns = PP_ABSENT};
  if (!(runs->count & (runs->count - 1)))
    runs->at = pp_need(reallocarray(runs->at, 2 * runs->count + 1, sizeof *runs->at));
  runs->at[runs->count++] = (struct pp_live_run){.path = path,
                                                 .program = copy(info.program),
                                                 .host = copy(info.host),
                                                 .directory = copy(info.directory),
                                                 .problem = problem ? copy(problem) : NULL,
                                                 .pid = info.pid,
                                                 .rank = info.rank,
                                                 .started_unix_ns = info.started_unix_ns,
                                                 .modified_unix_s = input.status.st_mtime,
                                                 .disk_bytes = input.status.st_blocks * S_BLKSIZE,
                                                 .running = pp_input_running(&input)};
  pp_input_close(&input);
}

static int newest_first(const void *first, const void *second) {
  const struct pp_live_run *a = first;
  const struct pp_live_run *b = second;
  if (a->started_unix_ns != b->started_unix_ns)
    return a->started_unix_ns > b->started_unix_ns ? -1 : 1;
  return strcmp(a->path, b->path);
}

bool pp_list_live_runs(struct pp_live_runs *runs) {
  *runs = (struct pp_live_runs){0};
  char path[PATH_MAX];
  struct stat status;
  if (!pp_live_directory(path, sizeof path)) {
    pp_complain("the path of the live directory is too long");
    return false;
  }
  if (lstat(path, &status) != 0 && errno == ENOENT)
    return true;
  const char *why = "it cannot be listed";
  int descriptor = pp_live_open_directory(path, false, &why);
  int listing = descriptor < 0 ? -1 : openat(descriptor, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor >= 0)
    close(descriptor);
  DIR *directory = listing < 0 ? NULL : fdopendir(listing);
  if (!directory) {
    pp_complain("cannot use the live directory %s: %s", path, why);
    return false;
  }
  for (const struct dirent *entry; (entry = readdir(directory));)
    if (pp_ends_with(entry->d_name, PP_LIVE_SUFFIX))
      add_run(runs, pp_join_path(path, entry->d_name));
  closedir(directory);
  if (runs->count)
    qsort(runs->at, runs->count, sizeof *runs->at, newest_first);
  return true;
}

void pp_free_live_runs(struct pp_live_runs *runs) {
  for (size_t i = 0; i < runs->count; i++) {
    free(runs->at[i].path);
    free(runs->at[i].program);
    free(runs->at[i].host);
    free(runs->at[i].directory);
    free(runs->at[i].problem);
  }
  free(runs->at);
  *runs = (struct pp_live_runs){0};
}
