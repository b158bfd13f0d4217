/* Calls a plugin's entry as LLVM would, and succeeds if the plugin refuses in good order. */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

struct info {
  uint32_t api_version;
  const char *name;
  void *rest[3];
};

int main(int count, char **arguments) {
  void *plugin = count == 2 ? dlopen(arguments[1], RTLD_LAZY) : NULL;
  struct info (*entry)(void) = plugin ? dlsym(plugin, "llvmGetPassPluginInfo") : NULL;
  if (!entry)
    return 1;
  struct info info = entry();
  return info.api_version != 0 || strcmp(info.name, "profpass") != 0;
}
