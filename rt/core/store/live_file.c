/* Makes, extends and removes this process's live file.
 *
 * No descriptor stays open, so the program has nothing to trip over or to close (but see
 * reserved.h). The file is opened again for each extension, and used only if it is still the
 * same file. Its space is reserved before it is mapped: a store into a hole on a full disk would be
 * a SIGBUS. All of this needs the lock. */
#include "rt/core/store/live_file.h"

#include "rt/base/errors.h"
#include "rt/core/files/leftovers.h"
#include "rt/core/files/live_directory.h"
#include "rt/core/files/reserved.h"
#include "rt/core/files/workers.h"
#include "rt/os/clock.h"
#include "rt/os/files.h"
#include "rt/os/settings.h"
#include "rt/os/standard_error.h"
#include "rt/os/system.h"
#include "rt/profile/live/directory.h"

#include <errno.h>
#include <string.h>

static int open_file(int directory, int flags) {
  return pp_sys_openat(directory, pp_process->file.name,
                       flags | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK, 0600);
}

static int create_file(int directory) {
  struct stat status;
  struct pp_buffer name = PP_BUFFER(pp_process->file.name);
  pp_name_live_file(&name, pp_settings.program, pp_process->pid, pp_run_order(), pp_run_group());
  PP_APPEND(&name, PP_LIVE_SUFFIX PP_UNFINISHED_SUFFIX);
  int fd = open_file(directory, O_RDWR | O_CREAT | O_EXCL);
  if (fd < 0 || pp_sys_fstat(fd, &status) != 0)
    return fd;
  /* The program's umask must not lock its owner out. */
  if ((status.st_mode & 0600) != 0600)
    pp_sys_fchmod(fd, 0600);
  pp_process->file.exists = true;
  pp_process->file.device = status.st_dev;
  pp_process->file.inode = status.st_ino;
  /* Through a second opening, since a forked child inherits the tables' own mappings. */
  int locked = open_file(directory, O_RDWR);
  if (locked >= 0 && pp_sys_flock(locked, LOCK_EX | LOCK_NB) == 0)
    pp_process->file.lock = pp_hold_lock(locked, false);
  pp_close(locked);
  return fd;
}

static bool is_own_file(const struct stat *status) {
  return status->st_dev == pp_process->file.device && status->st_ino == pp_process->file.inode;
}

/* Returns 0 or an errno. */
static int reserve(int fd, uint64_t offset, uint64_t size) {
  struct rlimit limit;
  if (pp_sys_prlimit64(0, RLIMIT_FSIZE, NULL, &limit) == 0 && offset + size > limit.rlim_cur)
    return EFBIG;
  if (pp_sys_fallocate(fd, 0, offset, size) == 0)
    return 0;
  if (errno != EOPNOTSUPP && errno != ENOSYS)
    return errno;
  static char zeros[4096];
  pp_sys_lseek(fd, offset, SEEK_SET);
  for (uint64_t done = 0; done < size; done += sizeof zeros)
    if (!pp_write_all(fd, zeros, sizeof zeros))
      return errno;
  return 0;
}

#define NO_ROOM "live files may take only a tenth of the free space there"

static void *map_more(int fd, size_t size, const char **why) {
  struct stat status;
  void *memory = NULL;
  int error = 0;
  if (pp_sys_fstat(fd, &status) != 0 || !is_own_file(&status))
    *why = "the file has been replaced";
  else if ((error = reserve(fd, pp_process->file.size, size)))
    *why = pp_error_text(error);
  else if (!(memory =
                 pp_sys_mmap(size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, pp_process->file.size)))
    *why = pp_error_text(errno);
  return memory;
}

static void *extend_in(int directory, size_t size, const char **why) {
  *why = NO_ROOM;
  if (!pp_make_room(directory, (int64_t)size))
    return NULL;
  int fd = pp_process->file.exists ? open_file(directory, O_RDWR) : create_file(directory);
  *why = pp_error_text(errno);
  void *memory = fd < 0 ? NULL : map_more(fd, size, why);
  pp_close(fd);
  return memory;
}

