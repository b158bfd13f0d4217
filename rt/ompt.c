/* The process's one OMPT tool, which passes the OpenMP runtime on to the families. */
#include "rt/core.h"

/* ompt_start_tool_result_t, as OpenMP 5.0 lays it out. */
struct tool {
  int (*initialize)(void *lookup, int initial_device, void *data);
  void (*finalize)(void *data);
  uint64_t data;
};

static int initialize(void *lookup, int initial_device, void *data) {
  (void)data;
  PP_TELL_FAMILIES(ompt_started, lookup, initial_device);
  return 1;
}

static void finalize(void *data) {
  (void)data;
}

__attribute__((visibility("default"))) struct tool *ompt_start_tool(unsigned version,
                                                                    const char *runtime) {
  static struct tool tool = {initialize, finalize, 0};
  (void)version;
  (void)runtime;
  for (unsigned i = 0; i < PROFPASS_FAMILY_COUNT; i++)
    if (pp_families[i] && pp_families[i]->ompt_started)
      return &tool;
  return NULL;
}
