/* Bounds the live files that dead runs leave: each new run removes the oldest past a limit. */
#include "rt/core.h"
#include "rt/profile/live.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_FILES = 256, MOST_BYTES = 512 << 20, LONGEST_NAME = 127 };

struct leftover {
  int64_t modified_ns, size;
  char name[LONGEST_NAME + 1];
};

static bool ends_with(const char *name, const char *suffix) {
  size_t length = strlen(name);
  return length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0;
}

static void consider(int directory, const char *name, struct pp_vector *files) {
  struct stat status;
  if (strlen(name) > LONGEST_NAME ||
      !(ends_with(name, PP_LIVE_SUFFIX) || ends_with(name, PP_LIVE_SUFFIX ".new")) ||
      syscall(SYS_newfstatat, directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      !S_ISREG(status.st_mode))
    return;
  struct leftover *file = pp_vector_grow(files, sizeof *file);
  if (!file)
    return;
  file->modified_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
  file->size = status.st_size;
  PP_APPEND(&PP_LINE(file->name), name);
}

/* True for a file of ours whose process is gone. One that was killed at once has no magic yet. */
static bool is_dead_run(int directory, const char *name) {
  long fd = syscall(SYS_openat, directory, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0)
    return false;
  char magic[8] = {0};
  bool dead =
      syscall(SYS_flock, fd, LOCK_SH | LOCK_NB) == 0 &&
      syscall(SYS_read, fd, magic, sizeof magic) >= 0 &&
      (memcmp(magic, PP_LIVE_MAGIC, sizeof magic) == 0 || (ends_with(name, ".new") && !magic[0]));
  syscall(SYS_close, fd);
  return dead;
}

static bool is_over_limit(const struct leftover *files, size_t count) {
  int64_t bytes = 0;
  for (size_t i = 0; i < count; i++)
    bytes += files[i].size;
  /* The newest stays, whatever its size. */
  return count > MOST_FILES || (count > 1 && bytes > MOST_BYTES);
}

static void remove_oldest(int directory, struct leftover *files, size_t count) {
  if (!is_over_limit(files, count))
    return;
  size_t dead = 0;
  for (size_t i = 0; i < count; i++)
    if (is_dead_run(directory, files[i].name))
      files[dead++] = files[i];
  while (is_over_limit(files, dead)) {
    struct leftover *oldest = files;
    for (size_t i = 1; i < dead; i++)
      if (files[i].modified_ns < oldest->modified_ns)
        oldest = &files[i];
    syscall(SYS_unlinkat, directory, oldest->name, 0);
    *oldest = files[--dead];
  }
}

void pp_prune_leftovers(int directory) {
  static _Alignas(struct dirent64) char entries[4096];
  struct pp_vector files = {0};
  for (long size; (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;)
    for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
      consider(directory, ((struct dirent64 *)(entries + at))->d_name, &files);
  remove_oldest(directory, files.data, files.size / sizeof(struct leftover));
  pp_vector_free(&files);
}
