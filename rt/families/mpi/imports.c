/* Sees the MPI calls of code with no probes, by standing in for them in the modules' imports.
 *
 * MPI_Init and MPI_Finalize make the rank join the job. Where that fails, it joins at its first MPI
 * call with probes, if it makes one. The calls that can wait only show the observer that the thread
 * is in MPI. */
#include "rt/os/imports.h"
#include "rt/core/probe/threads.h"
#include "rt/families/mpi/state.h"
#include "rt/os/clock.h"
#include "rt/os/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* Fortran's bindings call the PMPI_ names, which another tool may tell from the MPI_ ones. */
#define STAND_INS(prefix)                                                                          \
  static void *real_##prefix##Init, *real_##prefix##Init_thread, *real_##prefix##Finalize;         \
  static int own_##prefix##Init(int *argc, char ***argv) {                                         \
    starting();                                                                                    \
    return started(((int (*)(int *, char ***))real_##prefix##Init)(argc, argv));                   \
  }                                                                                                \
  static int own_##prefix##Init_thread(int *argc, char ***argv, int wanted, int *given) {          \
    starting();                                                                                    \
    return started(((int (*)(int *, char ***, int, int *))real_##prefix##Init_thread)(             \
        argc, argv, wanted, given));                                                               \
  }                                                                                                \
  static int own_##prefix##Finalize(void) {                                                        \
    pp_mpi_join_unprobed(false);                                                                   \
    PP_PUBLISH(pp_mpi_job.starting_tid, pp_sys_gettid());                                          \
    int error = ((int (*)(void))real_##prefix##Finalize)();                                        \
    PP_PUBLISH(pp_mpi_job.starting_tid, 0);                                                        \
    return error;                                                                                  \
  }

static void starting(void) {
  pp_mpi_before_init();
  PP_PUBLISH(pp_mpi_job.starting_tid, pp_sys_gettid());
}

static int started(int error) {
  PP_PUBLISH(pp_mpi_job.starting_tid, 0);
  if (!error)
    pp_mpi_join_unprobed(true);
  return error;
}

STAND_INS(MPI_)
STAND_INS(PMPI_)

static __attribute__((noinline, cold)) struct pp_mpi_thread *make_state(void) {
  if (__atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE) != PP_MPI_JOINED)
    return NULL;
  struct pp_thread *thread = pp_thread_claim();
  struct pp_mpi_thread *self = pp_mpi_thread_state(thread);
  if (thread)
    pp_thread_release(thread);
  return self;
}

/* The context tells the observer, in one word, whether the call is also a site. If an exception
 * skips the end, the next call mends that. */
static inline __attribute__((always_inline)) const struct pp_node **begin_call(void) {
  static const struct pp_node *unwatched;
  struct pp_thread *thread = pp_link->table;
  struct pp_mpi_thread *self = thread ? thread->family[PROFPASS_FAMILY_MPI] : NULL;
  if (PP_UNLIKELY(!self) && !(self = make_state()))
    return &unwatched;
  __atomic_store_n(&self->caller, self->thread->live.cursor, __ATOMIC_RELAXED);
  return &self->caller;
}

/* Every argument of MPI's is an integer or a pointer, and takes a word. */
enum { FEW_WORDS = 6, MOST_WORDS = 13 };
typedef intptr_t word;
typedef int few_words(word, word, word, word, word, word);
typedef int most_words(word, word, word, word, word, word, word, word, word, word, word, word,
                       word);

