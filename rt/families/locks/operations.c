/* The table of lock calls, and the check that a call is the library's own and nobody's stand-in. */
#include "rt/families/locks/operations.h"

#include "rt/base/lookup.h"
#include "rt/core/probe/probe.h"
#include "rt/families/locks/mutex.h"
#include "rt/os/sanitizers.h"
#include "rt/os/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#define ROW(name, does, says, has, tried_by)                                                       \
  { .op = (name), .role = (does), .result = (says), .traits = (has), .try_symbol = (tried_by) }
#define MUTEX_TRY "pthread_mutex_trylock"
/* libc++'s locks. Only a PP_MUTEX has a try that is known to do the same. */
#define CXX_ROWS(type, suffix, traits, tried_by)                                                   \
  ROW(type "::lock" suffix, PP_LOCKS, PP_NO_RESULT, traits, tried_by),                             \
      ROW(type "::try_lock" suffix, PP_TRIES, PP_BOOLEAN, traits, NULL),                           \
      ROW(type "::unlock" suffix, PP_UNLOCKS, PP_NO_RESULT, traits, NULL)

static struct pp_lock_operation operations[] = {
    ROW("pthread_mutex_lock", PP_LOCKS, PP_ERROR_NUMBER, PP_MUTEX, MUTEX_TRY),
    ROW("pthread_mutex_unlock", PP_UNLOCKS, PP_ERROR_NUMBER, PP_MUTEX, NULL),
    ROW("pthread_mutex_trylock", PP_TRIES, PP_ERROR_NUMBER, PP_MUTEX, NULL),
    /* A try would not check the deadline and the clock, so timed calls have none. */
    ROW("pthread_mutex_timedlock", PP_LOCKS_UNTIL, PP_ERROR_NUMBER, PP_MUTEX, NULL),
    ROW("pthread_mutex_clocklock", PP_LOCKS_UNTIL, PP_ERROR_NUMBER, PP_MUTEX, NULL),

    ROW("pthread_rwlock_rdlock", PP_LOCKS, PP_ERROR_NUMBER, PP_READER | PP_REENTRANT,
        "pthread_rwlock_tryrdlock"),
    ROW("pthread_rwlock_wrlock", PP_LOCKS, PP_ERROR_NUMBER, PP_REENTRANT,
        "pthread_rwlock_trywrlock"),
    ROW("pthread_rwlock_tryrdlock", PP_TRIES, PP_ERROR_NUMBER, PP_READER, NULL),
    ROW("pthread_rwlock_trywrlock", PP_TRIES, PP_ERROR_NUMBER, 0, NULL),
    ROW("pthread_rwlock_timedrdlock", PP_LOCKS_UNTIL, PP_ERROR_NUMBER, PP_READER, NULL),
    ROW("pthread_rwlock_timedwrlock", PP_LOCKS_UNTIL, PP_ERROR_NUMBER, 0, NULL),
    ROW("pthread_rwlock_clockrdlock", PP_LOCKS_UNTIL, PP_ERROR_NUMBER, PP_READER, NULL),
    ROW("pthread_rwlock_clockwrlock", PP_LOCKS_UNTIL, PP_ERROR_NUMBER, 0, NULL),
    ROW("pthread_rwlock_unlock", PP_UNLOCKS, PP_ERROR_NUMBER, 0, NULL),

    ROW("pthread_spin_lock", PP_LOCKS, PP_ERROR_NUMBER, 0, "pthread_spin_trylock"),
    ROW("pthread_spin_trylock", PP_TRIES, PP_ERROR_NUMBER, 0, NULL),
    ROW("pthread_spin_unlock", PP_UNLOCKS, PP_ERROR_NUMBER, 0, NULL),

    ROW("mtx_lock", PP_LOCKS, PP_C11_STATUS, PP_MUTEX, MUTEX_TRY),
    ROW("mtx_trylock", PP_TRIES, PP_C11_STATUS, PP_MUTEX, NULL),
    ROW("mtx_timedlock", PP_LOCKS_UNTIL, PP_C11_STATUS, PP_MUTEX, NULL),
    ROW("mtx_unlock", PP_UNLOCKS, PP_C11_STATUS, PP_MUTEX, NULL),

