/* The contract between code that the plugin generates and the runtime. Not for users' code.
 *
 * Raise PROFPASS_ABI_VERSION with any change: code of another version then runs unprofiled. Only
 * __profpass_register, and the place of the version in its argument, stay. Both sides are LP64. */
#ifndef PROFPASS_ABI_H
#define PROFPASS_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PROFPASS_ABI_VERSION 5
#define PROFPASS_RUNTIME_FILE "libprofpass_rt.so"

/* What a site does, by the name that annotations, rules and profiles use. Regions come only from
 * profpass.h. */
#define PROFPASS_KINDS(X)                                                                          \
  X(FUNCTION, "function")                                                                          \
  X(SEND, "send")                                                                                  \
  X(RECV, "recv")                                                                                  \
  X(COLLECTIVE, "collective")                                                                      \
  X(WAIT, "wait")                                                                                  \
  X(LOCK, "lock")                                                                                  \
  X(OFFLOAD, "offload")                                                                            \
  X(SPAWN, "spawn")                                                                                \
  X(REGION, "region")

enum profpass_kind {
#define PROFPASS_KIND(upper, name) PROFPASS_KIND_##upper,
  PROFPASS_KINDS(PROFPASS_KIND)
#undef PROFPASS_KIND
      PROFPASS_KIND_COUNT
};

/* What a thread is doing while it is in a call. The last two are only for places: a loop that waits
 * for another thread, and an atomic read-modify-write. */
#define PROFPASS_ACTIVITIES(X)                                                                     \
  X(WORKING, "working")                                                                            \
  X(LOCK, "lock")                                                                                  \
  X(IDLE, "idle")                                                                                  \
  X(BARRIER, "barrier")                                                                            \
  X(MESSAGE, "message")                                                                            \
  X(DEVICE, "device")                                                                              \
  X(IO, "io")                                                                                      \
  X(SLEEP, "sleep")                                                                                \
  X(SPIN, "spin")                                                                                  \
  X(ATOMIC, "atomic")

enum profpass_activity {
#define PROFPASS_ACTIVITY(upper, name) PROFPASS_ACTIVITY_##upper,
  PROFPASS_ACTIVITIES(PROFPASS_ACTIVITY)
#undef PROFPASS_ACTIVITY
};

/* For a site that is not in the catalogue. */
static inline enum profpass_activity profpass_activity_of(enum profpass_kind kind) {
  switch (kind) {
  case PROFPASS_KIND_SEND:
  case PROFPASS_KIND_RECV:
  case PROFPASS_KIND_COLLECTIVE:
    return PROFPASS_ACTIVITY_MESSAGE;
  case PROFPASS_KIND_WAIT:
    return PROFPASS_ACTIVITY_IDLE;
  case PROFPASS_KIND_LOCK:
    return PROFPASS_ACTIVITY_LOCK;
  case PROFPASS_KIND_OFFLOAD:
    return PROFPASS_ACTIVITY_DEVICE;
  default:
    return PROFPASS_ACTIVITY_WORKING;
  }
}

/* The interface that a catalogued call belongs to. */
#define PROFPASS_APIS(X)                                                                           \
  X(NONE, "")                                                                                      \
  X(THREADS, "threads")                                                                            \
  X(SOCKETS, "sockets")                                                                            \
  X(MPI, "mpi")                                                                                    \
  X(NCCL, "nccl")                                                                                  \
  X(SHMEM, "shmem")                                                                                \
  X(OPENMP, "openmp")                                                                              \
  X(OPENMP_TASKS, "openmp-tasks")                                                                  \
  X(OFFLOAD, "offload")                                                                            \
  X(FILES, "files")                                                                                \
  X(STDIO, "stdio")

enum profpass_api {
#define PROFPASS_API(upper, name) PROFPASS_API_##upper,
  PROFPASS_APIS(PROFPASS_API)
#undef PROFPASS_API
};

/* Whether a site has the inline probe, so that `auto` mode may time its calls by sample. */
static inline int profpass_may_sample(unsigned kind, unsigned api) {
  return kind == PROFPASS_KIND_FUNCTION || api == PROFPASS_API_STDIO;
}