/* With the directory out of sight, only the file's own size can be held to the limit. */
static void *extend_reserved(int fd, size_t size, const char **why) {
  *why = NO_ROOM;
  return pp_is_within_share(fd, (int64_t)(pp_process->file.size + size)) ? map_more(fd, size, why)
                                                                         : NULL;
}

static int open_directory(const char **why) {
  return pp_process->file.exists ? pp_live_open_directory(pp_process->file.directory, false, why)
                                 : pp_open_live_directory(pp_process->file.directory, true, why);
}

static const char *untold; /* why the file could not grow */

/* The observer has no standard error, so it leaves that to the next thread that needs memory. */
static void tell_of_failure(void) {
  if (!untold || __builtin_thread_pointer() == pp_bare_thread_pointer)
    return;
  if (pp_first_in_run(PP_ONCE_NO_LIVE_FILE))
    PP_WARN("cannot keep the tables in ", pp_process->file.directory, ": ", untold,
            ". They stay in memory, and are lost if the program is killed.");
  untold = NULL;
}

void *pp_live_file_extend(size_t size, uint64_t *offset) {
  tell_of_failure();
  if (pp_process->file.closed || !pp_has_live_directory())
    return NULL;
  const char *why = NULL;
  int directory = open_directory(&why);
  int reserved = directory < 0 ? pp_reserved_live_file() : -1;
  void *memory = directory >= 0  ? extend_in(directory, size, &why)
                 : reserved >= 0 ? extend_reserved(reserved, size, &why)
                                 : NULL;
  pp_close(directory);
  if (memory) {
    *offset = pp_process->file.size;
    pp_process->file.size += size;
    return memory;
  }
  untold = why ? why : "error";
  tell_of_failure();
  if (!pp_process->file.size)
    pp_live_file_remove();
  pp_process->file.closed = true;
  return NULL;
}

/* Opens the directory if the file in it is still this process's. */
static int open_directory_of_own_file(void) {
  const char *why = NULL;
  struct stat status;
  int directory = pp_process->file.exists ? open_directory(&why) : -1;
  if (directory < 0 ||
      (pp_sys_newfstatat(directory, pp_process->file.name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
       is_own_file(&status)))
    return directory;
  pp_close(directory);
  return -1;
}

void pp_live_file_publish(void) {
  int directory = open_directory_of_own_file();
  if (directory < 0)
    return;
  char name[sizeof pp_process->file.name];
  struct pp_buffer line = PP_BUFFER(name);
  PP_APPEND(&line, pp_process->file.name);
  size_t length = line.length - strlen(PP_UNFINISHED_SUFFIX);
  name[length] = 0;
  if (pp_sys_renameat(directory, pp_process->file.name, directory, name) == 0)
    pp_process->file.name[length] = 0;
  pp_close(directory);
}

/* A file that cannot be removed loses its magic, which tells the next run to remove it. */
void pp_live_file_remove(void) {
  pp_lock();
  int directory = open_directory_of_own_file();
  bool removed = directory >= 0 && pp_sys_unlinkat(directory, pp_process->file.name, 0) == 0;
  if (!removed && pp_process->file.exists && pp_process->header)
    memset(pp_process->header->magic, 0, sizeof pp_process->header->magic);
  pp_close(directory);
  pp_process->file.exists = false;
  pp_process->file.closed = true;
  pp_unlock();
}

void pp_live_file_path(char path[PATH_MAX]) {
  *path = 0;
  struct pp_buffer line = {.text = path, .capacity = PATH_MAX};
  if (pp_process->file.exists)
    PP_APPEND(&line, pp_process->file.directory, "/", pp_process->file.name);
}

bool pp_live_file_is_out_of_reach(void) {
  int directory = open_directory_of_own_file();
  pp_close(directory);
  return directory < 0 && pp_process->confined && pp_process->file.exists &&
         pp_process->file.size == pp_process->stored;
}

void pp_live_file_unlock(void) {
  pp_release_lock(pp_process->file.lock);
  pp_process->file.lock = NULL;
}
