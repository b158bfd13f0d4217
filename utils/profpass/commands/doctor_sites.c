/* Lists the sites of a linked binary without running it, and trusts nothing in the file.
 *
 * A stripped binary has no symbol or section for them. So this applies the relative relocations to
 * a private copy, and looks for whatever has every mark of a struct profpass_module. */
#include "profpass/abi.h"
#include "rt/report/grid.h"
#include "rt/report/render/views.h"
#include "utils/profpass/commands/doctor.h"

#include "rt/base/attributes.h"
#include "utils/profpass/cli/cli.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, LONGEST_NAME = 1 << 16, MOST_SITES = 1 << 20 };

struct image {
  char *bytes;
  size_t size;
  Elf64_Phdr segments[MOST_SEGMENTS]; /* those that lie within the file */
  size_t count;
  size_t budget; /* the sites still to be looked at, which bounds the time on any input */
  size_t places, marked_files;
};

/* The file's bytes for an address, or null. `room` gets how many follow in the segment. */
static char *locate(const struct image *image, uint64_t address, uint64_t *room) {
  for (const Elf64_Phdr *each = image->segments; each < image->segments + image->count; each++) {
    if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_filesz) {
      *room = each->p_filesz - (address - each->p_vaddr);
      return image->bytes + each->p_offset + (address - each->p_vaddr);
    }
  }
  return NULL;
}

static bool fetch(const struct image *image, uint64_t address, void *object, size_t size) {
  uint64_t room = 0;
  const char *bytes = locate(image, address, &room);
  if (!bytes || room < size)
    return false;
  memcpy(object, bytes, size);
  return true;
}

