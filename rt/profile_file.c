/* Names the profile's file after PROFPASS_OUT, and puts it in place whole or not at all. */
#include "rt/core.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns whether the pattern had the pid in it. */
static bool expand(struct pp_line *path, const char *pattern) {
  bool has_pid = false;
  for (; *pattern; pattern++) {
    char plain[2] = {*pattern, 0};
    char field = *pattern == '%' ? *++pattern : 0;
    has_pid |= field == 'p';
    PP_APPEND(path, field == 'n'   ? pp_settings.program
                    : field == 'p' ? PP_DECIMAL(pp_process->pid)
                    : field == 'h' ? pp_process->header->host
                    : field == 'r' ? PP_DECIMAL(pp_process->rank)
                                   : plain);
  }
  return has_pid;
}

static mode_t type_of(const char *path, int flags) {
  struct stat status;
  return syscall(SYS_newfstatat, AT_FDCWD, path, &status, flags) == 0 ? status.st_mode & S_IFMT : 0;
}

/* Renaming over /dev/null or /dev/stdout would destroy them. */
static bool is_stream(const char *path) {
  mode_t type = type_of(path, AT_SYMLINK_NOFOLLOW);
  if (type == S_IFLNK)
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
  return type == S_IFCHR || type == S_IFIFO || type == S_IFSOCK || type == S_IFBLK;
}

/* Inserts a label and a number before the extension. */
static void add_number(struct pp_line *path, const char *label, int64_t number) {
  bool json = path->length >= 5 && strcmp(path->text + path->length - 5, ".json") == 0;
  path->length -= json ? 5 : 0;
  PP_APPEND(path, label, PP_DECIMAL(number), json ? ".json" : "");
}

static bool names_rank(const char *pattern) {
  for (; (pattern = strchr(pattern, '%')) && pattern[1]; pattern += 2)
    if (pattern[1] == 'r')
      return true;
  return false;
}

static void name_profile(struct pp_line *path, bool one_rank) {
  if (pp_settings.out[0] != '/')
    pp_append_path(path, pp_settings.directory, "");
  bool has_pid = expand(path, pp_settings.out);
  if (type_of(path->text, 0) == S_IFDIR)
    expand(path, path->text[path->length - 1] == '/' ? PP_DEFAULT_OUT : "/" PP_DEFAULT_OUT);
  else if (!has_pid && pp_process->is_child && !is_stream(path->text))
    /* Otherwise the child's profile and its parent's would replace each other. */
    add_number(path, ".", pp_process->pid);
  /* A pid does not tell ranks apart: it repeats from host to host. */
  if (one_rank && !names_rank(pp_settings.out) && !is_stream(path->text))
    add_number(path, ".rank", pp_process->rank);
}

/* These return 0 or an errno. */
static int write_to(const char *path, int flags, const struct pp_vector *json) {
  int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_WRONLY | O_CLOEXEC | O_NOCTTY, 0666);
  if (fd < 0)
    return errno;
  int error = pp_write_all(fd, json->data, json->size) ? 0 : errno;
  if (syscall(SYS_close, fd) != 0 && !error && errno != EINTR)
    error = errno;
  return error;
}

static int replace(const char *path, const struct pp_vector *json) {
  struct pp_vector memory = {0};
  struct pp_line temporary = {.text = pp_vector_grow(&memory, PATH_MAX), .capacity = PATH_MAX};
  if (!temporary.text)
    return ENOMEM;
  PP_APPEND(&temporary, path);
  const char *slash = strrchr(path, '/');
  temporary.length = slash ? (size_t)(slash + 1 - path) : 0;
  PP_APPEND(&temporary, ".profpass.", PP_DECIMAL(pp_process->pid), ".",
            PP_DECIMAL(pp_process->started_unix_ns), ".tmp");
  int error = temporary.cut ? ENAMETOOLONG : write_to(temporary.text, O_CREAT | O_EXCL, json);
  if (!error && syscall(SYS_renameat, AT_FDCWD, temporary.text, AT_FDCWD, path) != 0)
    error = errno;
  if (error && error != EEXIST && !temporary.cut)
    syscall(SYS_unlinkat, AT_FDCWD, temporary.text, 0);
  pp_vector_free(&memory);
  return error;
}

static int write_named(const struct pp_line *path, const struct pp_vector *json) {
  if (path->cut)
    return ENAMETOOLONG;
  /* A setuid program writes only where the person who ran it could. */
  if (getauxval(AT_SECURE) && syscall(SYS_faccessat, AT_FDCWD, pp_settings.directory, W_OK) != 0)
    return errno;
  return is_stream(path->text) ? write_to(path->text, O_APPEND | O_NONBLOCK, json)
                               : replace(path->text, json);
}

bool pp_write_profile(const struct pp_vector *json, struct pp_line *path, bool one_rank) {
  name_profile(path, one_rank);
  int error = write_named(path, json);
  if (error) {
    PP_WARN("cannot write ", path->text, ": ", strerrordesc_np(error),
            pp_process->file.exists ? ". The live file is kept." : "");
    return false;
  }
  size_t prefix = strlen(pp_settings.directory);
  if (prefix > 1 && strncmp(path->text, pp_settings.directory, prefix) == 0 &&
      path->text[prefix] == '/') {
    path->length -= prefix + 1;
    memmove(path->text, path->text + prefix + 1, path->length + 1);
  }
  return true;
}