/* Of the words on the stack, only those that the function has are read. */
#define WORD(number, layout) (sizeof layout > (number) ? w##number : 0)
#define OPERATION(name, hook, activity, traits, layout)                                            \
  _Static_assert(sizeof layout - 1 <= MOST_WORDS, #name);                                          \
  static void *real_##name;                                                                        \
  static inline int own_##name(word w1, word w2, word w3, word w4, word w5, word w6, word w7,      \
                               word w8, word w9, word w10, word w11, word w12, word w13) {         \
    const struct pp_node **caller = begin_call();                                                  \
    int error = sizeof layout - 1 <= FEW_WORDS                                                     \
                    ? ((few_words *)real_##name)(w1, w2, w3, w4, w5, w6)                           \
                    : ((most_words *)real_##name)(                                                 \
                          w1, w2, w3, w4, w5, w6, w7, WORD(8, layout), WORD(9, layout),            \
                          WORD(10, layout), WORD(11, layout), WORD(12, layout), WORD(13, layout)); \
    __atomic_store_n(caller, NULL, __ATOMIC_RELAXED);                                              \
    return error;                                                                                  \
  }
#include "rt/families/mpi/operations.def"
#undef OPERATION

/* A call whose last argument is a request returns at once. Those with none are the ones above. */
#define CAN_WAIT(layout) (("q" layout)[sizeof layout - 1] != 'q')

static struct pp_import *add_import(struct pp_import *end, const char *hidden_name, void **real,
                                    void *own) {
  /* Another PMPI tool must find the program as its caller. */
  void *function = dlsym(RTLD_DEFAULT, hidden_name);
  if (function && function == dlsym(RTLD_DEFAULT, hidden_name + 1)) {
    *end++ = (struct pp_import){hidden_name, real, own};
    *end++ = (struct pp_import){hidden_name + 1, real, own};
  }
  return end;
}

enum {
#define OPERATION(name, ...) ROW_##name,
#include "rt/families/mpi/operations.def"
#undef OPERATION
  ROWS
};
static struct pp_import waits[2 * ROWS + 2];
static uint64_t watched_loads;

const struct pp_import *pp_mpi_stand_in(const char *name) {
  for (const struct pp_import *import = waits; import->name; import++)
    if (strcmp(import->name, name) == 0)
      return import;
  return NULL;
}

void pp_mpi_watch_new_modules(void) {
  int saved = errno;
  uint64_t loads = waits->name ? pp_count_loads() : 0;
  if (__atomic_exchange_n(&watched_loads, loads, __ATOMIC_RELAXED) != loads &&
      !pp_redirect_imports(waits))
    PP_PUBLISH(watched_loads, 0);
  errno = saved;
}

#ifdef __clang__
#define WITH_TAIL_CALL
#define TAIL_CALL __attribute__((musttail))
#else
#define WITH_TAIL_CALL __attribute__((optimize("O2", "optimize-sibling-calls")))
#define TAIL_CALL
#endif

/* A module that is loaded late is looked into before it is called. MPI_Init does that with dozens
 * of its own. dlsym must find the same caller as without this, for the sake of RTLD_NEXT. */
static void *real_dlsym;
static WITH_TAIL_CALL void *own_dlsym(void *module, const char *name) {
  if (module != RTLD_DEFAULT && module != RTLD_NEXT &&
      __atomic_load_n(&pp_mpi_job.phase, __ATOMIC_ACQUIRE) == PP_MPI_JOINED)
    pp_mpi_watch_new_modules();
  TAIL_CALL return ((__typeof__(dlsym) *)real_dlsym)(module, name);
}

static void watch_waits(void) {
  struct pp_import *end = waits;
  *end++ = (struct pp_import)PP_IMPORT(dlsym);
#define OPERATION(name, hook, activity, traits, layout)                                            \
  end = CAN_WAIT(layout) ? add_import(end, "PMPI_" #name, &real_##name, (void *)own_##name) : end;
#include "rt/families/mpi/operations.def"
#undef OPERATION
  pp_mpi_watch_new_modules();
}

void pp_mpi_watch_imports(void) {
  static const struct pp_import imports[] = {PP_IMPORT(MPI_Init),
                                             PP_IMPORT(MPI_Init_thread),
                                             PP_IMPORT(MPI_Finalize),
                                             PP_IMPORT(PMPI_Init),
                                             PP_IMPORT(PMPI_Init_thread),
                                             PP_IMPORT(PMPI_Finalize),
                                             {0}};
  pp_redirect_imports(imports);
  if (pp_timing() && pp_setting(PP_SETTING_CODE))
    watch_waits();
}