    CXX_ROWS("std::mutex", "", PP_MUTEX, MUTEX_TRY),
    CXX_ROWS("std::recursive_mutex", "", PP_MUTEX, MUTEX_TRY),
    CXX_ROWS("std::timed_mutex", "", 0, NULL),
    CXX_ROWS("std::recursive_timed_mutex", "", PP_REENTRANT, NULL),
    CXX_ROWS("std::__shared_mutex_base", "", 0, NULL),
    CXX_ROWS("std::__shared_mutex_base", "_shared", PP_READER, NULL),
    CXX_ROWS("std::shared_timed_mutex", "", 0, NULL),
    CXX_ROWS("std::shared_timed_mutex", "_shared", PP_READER, NULL),

    /* OpenMP has no try for a critical section. */
    ROW("omp critical", PP_LOCKS, PP_NO_RESULT, PP_CRITICAL, NULL),
    ROW("omp end critical", PP_UNLOCKS, PP_NO_RESULT, PP_CRITICAL, NULL),
    ROW("omp_set_lock", PP_LOCKS, PP_NO_RESULT, PP_OPENMP, "omp_test_lock"),
    ROW("omp_set_nest_lock", PP_LOCKS, PP_NO_RESULT, PP_REENTRANT | PP_OPENMP,
        "omp_test_nest_lock"),
    ROW("omp_test_lock", PP_TRIES, PP_NONZERO, 0, NULL),
    ROW("omp_test_nest_lock", PP_TRIES, PP_NONZERO, PP_REENTRANT, NULL),
    ROW("omp_unset_lock", PP_UNLOCKS, PP_NO_RESULT, 0, NULL),
    ROW("omp_unset_nest_lock", PP_UNLOCKS, PP_NO_RESULT, 0, NULL),
};

bool pp_lock_was_taken(enum pp_lock_result convention, long result) {
  switch (convention) {
  case PP_ERROR_NUMBER:
    return (int)result == 0 || (int)result == EOWNERDEAD;
  case PP_C11_STATUS:
    return (int)result == thrd_success;
  case PP_BOOLEAN:
    return result & 1;
  case PP_NONZERO:
    return (int)result != 0;
  default:
    return true;
  }
}

bool pp_lock_timed_out(enum pp_lock_result convention, long result) {
  return (int)result == (convention == PP_C11_STATUS ? thrd_timedout : ETIMEDOUT);
}

/* Before glibc 2.34 the locks are in libpthread, and libc has a few functions that lead there. */
static void *libc, *libpthread;

/* The symbol's definition in a loaded library or in those that it needs. */
static void *find_from(const char *library, const char *symbol) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void *found = handle ? dlsym(handle, symbol) : NULL;
  if (handle)
    dlclose(handle);
  return found;
}

/* The function that the program's calls reach. A program that is not position-independent answers
 * for a library's function with a stub of its own, which leads to the first library that has it. */
static const void *definition_of(const char *symbol) {
  void *address = dlsym(RTLD_DEFAULT, symbol);
  Dl_info info;
  const ElfW(Sym) *entry = NULL;
  if (!address || !dladdr1(address, &info, (void **)&entry, RTLD_DL_SYMENT) || !entry ||
      entry->st_shndx != SHN_UNDEF)
    return address;
  for (const struct link_map *map = _r_debug.r_map->l_next; map; map = map->l_next) {
    const struct link_map *owner = NULL;
    address = find_from(map->l_name, symbol);
    if (address && dladdr1(address, &info, (void **)&owner, RTLD_DL_LINKMAP) && owner == map)
      return address;
  }
  return NULL;
}

