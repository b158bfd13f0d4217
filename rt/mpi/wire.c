/* Packs a profile into one block: a header, every table's rows as they lie in memory, the texts. */
#include "rt/mpi/merging.h"
#include "rt/profile/hash.h"

#include <string.h>

struct header {
  uint64_t version, characters, strings, rows[PP_TABLE_COUNT];
};

uint64_t pp_wire_version(void) {
  uint64_t hash = pp_hash_string(0, PROFPASS_VERSION);
  for (unsigned table = 0; table < PP_TABLE_COUNT; table++)
    for (unsigned i = 0; i < pp_schemas[table].width; i++)
      hash = pp_hash_string(hash + table, pp_schemas[table].columns[i].name);
  return hash;
}

static size_t row_size(unsigned table) {
  return pp_schemas[table].width * sizeof(int64_t);
}

static bool put(struct pp_vector *bytes, const void *data, size_t size) {
  void *room = size ? pp_vector_grow(bytes, size) : NULL;
  if (room)
    memcpy(room, data, size);
  return room || !size;
}

bool pp_wire_pack(const struct pp_profile *profile, struct pp_vector *bytes) {
  struct header header = {pp_wire_version(), profile->characters.size, profile->strings.count, {0}};
  for (unsigned table = 0; table < PP_TABLE_COUNT; table++)
    header.rows[table] = profile->tables[table].count;
  bool ok = !profile->failed && put(bytes, &header, sizeof header);
  for (unsigned table = 0; table < PP_TABLE_COUNT; table++)
    ok = ok && put(bytes, profile->tables[table].rows.data, header.rows[table] * row_size(table));
  return ok && put(bytes, profile->strings.rows.data, header.strings * sizeof(int64_t)) &&
         put(bytes, profile->characters.data, header.characters);
}

/* Points a table at the next `count` rows of `rest`. */
static bool take(struct pp_vector *rest, struct pp_table *table, uint64_t count, size_t size) {
  if (count > rest->size / size)
    return false;
  *table = (struct pp_table){.rows = {.data = rest->data}, .count = count};
  rest->data = (char *)rest->data + count * size;
  rest->size -= count * size;
  return true;
}

/* The source of a merge needs no index, so its rows are read where they are. */
bool pp_wire_merge(struct pp_profile *into, const void *bytes, size_t size) {
  const struct header *header = bytes;
  if (size < sizeof *header || header->version != pp_wire_version())
    return false;
  struct pp_vector rest = {.data = (void *)(header + 1), .size = size - sizeof *header};
  struct pp_profile from = {0};
  bool ok = true;
  for (unsigned table = 0; table < PP_TABLE_COUNT; table++)
    ok = ok && take(&rest, &from.tables[table], header->rows[table], row_size(table));
  if (!ok || !take(&rest, &from.strings, header->strings, sizeof(int64_t)) ||
      rest.size != header->characters || (rest.size && ((const char *)rest.data)[rest.size - 1]))
    return false;
  from.characters = rest;
  for (size_t i = 0; i < from.strings.count; i++)
    if (((const uint64_t *)from.strings.rows.data)[i] >= rest.size)
      return false;
  return pp_profile_merge(into, &from, 0);
}