/* The runtime's optional libraries. Each is loaded when a module or a site names it. */
#define PROFPASS_FAMILIES(X)                                                                       \
  X(MPI, mpi) X(LOCKS, locks) X(WORKSPAN, workspan) X(OFFLOAD, offload) X(CALLERS, callers)

enum profpass_family {
#define PROFPASS_FAMILY(upper, name) PROFPASS_FAMILY_##upper,
  PROFPASS_FAMILIES(PROFPASS_FAMILY)
#undef PROFPASS_FAMILY
      PROFPASS_FAMILY_COUNT
};

/* The code that stands around a site. It does nothing while `id` is 0 and `wrapper` null. */
enum profpass_shape {
  PROFPASS_SHAPE_TIMED, /* enter ... leave; or slice, in a coroutine */
  PROFPASS_SHAPE_HOOK,  /* call_enter ... call_leave, which see arguments and result */
  PROFPASS_SHAPE_WRAP   /* wrapper(site, frame, callee, arguments...) in place of the call, if the
                           runtime has set `wrapper`; otherwise as TIMED, or for a lock nothing */
};

enum profpass_site_flag {
  PROFPASS_SITE_CALL = 1,  /* the probes stand around a call, not in the function's body */
  PROFPASS_SITE_SILENT = 2 /* a HOOK or WRAP that only tells a family: no row, no time */
};

/* A call is recursive if its site is already open on the thread. It is deep if its frame is
 * PROFPASS_SHALLOW bytes or more from that of the site's outermost call. */
enum { PROFPASS_NODE_RECURSIVE = 1, PROFPASS_TOKEN_TIMED = 1, PROFPASS_SHALLOW = 2048 };

enum { PROFPASS_NODE_SLOTS = 8, PROFPASS_CALL_ARGS = 20, PROFPASS_CALL_SCRATCH = 34 };

/* One place in the source. Strings are never null; an unknown file is "" and its line 0. */
struct profpass_site {
  const void *wrapper; /* the runtime's; starts null */
  uint32_t number;     /* the runtime's; starts 0 */
  uint32_t id;         /* 0 (off) until the runtime arms it; read with a relaxed atomic load */
  uint8_t kind;        /* enum profpass_kind */
  uint8_t shape;       /* enum profpass_shape */
  uint8_t slot;        /* which of a node's `kids` to try; below PROFPASS_NODE_SLOTS */
  uint8_t flags;       /* enum profpass_site_flag */
  uint32_t line;
  uint8_t activity;     /* enum profpass_activity */
  uint8_t api;          /* enum profpass_api */
  uint16_t families;    /* bits 1 << enum profpass_family: who is offered this site */
  const char *name;     /* demangled, without parameters */
  const char *symbol;   /* as the linker sees it */
  const char *function; /* the enclosing function, demangled */
  const char *file;     /* absolute, unless a prefix map says otherwise */
  const char *op;       /* the catalogue row's name for the operation; "" outside the catalogue */
  const void *binding;  /* the runtime's; starts null */
};

/* The head of a calling context. The inline probe, for sites that may be sampled, is:
 *
 *   id = site->id;                        if (id == 0) token = 0, done
 *   thread = **(thread_pointer + link.tls_offset);
 *   if (thread && (node = (outer = thread->cursor)->kids[slot])->id == id &&
 *       node->calls < node->until)
 *     node->calls++, node->frame = frame, thread->cursor = node, token = node;
 *   else
 *     {token, outer} = link.enter(site, frame);
 *   ... body ...
 *   if (token) {
 *     thread = **(thread_pointer + link.tls_offset);
 *     if (thread && thread->cursor == token) thread->cursor = outer;
 *     else link.leave(token, outer);
 *   }
 *
 * `frame` is always the address of the enclosing machine function's return address. The second
 * load of `thread` matters: the body may fork, or move to another thread. Calling enter and leave
 * alone is always correct, only slower. Around a body that makes no call, the leave does not
 * check the cursor; and if that body is next to nothing and cannot crash, the probe only counts.
 *
 * A function that only a sweeping rule selects, and whose body is a few instructions, is never
 * open. Its probe only adds to `only_counted`, or else calls link.count. One such probe stands for
 * all the calls in a stretch of code, or in a loop. Other copies of that function may be larger,
 * and have the usual probes.
 *
 * Where the body ends in a call that would have been a tail call, this comes before that call:
 *
 *   if (!token)
 *     return callee(...);
 *   node = token & PROFPASS_TOKEN_TIMED ? outer : token;
 *   if (node is recursive and deep && (answer = link.may_jump(token, outer, ...))) {
 *     link.leave(token, outer), link.jumping(answer);
 *     return callee(...);
 *   }
 */