static const char *read_segments(struct image *image) {
  Elf64_Ehdr header;
  if (image->size < sizeof header || memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
    return "it is not an executable or a shared library";
  memcpy(&header, image->bytes, sizeof header);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
      (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
    return "it is not for x86-64 or AArch64";
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
    return "it is not linked yet; -Rpass=profpass lists sites while compiling";
  if (header.e_phnum > MOST_SEGMENTS || header.e_phoff > image->size ||
      header.e_phnum * sizeof(Elf64_Phdr) > image->size - header.e_phoff)
    return "it is damaged or cut short";
  image->count = header.e_phnum;
  memcpy(image->segments, image->bytes + header.e_phoff, image->count * sizeof(Elf64_Phdr));
  for (const Elf64_Phdr *each = image->segments; each < image->segments + image->count; each++)
    if (each->p_offset > image->size || each->p_filesz > image->size - each->p_offset)
      return "it is damaged or cut short";
  return NULL;
}

static uint64_t dynamic_value(const struct image *image, int64_t tag) {
  for (const Elf64_Phdr *each = image->segments; each < image->segments + image->count; each++) {
    Elf64_Dyn entry;
    for (uint64_t at = 0; each->p_type == PT_DYNAMIC && at + sizeof entry <= each->p_filesz;
         at += sizeof entry) {
      memcpy(&entry, image->bytes + each->p_offset + at, sizeof entry);
      if (entry.d_tag == tag)
        return entry.d_un.d_val;
    }
  }
  return 0;
}

/* Packed relocations keep their values in place, and need nothing. */
static void relocate(struct image *image) {
  uint64_t table = dynamic_value(image, DT_RELA);
  uint64_t size = dynamic_value(image, DT_RELASZ);
  Elf64_Rela entry;
  for (uint64_t at = 0;
       at < size && at < image->size && fetch(image, table + at, &entry, sizeof entry);
       at += sizeof entry) {
    uint64_t type = ELF64_R_TYPE(entry.r_info);
    uint64_t room = 0;
    char *place = locate(image, entry.r_offset, &room);
    if ((type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE) && place &&
        room >= sizeof entry.r_addend)
      memcpy(place, &entry.r_addend, sizeof entry.r_addend);
  }
}

/* Turns an address in the image into a string of ours. */
static bool resolve(const struct image *image, const char **string) {
  uint64_t room = 0;
  *string = *string ? locate(image, (uintptr_t)*string, &room) : NULL;
  return *string && memchr(*string, 0, room < LONGEST_NAME ? room : LONGEST_NAME);
}

static bool read_site(const struct image *image, const struct profpass_module *module,
                      uint64_t number, struct profpass_site *site) {
  return fetch(image, (uintptr_t)module->sites + number * sizeof *site, site, sizeof *site) &&
         !site->id && site->kind < PROFPASS_KIND_COUNT && site->shape <= PROFPASS_SHAPE_WRAP &&
         site->slot < PROFPASS_NODE_SLOTS && !(site->families & ~module->families) &&
         !site->binding && !site->wrapper && resolve(image, &site->name) &&
         resolve(image, &site->symbol) && resolve(image, &site->function) &&
         resolve(image, &site->file) && resolve(image, &site->op);
}

static bool is_module(struct image *image, const struct profpass_module *module) {
  if (module->abi_version != PROFPASS_ABI_VERSION || !module->link ||
      module->families >> PROFPASS_FAMILY_COUNT || module->count > image->budget)
    return false;
  struct profpass_site site;
  for (uint64_t i = 0; i < module->count; i++, image->budget--)
    if (!read_site(image, module, i, &site))
      return false;
  return true;
}

static size_t add_rows(struct pp_grid *grid, const struct image *image,
                       const struct profpass_module *module) {
  static const char *const kinds[] = {PROFPASS_KINDS(PP_NAME_OF)};
  size_t rows = 0;
  struct profpass_site site;
  for (uint64_t i = 0; i < module->count && read_site(image, module, i, &site); i++) {
    if (site.flags & PROFPASS_SITE_SILENT)
      continue;
    pp_cell_text(grid, site.name);
    pp_cell_text(grid, kinds[site.kind]);
    pp_cell_text(grid, site.flags & PROFPASS_SITE_CALL ? site.function : "");
    pp_cell(grid, site.line ? "%s:%u" : "%s", site.file, site.line);
    rows++;
  }
  return rows;
}

static void count_places(struct image *image, const struct profpass_module *module) {
  struct profpass_places head;
  uint64_t room = 0;
  const char *bytes = module->places ? locate(image, (uintptr_t)module->places, &room) : NULL;
  if (!bytes || room < sizeof head)
    return;
  memcpy(&head, bytes, sizeof head);
  if (head.count && head.size <= room && !(head.unused[0] | head.unused[1] | head.unused[2]) &&
      head.texts >= sizeof head &&
      head.texts + (uint64_t)head.count * head.place_size < head.size) {
    image->places += head.count;
    image->marked_files++;
  }
}

static size_t add_all_rows(struct pp_grid *grid, struct image *image) {
  size_t rows = 0;
  struct profpass_module module;
  for (size_t at = 0; at + sizeof module <= image->size; at += _Alignof(struct profpass_module)) {
    memcpy(&module, image->bytes + at, sizeof module);
    if (is_module(image, &module)) {
      rows += add_rows(grid, image, &module);
      count_places(image, &module);
    }
  }
  return rows;
}

static int print_sites(struct image *image) {
  struct pp_report report;
  pp_open_listing(&report);
  struct pp_grid grid;
  pp_grid_begin(&grid, &report, "<site|<kind|?<called in|[at");
  size_t rows = add_all_rows(&grid, image);
  pp_grid_end(&grid);
  if (rows)
    pp_print(&report.out, "\n%zu site%s, apart from any in libraries that it loads.\n", rows,
             pp_plural((int64_t)rows));
  else if (image->places)
    pp_print(&report.out, "It is profiled, and has no annotated function or catalogued call.\n");
  else
    pp_print(&report.out, "No sites: it was compiled without this release's plugin, or has no "
                          "annotated function and no catalogued call.\n");
  if (image->places)
    pp_print(&report.out, "Its code is sampled, at %zu place%s from %zu source file%s.\n",
             image->places, pp_plural((int64_t)image->places), image->marked_files,
             pp_plural((int64_t)image->marked_files));
  pp_write_to_stream(stdout, report.out.bytes.data, report.out.bytes.size);
  if (!pp_report_close(&report))
    return pp_complain("out of memory");
  return rows || image->places ? PP_EXIT_OK : PP_EXIT_NO;
}

int pp_list_sites(const char *path) {
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return pp_complain("%s: %s", path, strerror(errno));
  struct stat status;
  struct image image = {.bytes = MAP_FAILED, .budget = MOST_SITES};
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
    image.size = (size_t)status.st_size;
    image.bytes =
        mmap(NULL, image.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  }
  close(file);
  if (image.bytes == MAP_FAILED)
    return pp_complain("%s: it is not an executable or a shared library", path);
  const char *problem = read_segments(&image);
  if (!problem)
    relocate(&image);
  int result = problem ? pp_complain("%s: %s", path, problem) : print_sites(&image);
  munmap(image.bytes, image.size);
  return result;
}
