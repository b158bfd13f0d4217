/* Keeps the range of numbers of each module, and copies a place's names when it is first seen.
 *
 * A module may be unloaded at any time, so its table is read only through the kernel. Ranges come
 * from digests; where two overlap, the place is not known. */
#include "rt/core/observer/places.h"

#include "rt/base/hash.h"
#include "rt/base/value.h"
#include "rt/core/process/private.h"
#include "rt/core/process/process.h"
#include "rt/core/store/filter.h"
#include "rt/core/store/rows.h"
#include "rt/core/store/sites.h"
#include "rt/os/inspect.h"

#include <string.h>

enum { LONGEST_TEXT = 1024 };

struct module {
  struct module *next;
  struct profpass_places head;
  uintptr_t address;
};

struct place {
  struct pp_code_place keys; /* first, so that they lead to the rest */
  uint32_t number, cost;
  struct pp_code_place unhindered;
};

struct directory {
  struct directory *next;
  char line[];
};

static struct module *modules;
static struct pp_index *modules_by_digest, *places;
static struct directory *directories;

static uint64_t hash_module(const void *module) {
  return pp_hash_word(0, ((const struct module *)module)->head.digest);
}

static uint64_t hash_place(const void *place) {
  return pp_hash_word(0, ((const struct place *)place)->number);
}

/* Most modules of a program have the same lines. */
static void add_directories(const char *lines) {
  for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
    size_t length = (size_t)(end - lines) + 1;
    struct directory *known = directories;
    while (known && strncmp(known->line, lines, length) != 0)
      known = known->next;
    if (known || !(known = pp_private_alloc(sizeof *known + length + 1)))
      continue;
    memcpy(known->line, lines, length);
    known->next = directories;
    PP_PUBLISH(directories, known);
  }
}

void pp_places_add(const struct profpass_places *table) {
  struct module *module = NULL;
  pp_lock();
  PP_EACH_CANDIDATE (modules_by_digest, pp_hash_word(0, table->digest), module)
    if (module->head.digest == table->digest)
      break;
  if (!module && (module = pp_private_alloc(sizeof *module))) {
    *module = (struct module){modules, *table, 0};
    pp_private_index_add(&modules_by_digest, module, hash_module);
    add_directories((const char *)(table + 1));
    PP_PUBLISH(modules, module);
  }
  if (module)
    PP_PUBLISH(module->address, (uintptr_t)table);
  pp_unlock();
}

void pp_note_header_directories(struct pp_thread *thread) {
  const struct directory *directory = __atomic_load_n(&directories, __ATOMIC_ACQUIRE);
  const void *noted = pp_process->noted_directories;
  if (directory != noted)
    pp_process->noted_directories = directory;
  for (; directory && directory != noted; directory = directory->next)
    PP_LIVE_ROW(thread, raw_header_directories, pp_intern_text(directory->line))->modules = 1;
}

static const struct module *module_of(uint32_t number) {
  const struct module *found = NULL;
  for (const struct module *module = __atomic_load_n(&modules, __ATOMIC_ACQUIRE); module;
       module = module->next) {
    if (number - (uint32_t)module->head.digest >= module->head.count)
      continue;
    if (found)
      return NULL;
    found = module;
  }
  return found;
}

static int64_t text_id(const char *text) {
  return *text ? pp_intern_text(text) : 0;
}

static bool read_fields(const struct module *module, uint32_t number, uint32_t *fields) {
  const struct profpass_places *head = &module->head;
  uint8_t bytes[UINT8_MAX];
  uint32_t from_end = head->count - (number - (uint32_t)head->digest);
  if (!pp_copy_if_mapped(bytes, module->address + head->size - (size_t)from_end * head->place_size,
                         head->place_size))
    return false;
  for (unsigned field = 0, at = 0; field < PROFPASS_PLACE_FIELDS; field++)
    for (unsigned bit = 0; bit < head->bits[field]; bit++, at++)
      fields[field] |= (uint32_t)(bytes[at / 8] >> at % 8 & 1) << bit;
  return true;
}

static bool read_place(uint32_t number, struct pp_code_place *keys, uint32_t *cost) {
  static const char *const activities[] = {PROFPASS_ACTIVITIES(PP_NAME_OF)};
  static char texts[PROFPASS_PLACE_TEXTS][LONGEST_TEXT];
  const struct module *module = module_of(number);
  uint32_t fields[PROFPASS_PLACE_FIELDS] = {0};
  if (!module || !read_fields(module, number, fields))
    return false;
  for (unsigned i = 0; i < PROFPASS_PLACE_TEXTS; i++) {
    uint32_t start = module->head.texts + fields[i];
    uint32_t size = module->head.size - start;
    texts[i][0] = 0;
    if (fields[i] && !pp_copy_if_mapped(texts[i], module->address + start,
                                        size < LONGEST_TEXT ? size : LONGEST_TEXT - 1))
      return false;
  }
  const char *function = texts[PROFPASS_PLACE_FUNCTION];
  uint64_t digest = 0;
  if (!pp_copy_if_mapped(&digest, module->address, sizeof digest) ||
      digest != module->head.digest ||
      pp_is_filtered(function, function, texts[PROFPASS_PLACE_FILE]))
    return false;
  *cost = fields[PROFPASS_PLACE_COST];
  int64_t line = fields[PROFPASS_PLACE_LINE];
  *keys = (struct pp_code_place){text_id(function),
                                 text_id(texts[PROFPASS_PLACE_FILE]),
                                 line ? line : PP_ABSENT,
                                 text_id(texts[PROFPASS_PLACE_CALLEE]),
                                 text_id(texts[PROFPASS_PLACE_WITHIN]),
                                 text_id(texts[PROFPASS_PLACE_LABEL]),
                                 text_id(activities[fields[PROFPASS_PLACE_ACTIVITY]])};
  return true;
}

/* A place that could not be read is tried again: its module may not have registered yet. */
const struct pp_code_place *pp_place_of(uint32_t number) {
  struct place *place = NULL;
  PP_EACH_CANDIDATE (places, pp_hash_word(0, number), place)
    if (place->number == number)
      return &place->keys;
  struct pp_code_place keys = {.line = PP_ABSENT};
  uint32_t cost = 0;
  if (!number || number >= PP_UNSAMPLED_PLACE) {
    keys.function = text_id(!number                  ? PP_OUTSIDE_CODE
                            : number == PP_OWN_PLACE ? PP_OWN_CODE
                                                     : PP_UNSAMPLED_CODE);
    keys.activity = text_id("working");
  } else if (!read_place(number, &keys, &cost)) {
    return pp_place_of(0);
  }
  if (!(place = pp_private_alloc(sizeof *place)))
    return NULL;
  *place = (struct place){keys, number, cost, keys};
  if (pp_has_activity(&keys, PROFPASS_ACTIVITY_LOCK))
    place->unhindered.activity = text_id("working");
  pp_private_index_add(&places, place, hash_place);
  return &place->keys;
}

const struct pp_code_place *pp_unhindered_at(const struct pp_code_place *keys) {
  return &((const struct place *)keys)->unhindered;
}

bool pp_has_activity(const struct pp_code_place *place, enum profpass_activity activity) {
  static const char *const names[] = {PROFPASS_ACTIVITIES(PP_NAME_OF)};
  return place->activity &&
         strcmp(pp_site_key((uint32_t)place->activity)->name, names[activity]) == 0;
}

int64_t pp_cost_of_marks(const struct pp_code_place *keys, int64_t running) {
  return running * ((const struct place *)keys)->cost / 100;
}
