/* Opens a binary, checks that it is the one that ran, and reads its symbols. */
#include "rt/stack/symbolizer/binary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_identity(Dwfl_Module *module, const struct stat *status, const char *identity) {
  enum { LONGEST_BUILD_ID = 64 };
  char own[2 * LONGEST_BUILD_ID + 1] = "";
  if (strchr(identity, '-')) {
    (void)snprintf(own, sizeof own, "%lld-%lld-%ld", (long long)status->st_size,
                   (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    return strcmp(own, identity) == 0;
  }
  const unsigned char *bytes = NULL;
  GElf_Addr unused = 0;
  int size = dwfl_module_build_id(module, &bytes, &unused);
  for (int i = 0; i < size && i < LONGEST_BUILD_ID; i++)
    (void)snprintf(own + 2 * i, 3, "%02x", bytes[i]);
  return strcmp(own, identity) == 0;
}

/* Where libdw's usual search fails, it loads a client for debuginfod and all that this needs, which
 * takes longer than the rest of the work. Only a debug link needs that search. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word checksum, char **found) {
  return (link ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(
      module, data, name, base, file, link, checksum, found);
}

/* Returns the problem, or null. Merely opening a device can act on it, so look first. */
static const char *load(struct pp_binary *binary, const char *path) {
  static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                           .find_debuginfo = find_debug_file};
  struct stat status;
  int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY)
               : -1;
  if (fd < 0)
    return "can no longer be read";
  Dwfl *session = pp_checked(dwfl_begin(&callbacks));
  /* With no bias, addresses are the file's own. */
  Dwfl_Module *module = dwfl_report_elf(session, path, path, fd, 0, true);
  if (!module)
    close(fd);
  dwfl_report_end(session, NULL, NULL);
  if (!module || !has_identity(module, &status, binary->identity)) {
    dwfl_end(session);
    return "has been rebuilt since the run began";
  }
  binary->module = module;
  return NULL;
}

static void read_symbols(struct pp_binary *binary) {
  int count = dwfl_module_getsymtab(binary->module);
  for (int i = 1; i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section = 0;
    const char *name =
        dwfl_module_getsym_info(binary->module, i, &symbol, &address, &section, NULL, NULL);
    if (name && *name && section != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
      pp_range_add(&binary->symbols, address, address + symbol.st_size, name);
  }
}

struct pp_binary *pp_open_binary(const char *identity, const char *path) {
  static struct pp_binary *all;
  for (struct pp_binary *known = all; known; known = known->next)
    if (strcmp(known->identity, identity) == 0 && strcmp(known->path, path) == 0)
      return known;
  struct pp_binary *binary = pp_checked(malloc(sizeof *binary));
  *binary = (struct pp_binary){.identity = identity, .path = path, .next = all};
  all = binary;
  binary->problem = load(binary, path);
  /* Our parent runs the program that asks, which may have been replaced on disk as it ran. */
  char running[64];
  (void)snprintf(running, sizeof running, "/proc/%d/exe", getppid());
  if (binary->problem && !load(binary, running))
    binary->problem = NULL;
  if (binary->module)
    read_symbols(binary);
  return binary;
}
