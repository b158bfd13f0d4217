/* Finds the runtime when an instrumented executable or library starts.
 *
 * This is compiled to bitcode and copied into every instrumented module, for any LP64 Linux target.
 * So it includes no system header and uses only constants that all those targets share. It must add
 * nothing to a link: its few imports are weak, and dlsym finds the rest. Naming dlopen would also
 * draw a warning from every static link. */
#include "profpass/abi.h"

#include <stdbool.h>
#include <stddef.h>

#define WEAK __attribute__((weak))
#pragma weak __profpass_register
WEAK void __profpass_locate(const char *built_path); /* in the static runtime alone */
WEAK void *dlsym(void *handle, const char *name);
WEAK char *dlerror(void);
WEAK char *getenv(const char *name);
WEAK long __write(int fd, const void *data, size_t size);
WEAK int *__errno_location(void);

enum {
  PATH_SIZE = 4096,
  RTLD_NOW = 0x2,
  RTLD_NOW_GLOBAL = 0x102,
  RTLD_DI_LMID = 1,
  AT_SECURE = 23,
  AT_FDCWD = -100,
  AT_SYMLINK_NOFOLLOW = 0x100,
  STATX_TYPE_MODE_UID_GID = 0x1b,
  S_IFMT = 0170000,
  S_IFLNK = 0120000,
  S_IFDIR = 0040000,
  S_ISVTX = 01000,
  S_IWGRP = 020,
  S_IWOTH = 02,
  MAP_PRIVATE_ANONYMOUS_NOREPLACE = 0x100022,
  EEXIST = 17
};

struct statx {
  uint32_t before[5];
  uint32_t uid;
  uint32_t gid;
  uint16_t mode;
  uint64_t after[28];
};

struct libc {
  void *(*dlopen)(const char *, int);
  int (*dlinfo)(void *, int, long *);
  char *(*realpath)(const char *, char *);
  int (*statx)(int, const char *, int, unsigned, struct statx *);
  unsigned long (*getauxval)(unsigned long);
  uint32_t (*geteuid)(void);
  uint32_t (*getegid)(void);
  void *(*mmap)(uintptr_t, size_t, int, int, int, long);
};

typedef void register_function(const struct profpass_module *);

/* Fails in a static program, where a loaded library would get a second libc and crash. */
static bool find_libc(struct libc *libc) {
  static const char names[] =
      "dlopen\0dlinfo\0realpath\0statx\0getauxval\0geteuid\0getegid\0mmap\0";
  void **entry = (void **)libc;
  for (const char *name = names; *name; entry++) {
    *entry = dlsym ? dlsym(NULL, name) : NULL;
    if (!*entry)
      return false;
    while (*name++) {
    }
  }
  return true;
}

/* Whether only root and the user can change the file and each directory named on the way to it. In
 * a sticky directory nobody else can replace their entries. A group with the user's own number is
 * by convention that user's alone. */
static bool is_guarded(const struct libc *libc, const char *path) {
  uint32_t user = libc->getauxval(AT_SECURE) ? 0 : libc->geteuid();
  char prefix[PATH_SIZE];
  for (size_t i = 0; path[i]; i++) {
    if (i + 1 == PATH_SIZE)
      return false;
    prefix[i] = path[i];
    prefix[i + 1] = '\0';
    if (path[i + 1] && path[i + 1] != '/' && (i || path[0] != '/'))
      continue;
    struct statx status;
    if (libc->statx(AT_FDCWD, prefix, AT_SYMLINK_NOFOLLOW, STATX_TYPE_MODE_UID_GID, &status) ||
        (status.uid && status.uid != user))
      return false;
    bool own_group = user && status.gid == user && status.gid == libc->getegid();
    bool shared = status.mode & (own_group ? S_IWOTH : S_IWOTH | S_IWGRP);
    bool sticky = (status.mode & (S_IFMT | S_ISVTX)) == (S_IFDIR | S_ISVTX);
    if (shared && !sticky && (status.mode & S_IFMT) != S_IFLNK)
      return false;
  }
  return true;
}

