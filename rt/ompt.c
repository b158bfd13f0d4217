/* The process's one OMPT tool, which passes the OpenMP runtime on to the families.
 *
 * OpenMP has room for one tool. One that the user has asked for comes first, and so does Archer
 * under ThreadSanitizer, which without it reports races that are not there. */
#include "rt/core.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* ompt_start_tool_result_t, as OpenMP 5.0 lays it out. */
struct tool {
  int (*initialize)(void *lookup, int initial_device, void *data);
  void (*finalize)(void *data);
  uint64_t data;
};
typedef struct tool *start_tool(unsigned version, const char *runtime);

static int initialize(void *lookup, int initial_device, void *data) {
  (void)data;
  PP_TELL_FAMILIES(ompt_started, lookup, initial_device);
  return 1;
}

static void finalize(void *data) {
  (void)data;
}

static bool is_wanted(void) {
  for (unsigned i = 0; i < PROFPASS_FAMILY_COUNT; i++)
    if (pp_families[i] && pp_families[i]->ompt_started)
      return true;
  return false;
}

start_tool ompt_start_tool __attribute__((visibility("default")));

/* Tries each library of OMP_TOOL_LIBRARIES, as OpenMP would have if there were no tool here. */
static struct tool *start_named_tool(unsigned version, const char *runtime) {
  const char *list = getenv("OMP_TOOL_LIBRARIES");
  for (size_t length = 0; list && *list; list += length + (list[length] == ':')) {
    char path[PATH_MAX];
    length = strcspn(list, ":");
    if (!length || length >= sizeof path)
      continue;
    memcpy(path, list, length);
    path[length] = '\0';
    void *library = dlopen(path, RTLD_LAZY);
    start_tool *start = library ? (start_tool *)dlsym(library, "ompt_start_tool") : NULL;
    struct tool *tool =
        start && dlsym(library, "__profpass_register") == NULL ? start(version, runtime) : NULL;
    if (tool) {
      PP_WARN("OpenMP's events go to ", path, ", which OMP_TOOL_LIBRARIES names, so its work, ",
              "span and offloads are not measured");
      return tool;
    }
  }
  return NULL;
}

struct tool *ompt_start_tool(unsigned version, const char *runtime) {
  static struct tool own = {initialize, finalize, 0};
  if (!is_wanted())
    return NULL;
  int saved = errno;
  struct tool *tool = start_named_tool(version, runtime);
  if (!tool && !dlsym(RTLD_DEFAULT, "__tsan_init"))
    tool = &own;
  dlerror();
  errno = saved;
  return tool;
}