struct profpass_node {
  uint32_t id;
  uint32_t flags; /* PROFPASS_NODE_RECURSIVE; the other bits are the runtime's */
  uint64_t calls;
  uint64_t until; /* calls below this number are counted without being timed */
  uintptr_t frame;
  uint64_t reserved[4];                            /* the runtime's */
  struct profpass_node *kids[PROFPASS_NODE_SLOTS]; /* a cache; never null */
};

struct profpass_whole_node {
  struct profpass_node head;
  uint64_t reserved[12]; /* the runtime's */
  const struct profpass_node *outermost;
  uint64_t also_reserved[9];
  uint64_t only_counted;
};

struct profpass_thread {
  struct profpass_node *cursor;
};

/* Returned in two registers. */
struct profpass_entry {
  uintptr_t token; /* 0: nothing to leave */
  uintptr_t outer; /* with a timed token, the call's own node */
};

/* A HOOK site's record, on the caller's stack. Generated code fills `count` and `args` (integers
 * sign-extended, pointers as they are, anything else 0) and calls call_enter. It then reads back
 * the integer and pointer arguments, which a family may have replaced, makes the call, stores
 * `result` and calls call_leave on each way out. */
struct profpass_call {
  int64_t count;
  int64_t result;
  int64_t args[PROFPASS_CALL_ARGS];
  uint64_t scratch[PROFPASS_CALL_SCRATCH]; /* the runtime's; not initialised */
};

/* A coroutine's record, in its own frame; zeroed before PROFPASS_SLICE_START. */
struct profpass_slices {
  uint64_t state[4];
};

/* SUSPEND, RESUME and FINISH may be repeated, and do nothing where they do not apply. SUSPEND must
 * come before another thread could resume the coroutine. */
enum profpass_slice_event {
  PROFPASS_SLICE_START,
  PROFPASS_SLICE_SUSPEND,
  PROFPASS_SLICE_RESUME,
  PROFPASS_SLICE_FINISH
};

/* The calls that were open at a stack switch, kept on the stack that was left. */
struct profpass_context {
  uint64_t state[68];
};

enum profpass_confinement {
  PROFPASS_CONFINE_RIGHTS, /* setuid, chroot and their like */
  PROFPASS_CONFINE_DAEMON,
  PROFPASS_CONFINE_PRCTL,
  PROFPASS_CONFINE_SYSCALL,
  PROFPASS_CONFINE_LIBSECCOMP,
  PROFPASS_CONFINE_OTHER, /* groups, capabilities and namespaces */
  PROFPASS_CONFINE_FORK
};

/* One for each executable or shared library, hidden, and zero until the runtime fills it. Probes
 * use it only behind a non-zero `id` or token. The entries from `mark` to `confined` belong to no
 * site, so generated code tests them for null. None throws, and each keeps errno. */
struct profpass_link {
  intptr_t tls_offset;
  struct profpass_entry (*enter)(struct profpass_site *, void *frame);
  void (*leave)(uintptr_t token, uintptr_t outer);
  void (*count)(struct profpass_site *, void *frame, uint64_t calls);
  void (*call_enter)(struct profpass_site *, struct profpass_call *, void *frame);
  void (*call_leave)(struct profpass_site *, struct profpass_call *, int unwinding);
  /* Credits bytes: received at a RECV site, sent at any other. Ignores a negative count. */
  void (*bytes)(struct profpass_site *, int64_t count);
  void (*slice)(struct profpass_site *, struct profpass_slices *, int event, void *frame);

