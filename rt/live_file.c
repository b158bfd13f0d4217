/* Makes, extends and removes this process's live file.
 *
 * No descriptor stays open, so the program has nothing to trip over or to close. The file is opened
 * again for each extension, and used only if it is still the same file. Its space is reserved
 * before it is mapped: a store into a hole on a full disk would be a SIGBUS. All of this needs the
 * lock. */
#include "rt/core.h"
#include "rt/profile/live.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Readers pass over a file until its header is complete and it has its real name. */
#define UNFINISHED ".new"

static int open_directory(bool create, const char **why) {
  return pp_live_open_directory(pp_settings.live_directory, create, why);
}

static void name_file(void) {
  char program[48];
  PP_APPEND(&PP_LINE(program), pp_settings.program);
  for (char *c = program; *c; c++)
    if ((unsigned char)*c <= ' ' || *c == '/' || *c == 0x7f || (c == program && *c == '.'))
      *c = '_';
  PP_APPEND(&PP_LINE(pp_process->file.name), program, ".", PP_DECIMAL(pp_process->pid), ".",
            PP_DECIMAL(pp_process->started_unix_ns % 1000000000), PP_LIVE_SUFFIX, UNFINISHED);
}

static int open_file(int directory, int flags) {
  return (int)syscall(SYS_openat, directory, pp_process->file.name,
                      flags | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK, 0600);
}

/* A lock lasts while anything refers to the open file. This mapping ends with the process or at an
 * exec, and children do not inherit it. */
static void hold_lock(int directory) {
  int fd = open_file(directory, O_RDWR);
  if (fd < 0)
    return;
  long page = syscall(SYS_mmap, NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
  if (page != -1)
    syscall(SYS_madvise, page, 1, MADV_DONTFORK);
  syscall(SYS_flock, fd, LOCK_EX | LOCK_NB);
  syscall(SYS_close, fd);
}

static int create_file(int directory) {
  struct stat status;
  pp_prune_leftovers(directory);
  name_file();
  int fd = open_file(directory, O_RDWR | O_CREAT | O_EXCL);
  if (fd < 0 || syscall(SYS_fstat, fd, &status) != 0)
    return fd;
  /* The program's umask must not lock its owner out. */
  if ((status.st_mode & 0600) != 0600)
    syscall(SYS_fchmod, fd, 0600);
  pp_process->file.exists = true;
  pp_process->file.device = status.st_dev;
  pp_process->file.inode = status.st_ino;
  hold_lock(directory);
  return fd;
}

static bool is_own_file(const struct stat *status) {
  return status->st_dev == pp_process->file.device && status->st_ino == pp_process->file.inode;
}

/* Returns 0 or an errno. */
static int reserve(int fd, uint64_t offset, uint64_t size) {
  struct rlimit limit;
  if (syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) == 0 && offset + size > limit.rlim_cur)
    return EFBIG;
  if (syscall(SYS_fallocate, fd, 0, offset, size) == 0)
    return 0;
  if (errno != EOPNOTSUPP && errno != ENOSYS)
    return errno;
  static char zeros[4096];
  syscall(SYS_lseek, fd, offset, SEEK_SET);
  for (uint64_t done = 0; done < size; done += sizeof zeros)
    if (!pp_write_all(fd, zeros, sizeof zeros))
      return errno;
  return 0;
}

static void *map_more(int directory, size_t size, const char **why) {
  int fd = pp_process->file.exists ? open_file(directory, O_RDWR) : create_file(directory);
  if (fd < 0) {
    *why = strerrordesc_np(errno);
    return NULL;
  }
  struct stat status;
  long memory = -1;
  int error = 0;
  if (syscall(SYS_fstat, fd, &status) != 0 || !is_own_file(&status))
    *why = "the file has been replaced";
  else if ((error = reserve(fd, pp_process->file.size, size)))
    *why = strerrordesc_np(error);
  else if ((memory = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                             pp_process->file.size)) == -1)
    *why = strerrordesc_np(errno);
  syscall(SYS_close, fd);
  return memory == -1 ? NULL : (void *)memory;
}

void *pp_live_file_extend(size_t size, uint64_t *offset) {
  if (pp_process->file.closed || !pp_settings.live_directory[0])
    return NULL;
  const char *why = NULL;
  int directory = open_directory(!pp_process->file.exists, &why);
  void *memory = directory < 0 ? NULL : map_more(directory, size, &why);
  if (directory >= 0)
    syscall(SYS_close, directory);
  if (memory) {
    *offset = pp_process->file.size;
    pp_process->file.size += size;
    return memory;
  }
  PP_WARN("cannot keep the tables in ", pp_settings.live_directory, ": ", why ? why : "error",
          ". They stay in memory, and are lost if the program is killed.");
  if (!pp_process->file.size)
    pp_live_file_remove();
  pp_process->file.closed = true;
  return NULL;
}

/* Opens the directory if the file in it is still this process's. */
static int open_directory_of_own_file(void) {
  const char *why = NULL;
  struct stat status;
  int directory = pp_process->file.exists ? open_directory(false, &why) : -1;
  if (directory < 0 || (syscall(SYS_newfstatat, directory, pp_process->file.name, &status,
                                AT_SYMLINK_NOFOLLOW) == 0 &&
                        is_own_file(&status)))
    return directory;
  syscall(SYS_close, directory);
  return -1;
}

void pp_live_file_publish(void) {
  int directory = open_directory_of_own_file();
  if (directory < 0)
    return;
  char name[sizeof pp_process->file.name];
  struct pp_line line = PP_LINE(name);
  PP_APPEND(&line, pp_process->file.name);
  size_t length = line.length - strlen(UNFINISHED);
  name[length] = 0;
  if (syscall(SYS_renameat, directory, pp_process->file.name, directory, name) == 0)
    pp_process->file.name[length] = 0;
  syscall(SYS_close, directory);
}

void pp_live_file_remove(void) {
  int directory = open_directory_of_own_file();
  if (directory >= 0) {
    syscall(SYS_unlinkat, directory, pp_process->file.name, 0);
    syscall(SYS_close, directory);
  }
  pp_process->file.exists = false;
  pp_process->file.closed = true;
}