/* Valgrind's thread checkers take over glibc's functions at their own addresses. */
static bool is_under_thread_checker(void) {
  for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
    if (strstr(map->l_name, "vgpreload_helgrind") || strstr(map->l_name, "vgpreload_drd"))
      return true;
  return false;
}

static bool is_glibcs(const void *function, const char *symbol) {
  return function && (function == dlsym(libpthread, symbol) || function == dlsym(libc, symbol));
}

/* A sanitizer, a preloaded library or the program itself may supply a lock function, and must then
 * see every call. */
static bool reaches_glibc(const char *symbol) {
  return (is_glibcs(dlsym(RTLD_DEFAULT, symbol), symbol) ||
          is_glibcs(definition_of(symbol), symbol)) &&
         !is_under_thread_checker();
}

const void *pp_plain_unlock;

/* Not so where glibc elides locks, or if a later one should keep more in them. */
static bool glibc_does_as_we_do(void) {
  pp_unary_call *lock = (pp_unary_call *)dlsym(libpthread, "pthread_mutex_lock");
  pp_unary_call *unlock = (pp_unary_call *)dlsym(libpthread, "pthread_mutex_unlock");
  pthread_mutex_t ours = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_t theirs = PTHREAD_MUTEX_INITIALIZER;
  lock(&theirs);
  bool takes = pp_mutex_take(&ours, (int)pp_sys_gettid()) &&
               memcmp(ours.__size, theirs.__size, sizeof ours) == 0;
  unlock(&theirs);
  return takes && pp_mutex_give(&ours) && memcmp(ours.__size, theirs.__size, sizeof ours) == 0;
}

void pp_lock_operations_start(void) {
  libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  libpthread = dlopen("libpthread.so.0", RTLD_LAZY | RTLD_NOLOAD) ?: libc;
  if (libc && reaches_glibc("pthread_mutex_lock") && reaches_glibc("pthread_mutex_unlock") &&
      glibc_does_as_we_do())
    pp_plain_unlock = dlsym(RTLD_DEFAULT, "pthread_mutex_unlock");
  dlerror();
}

static void look_up(struct pp_lock_operation *operation, const char *symbol) {
  operation->try_call = (pp_unary_call *)dlsym(libpthread, operation->try_symbol);
  if (operation->try_call &&
      reaches_glibc(strncmp(symbol, "_Z", 2) == 0 ? "pthread_mutex_lock" : symbol))
    PP_PUBLISH(operation->genuine, dlsym(RTLD_DEFAULT, symbol));
}

static const void *module_of(const void *address) {
  Dl_info info;
  return address && dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* An OpenMP tool would see a test where the program set a lock, so there must be none but ours. */
static void look_up_openmp(struct pp_lock_operation *operation, const char *symbol) {
  const void *runtime = module_of(dlsym(RTLD_DEFAULT, "__kmpc_critical"));
  const void *tool = module_of(dlsym(RTLD_DEFAULT, "ompt_start_tool"));
  /* In the static runtime, a tool of the program's takes the place of ours. */
  const void *core = module_of((const void *)pp_enter);
  bool is_ours = tool == core && core != module_of(operations);
  const void *try_call = definition_of(operation->try_symbol);
  if (!runtime || module_of(definition_of(symbol)) != runtime || module_of(try_call) != runtime ||
      (tool && tool != runtime && !is_ours) || getenv("OMP_TOOL_LIBRARIES") ||
      pp_is_under_thread_sanitizer())
    return;
  operation->try_call = (pp_unary_call *)try_call;
  PP_PUBLISH(operation->genuine, dlsym(RTLD_DEFAULT, symbol));
}

const struct pp_lock_operation *pp_lock_operation_of(const struct profpass_site *site) {
  struct pp_lock_operation *operation = PP_LOOK_UP(operations, site->op);
  if (operation && operation->try_symbol && libc && !operation->looked_up) {
    (operation->traits & PP_OPENMP ? look_up_openmp : look_up)(operation, site->symbol);
    /* A failed search must not become the program's error. */
    dlerror();
    operation->looked_up = true;
  }
  return operation;
}