/* In a namespace of dlmopen's, RTLD_GLOBAL crashes glibc, and the runtime would get a second libc
 * whose exit handlers never run. */
static register_function *load(const struct libc *libc, const char *file) {
  void *library = libc->dlopen(file, RTLD_NOW);
  long namespace = 0;
  if (!library || libc->dlinfo(library, RTLD_DI_LMID, &namespace) != 0 || namespace != 0)
    return NULL;
  library = libc->dlopen(file, RTLD_NOW_GLOBAL);
  return library ? dlsym(library, "__profpass_register") : NULL;
}

static register_function *load_guarded(const struct libc *libc, const char *path,
                                       const char **problem) {
  char real[PATH_SIZE];
  *problem = " was not found";
  if (!libc->realpath(path, real))
    return NULL;
  *problem = " was not loaded, as another user could write it or a directory above it";
  if (!is_guarded(libc, path) || !is_guarded(libc, real))
    return NULL;
  *problem = " could not be loaded";
  return load(libc, real);
}

/* Without the runtime, the stubs of separate libraries share no symbol. What they do share is the
 * address space: the first to warn reserves one inaccessible page, below any program. */
static bool is_first_warning(const struct libc *libc) {
  return libc->mmap(0x70000, 1, 0, MAP_PRIVATE_ANONYMOUS_NOREPLACE, -1, 0) != (void *)-1 ||
         !__errno_location || *__errno_location() != EEXIST;
}

static bool is_switched_off(void) {
  const char *mode = getenv ? getenv("PROFPASS_MODE") : NULL;
  return mode && (mode[0] | ' ') == 'o' && (mode[1] | ' ') == 'f' && (mode[2] | ' ') == 'f' &&
         !mode[3];
}

static void warn(const char *subject, const char *problem, const char *advice) {
  if (!__write || is_switched_off())
    return;
  const char *parts[] = {"profpass: ", subject, problem, advice};
  char line[PATH_SIZE];
  size_t size = 0;
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    for (const char *c = parts[i]; *c && size + 1 < sizeof line; c++)
      line[size++] = *c;
  line[size++] = '\n';
  __write(2, line, size);
}

static register_function *find_runtime(const char *built_path) {
  struct libc libc;
  if (!find_libc(&libc)) {
    warn("this program", " cannot load libraries, so it runs unprofiled",
         "; link it with the flags from `profpass flags --static`");
    return NULL;
  }
  register_function *found = dlsym(NULL, "__profpass_register");
  const char *chosen_path =
      found || !getenv || libc.getauxval(AT_SECURE) ? NULL : getenv("PROFPASS_RUNTIME");
  const char *chosen_problem = NULL;
  const char *built_problem = NULL;
  bool wanted = chosen_path && *chosen_path;
  if (wanted)
    found = load_guarded(&libc, chosen_path, &chosen_problem);
  bool choice_failed = wanted && !found;
  if (!found)
    found = load_guarded(&libc, built_path, &built_problem);
  if (!found)
    found = load(&libc, PROFPASS_RUNTIME_FILE);

  if ((choice_failed || !found) && is_first_warning(&libc))
    warn(choice_failed ? chosen_path : built_path, choice_failed ? chosen_problem : built_problem,
         found ? "; ignoring PROFPASS_RUNTIME"
               : "; running unprofiled (PROFPASS_RUNTIME can name " PROFPASS_RUNTIME_FILE ")");
  return found;
}

/* Each module's constructor calls this. The plugin adds the ABI version to the name. */
void __profpass_start(const struct profpass_module *module, const char *built_path) {
  static bool searched;
  static register_function *runtime;
  int no_errno = 0;
  int *error = __errno_location ? __errno_location() : &no_errno;
  int saved = *error;
  if (__profpass_register) {
    runtime = __profpass_register;
    if (__profpass_locate)
      __profpass_locate(built_path);
  } else if (!searched) {
    searched = true;
    runtime = find_runtime(built_path);
    if (dlerror) /* the program must not take the search's failures for its own */
      dlerror();
  }
  if (runtime)
    runtime(module);
  *error = saved;
}
