/* Finds the module of an address without the loader's lock, and spells addresses as text. */
#include "rt/modules.h"

#include "rt/family.h"
#include "rt/profile/hash.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_BUILD_ID = 64, LONGEST_TEXT = 8192 };

#if __GLIBC_PREREQ(2, 35)

static const ElfW(Phdr) * program_headers;
static size_t program_header_count;

/* getauxval can set errno, which is no matter this early. */
static __attribute__((constructor)) void find_program_headers(void) {
  program_headers = (const ElfW(Phdr) *)getauxval(AT_PHDR);
  program_header_count = getauxval(AT_PHNUM);
}

static void find_build_id(struct pp_module *module, const ElfW(Phdr) * segment) {
  size_t padding = segment->p_align == 8 ? 7 : 3;
  const uint8_t *notes = (const uint8_t *)(module->bias + segment->p_vaddr);
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
    const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
    size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
        note->n_descsz <= LONGEST_BUILD_ID && content + note->n_descsz <= segment->p_filesz) {
      module->build_id = notes + content;
      module->build_id_size = note->n_descsz;
      return;
    }
    at = (content + note->n_descsz + padding) & ~padding;
  }
}

bool pp_find_module(uintptr_t address, struct pp_module *module) {
  struct dl_find_object found;
  if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map)
    return false;
  *module = (struct pp_module){.start = (uintptr_t)found.dlfo_map_start,
                               .end = (uintptr_t)found.dlfo_map_end,
                               .bias = found.dlfo_link_map->l_addr,
                               .path = found.dlfo_link_map->l_name,
                               .unwind_index = found.dlfo_eh_frame};
  const ElfW(Phdr) *segments = program_headers;
  size_t count = program_header_count;
  if (*module->path) {
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    bool mapped = *(const uint32_t *)header == 0x464c457f && /* "\177ELF" */
                  header->e_phoff + header->e_phnum * sizeof *segments <= 4096;
    segments = (const ElfW(Phdr) *)(module->start + header->e_phoff);
    count = mapped ? header->e_phnum : 0;
  }
  for (size_t i = 0; i < count && !module->build_id; i++)
    if (segments[i].p_type == PT_NOTE)
      find_build_id(module, &segments[i]);
  uint64_t content = 0;
  if (module->build_id_size >= sizeof content)
    __builtin_memcpy(&content, module->build_id, sizeof content);
  else
    content = pp_hash_string(module->end, module->path);
  module->key = pp_hash_word(content, module->bias);
  return true;
}

#else

bool pp_find_module(uintptr_t address, struct pp_module *module) {
  (void)address;
  (void)module;
  return false;
}

#endif

/* These need the lock, which guards their buffers: the stack may be small. */

static const char *program_path(void) {
  static const char deleted[] = " (deleted)";
  static char path[PATH_MAX];
  if (!*path) {
    long length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
    length -= (long)sizeof deleted - 1;
    if (length > 0 && strcmp(path + length, deleted) == 0)
      path[length] = 0;
  }
  return path;
}

/* A relative name was meant from the working directory of the moment. Try the two that we know. */
static const char *path_of(const struct pp_module *module) {
  static char path[PATH_MAX];
  if (*module->path == '/' || !*module->path)
    return *module->path ? module->path : program_path();
  struct pp_line line = PP_LINE(path);
  pp_append_path(&line, pp_settings.directory, module->path);
  if (syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != 0 &&
      syscall(SYS_getcwd, path, sizeof path) > 0) {
    line.length = strlen(path);
    PP_APPEND(&line, "/", module->path);
  }
  return path;
}

static void append_identity(struct pp_line *line, const struct pp_module *module,
                            const char *path) {
  static const char digits[] = "0123456789abcdef";
  for (size_t i = 0; i < module->build_id_size; i++)
    PP_APPEND(line,
              (char[]){digits[module->build_id[i] >> 4], digits[module->build_id[i] & 15], 0});
  if (module->build_id_size)
    return;
  struct stat status = {0};
  syscall(SYS_newfstatat, AT_FDCWD, *module->path ? path : "/proc/self/exe", &status, 0);
  PP_APPEND(line, PP_DECIMAL(status.st_size), "-", PP_DECIMAL(status.st_mtim.tv_sec), "-",
            PP_DECIMAL(status.st_mtim.tv_nsec));
}

uint32_t pp_intern_addresses(const uintptr_t *addresses, size_t count) {
  static char text[LONGEST_TEXT];
  struct pp_line line = PP_LINE(text);
  size_t whole = 0;
  pp_lock();
  struct pp_module module;
  for (size_t i = 0; i < count && !line.cut && pp_find_module(addresses[i], &module);) {
    const char *path = path_of(&module);
    if (strchr(path, '\n'))
      break;
    PP_APPEND(&line, i ? "\n" : "");
    append_identity(&line, &module, path);
    const char *separator = " ";
    do {
      PP_APPEND(&line, separator, PP_DECIMAL((int64_t)(addresses[i] - module.bias)));
      separator = ",";
    } while (++i < count && addresses[i] >= module.start && addresses[i] < module.end);
    PP_APPEND(&line, " ", path);
    whole = line.cut ? whole : line.length;
  }
  text[whole] = 0;
  uint32_t id = whole ? pp_intern_text(text) : 0;
  pp_unlock();
  return id;
}

uint32_t pp_name_static(struct pp_thread *thread, const void *object) {
  uintptr_t address = (uintptr_t)object;
  struct pp_module module;
  uint32_t id = pp_find_module(address, &module) ? pp_intern_addresses(&address, 1) : 0;
  if (id)
    PP_LIVE_ROW(thread, symbols, id)->offset = 0;
  return id;
}
