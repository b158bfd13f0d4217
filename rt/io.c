/* Bounded strings, and output by bare system calls. */
#include "rt/io.h"

#include "rt/profile/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
  bool open;
  dev_t device;
  ino_t inode;
} standard_error;

void pp_append(struct pp_line *line, const char *const *parts) {
  for (; *parts; parts++)
    for (const char *next = *parts; *next && !line->cut; next++) {
      line->cut = line->length + 1 >= line->capacity;
      if (!line->cut)
        line->text[line->length++] = *next;
    }
  line->text[line->length] = 0;
}

void pp_append_path(struct pp_line *line, const char *directory, const char *path) {
  if (*path != '/' && *directory)
    PP_APPEND(line, directory, directory[1] ? "/" : "");
  PP_APPEND(line, path);
}

const char *pp_decimal(char *buffer, int64_t number) {
  char *digit = buffer + PP_DECIMAL_SIZE - 1;
  uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
  *digit = 0;
  do
    *--digit = (char)('0' + rest % 10);
  while (rest /= 10);
  if (number < 0)
    *--digit = '-';
  return digit;
}

/* The program may have made the descriptor non-blocking. */
static bool becomes_writable(int fd) {
  struct pollfd wanted = {.fd = fd, .events = POLLOUT};
  struct timespec patience = {.tv_sec = 1};
  return syscall(SYS_ppoll, &wanted, 1, &patience, NULL, 0) > 0;
}

bool pp_write_all(int fd, const void *data, size_t size) {
  uint64_t raised = 1ULL << (SIGPIPE - 1) | 1ULL << (SIGXFSZ - 1);
  uint64_t mask = 0;
  uint64_t pending = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &raised, &mask, sizeof mask);
  syscall(SYS_rt_sigpending, &pending, sizeof pending);

  int error = 0;
  for (const char *next = data; size && !error;) {
    long written = syscall(SYS_write, fd, next, size);
    if (written > 0) {
      next += written;
      size -= (size_t)written;
    } else if (written == 0) {
      error = EIO;
    } else if (errno != EINTR && (errno != EAGAIN || !becomes_writable(fd))) {
      error = errno;
    }
  }

  uint64_t ours = raised & ~pending;
  if (error == EPIPE || error == EFBIG)
    syscall(SYS_rt_sigtimedwait, &ours, NULL, &(struct timespec){0}, sizeof ours);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  errno = error;
  return !error;
}

void pp_io_start(void) {
  struct stat status;
  standard_error.open = syscall(SYS_fstat, STDERR_FILENO, &status) == 0;
  if (standard_error.open) {
    standard_error.device = status.st_dev;
    standard_error.inode = status.st_ino;
  }
}

void pp_print(const char *text, size_t size) {
  int saved = errno;
  struct stat status;
  if (standard_error.open && syscall(SYS_fstat, STDERR_FILENO, &status) == 0 &&
      status.st_dev == standard_error.device && status.st_ino == standard_error.inode)
    pp_write_all(STDERR_FILENO, text, size);
  errno = saved;
}

void pp_warn(const char *const *parts) {
  char text[768];
  struct pp_line line = PP_LINE(text);
  PP_APPEND(&line, "profpass: ");
  pp_append(&line, parts);
  for (size_t i = 0; i < line.length; i++)
    if ((unsigned char)text[i] < ' ' || text[i] == 0x7f)
      text[i] = '?';
  text[line.length] = '\n';
  pp_print(text, line.length + 1);
}

bool pp_read_text(const char *path, char *text, size_t size) {
  int saved = errno;
  long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  long length = fd < 0 ? 0 : syscall(SYS_read, fd, text, size - 1);
  if (fd >= 0)
    syscall(SYS_close, fd);
  while (length > 0 && text[length - 1] == '\n')
    length--;
  text[length > 0 ? length : 0] = 0;
  errno = saved;
  return length > 0;
}

int64_t pp_read_number(const char **text) {
  int64_t number = PP_ABSENT;
  for (; **text >= '0' && **text <= '9' && number < INT64_MAX / 16; ++*text)
    number = pp_or_zero(number) * 10 + (**text - '0');
  *text += **text != 0;
  return number;
}
