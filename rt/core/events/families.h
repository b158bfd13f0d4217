/* What a family is to the core.
 *
 * A family is a library, libprofpass_rt_NAME.so, that has a PP_DEFINE_FAMILY(NAME). It ships with
 * the core, so nothing here is a stable interface. Family code runs inside the profiled program, on
 * any thread, perhaps under the program's allocator: it avoids malloc, stdio and cancellation
 * points, and leaves errno and the floating-point flags alone. */
#pragma once

#include "rt/core/events/events.h"
#include "rt/report/render/renderer.h"

struct pp_thread;

/* One call at a HOOK site, as a family sees it. */
struct pp_hooked_call {
  struct profpass_site *site;
  struct profpass_call *call; /* `before` may replace arguments */
  const void *data;           /* as bound */
  uint64_t *scratch; /* the family's `scratch_words`, which last from `before` to `after` */
  /* Claimed for the hook. Null if the call interrupts a probe or there is no table; the hook still
   * runs, so that it can undo what it replaced. */
  struct pp_thread *thread;
  uint32_t id;         /* the site's; 0 if the call is not recorded, as in a pause */
  bool unwinding;      /* `after` only: an exception is leaving, and there is no result */
  uint64_t start, end; /* `after` only: clock readings; equal if the call was not timed */
};

/* Hooks run outside the call's measured time, with errno saved. Either may be null. */
struct pp_hook {
  void (*before)(const struct pp_hooked_call *call);
  void (*after)(const struct pp_hooked_call *call);
  const void *data;
};

/* Runs within that time, just before the callee and just after it returns: for calls of a family's
 * own that may have to wait in the callee's place. */
typedef void pp_inner_hook(const struct pp_hooked_call *call, bool before);

/* Every member may be null. */
struct pp_family {
  /* Once, when loaded, normally from a constructor: the loader and pp_setting are safe here. */
  void (*start)(void);
  /* Offers a site that names this family, from its module's constructor. For a HOOK, fill `hook`
   * and return true. For a WRAP, set site->wrapper, and site->binding if it is of use. */
  bool (*bind)(struct profpass_site *site, struct pp_hook *hook);
  /* The one that goes with a hook that `bind` gave, or null. A site has at most one. */
  pp_inner_hook *(*inner_hook)(const struct pp_hook *hook);
  /* A profpass.h request with op = PP_REQUEST_BLOCK * (enum profpass_family + 1) + `op`. */
  int64_t (*request)(int op, const void *data, int64_t value);
  unsigned scratch_words;
  struct pp_handlers on;
};

enum { PP_REQUEST_BLOCK = 256 };

#define PP_DEFINE_FAMILY(name)                                                                     \
  __attribute__((visibility("default"))) const struct pp_family __profpass_family_##name

/* Null where a library is not loaded. */
extern const struct pp_family *pp_families[PROFPASS_FAMILY_COUNT];

/* Each has a part of a call's scratch space to itself. */
enum { PP_ALL_SCRATCH = PROFPASS_CALL_SCRATCH - 3 };
extern unsigned pp_scratch_start[PROFPASS_FAMILY_COUNT];

/* Returns false if it is not installed. */
bool pp_family_load(enum profpass_family family) PP_SHARED(pp_family_load);

/* Null if its library is missing. */
extern const struct pp_renderer *pp_renderer;
void pp_renderer_load(void);