  struct profpass_entry (*mark)(void);              /* before setjmp, and before longjmp */
  void (*landed)(uintptr_t token, uintptr_t outer); /* after each return of setjmp, with its mark */
  void (*switch_out)(struct profpass_context *);    /* before swapcontext or setcontext */
  void (*switch_in)(struct profpass_context *);     /* after either returns */
  void (*exiting)(void);                            /* before _exit or _Exit */
  /* Replaces calls of profpass.h's __profpass_request, whose own body returns 0. */
  int64_t (*request)(int op, const void *data, int64_t value);
  /* Before a call that changes what the process is or may do, with its first four arguments; and
   * after it. */
  void (*confining)(int how, int64_t, int64_t, int64_t, int64_t);
  void (*confined)(int how);

  /* Of several calls that end together, may_jump gets the outermost that has a
   * token, and all are left before `jumping`. `first_sp` is the stack pointer with which the
   * machine function was called, and `argument_bytes` is no less than it will push for its callee.
   */
  uint32_t (*may_jump)(uintptr_t token, uintptr_t outer, void *frame, void *first_sp,
                       uint64_t argument_bytes);
  void (*jumping)(uint32_t answer);
};

/* What a thread says of where it is, for an observer to read. A function with marks saves `place`,
 * stores the number of each place that it comes to, and restores the first as it returns. So
 * `place` is 0 outside all such functions. One that may start a thread sets `entry` if it saved 0.
 *
 * They lie at these offsets from the thread pointer, in words of the thread's control block that
 * glibc keeps, unused, to hold its layout still. A mark is therefore one store, needs no symbol,
 * and is harmless with no runtime. */
struct profpass_marks {
  uint32_t place, entry;
};
enum { PROFPASS_MARKS_X86_64 = 0x1e8, PROFPASS_MARKS_AARCH64 = 8 };

/* The address of the thread's latest atomic or spin, a 64-bit word. It is stored before that
 * place's mark, and never restored. AArch64 has no room for it. */
enum { PROFPASS_SHARED_WORD_X86_64 = PROFPASS_MARKS_X86_64 + 8 };

/* A place is a function, a loop or a call into a library. Its first fields are texts, which may be
 * "". WITHIN is the machine function, if FUNCTION was inlined into another of the user's. */
enum profpass_place_field {
  PROFPASS_PLACE_FILE,
  PROFPASS_PLACE_LABEL,
  PROFPASS_PLACE_CALLEE,
  PROFPASS_PLACE_WITHIN,
  PROFPASS_PLACE_FUNCTION,
  PROFPASS_PLACE_TEXTS,
  PROFPASS_PLACE_LINE = PROFPASS_PLACE_TEXTS,
  PROFPASS_PLACE_ACTIVITY,
  PROFPASS_PLACE_COST, /* the percentage of its time that marks may be expected to take */
  PROFPASS_PLACE_FIELDS
};

/* One block of `size` bytes, with no pointers. After this head come the system directories, a text
 * as pp_is_system_frame takes it; the other texts; and the places.
 *
 * A place is its fields in order, each of so many bits, lowest first, filled up to a whole byte. A
 * text's field counts from the end of the first text, so 0 is "". */
struct profpass_places {
  uint64_t digest; /* of the rest. Its low half is the number of place 0, and never 0. */
  uint32_t count, size;
  uint32_t texts; /* where the first text ends */
  uint8_t place_size, bits[PROFPASS_PLACE_FIELDS];
  uint8_t unused[3];
};

/* One for each translation unit. Its constructor, at priority 1, finds the runtime and registers
 * it. A unit that only uses the entries from `mark` on has no sites. */
struct profpass_module {
  uint32_t abi_version;
  uint32_t families; /* its sites' families, and any that it needs besides */
  struct profpass_link *link;
  struct profpass_site *sites;
  uint64_t count;
  /* "LINE PATTERN" and a newline for each rule that selects; "" for a list that only excludes. */
  const char *rules;                    /* null if there is nothing to tell */
  const uint8_t *rules_used;            /* a bit for each, set if it matches a site of this unit */
  const struct profpass_places *places; /* null if it has no marks */
};

void __profpass_register(const struct profpass_module *module);

#ifdef __cplusplus
}
#endif

#endif
