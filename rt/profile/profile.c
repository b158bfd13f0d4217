/* The tables and the string pool of a profile: arrays with an index. */
#include "rt/profile/profile.h"

#include "rt/base/hash.h"
#include "rt/base/index.h"
#include "rt/base/value.h"

#include <string.h>

/* An entry of an index is a row's number + 1 below its hash, so growing need not read the rows. */
static uint64_t hash_of(const void *entry) {
  return (uintptr_t)entry >> 32;
}

static int64_t number_if(const void *entry, uint32_t hash) {
  return hash_of(entry) == hash ? (int64_t)(uint32_t)(uintptr_t)entry - 1 : PP_ABSENT;
}

static bool make_room(struct pp_table *table) {
  enum { FIRST_SLOTS = 256 };
  struct pp_index *index = table->index.data;
  size_t size = pp_index_needs(index, FIRST_SLOTS);
  struct pp_vector larger = {0};
  if (!size)
    return true;
  if (table->count >= INT32_MAX / 2 || !pp_vector_grow(&larger, size))
    return false;
  pp_index_move(&index, larger.data, size, hash_of);
  pp_vector_free(&table->index);
  table->index = larger;
  return true;
}

static int64_t *append(struct pp_profile *profile, struct pp_table *table, uint32_t hash,
                       unsigned width) {
  int64_t *row = make_room(table) ? pp_vector_grow(&table->rows, width * sizeof *row) : NULL;
  if (row)
    pp_index_add(table->index.data, (void *)((uintptr_t)hash << 32 | ++table->count), hash);
  else
    profile->failed = true;
  return row;
}

static void table_free(struct pp_table *table) {
  pp_vector_free(&table->rows);
  pp_vector_free(&table->index);
  table->count = 0;
}

void pp_profile_clear(struct pp_profile *profile, enum pp_table_id table) {
  table_free(&profile->tables[table]);
}

void pp_profile_free(struct pp_profile *profile) {
  for (unsigned i = 0; i < PP_TABLE_COUNT; i++)
    table_free(&profile->tables[i]);
  table_free(&profile->strings);
  pp_vector_free(&profile->characters);
  profile->failed = false;
}

const char *pp_profile_string(const struct pp_profile *profile, int64_t text) {
  if ((uint64_t)text >= profile->strings.count)
    return "";
  const int64_t *offsets = profile->strings.rows.data;
  return (const char *)profile->characters.data + offsets[text];
}

int64_t pp_profile_intern(struct pp_profile *profile, const char *text) {
  if (!text || !*text)
    return PP_ABSENT;
  uint32_t hash = (uint32_t)pp_hash_string(0, text);
  const struct pp_index *index = profile->strings.index.data;
  const void *entry = NULL;
  PP_EACH_CANDIDATE (index, hash, entry)
    if (strcmp(pp_profile_string(profile, number_if(entry, hash)), text) == 0)
      return number_if(entry, hash);

  size_t offset = profile->characters.size;
  size_t size = strlen(text) + 1;
  char *copy = pp_vector_grow(&profile->characters, size);
  int64_t *row = copy ? append(profile, &profile->strings, hash, 1) : NULL;
  if (!row) {
    profile->failed = true;
    return PP_ABSENT;
  }
  /* A live file's text may change under the reader: the terminator comes from the vector. */
  memcpy(copy, text, size - 1);
  *row = (int64_t)offset;
  return (int64_t)profile->strings.count - 1;
}

void *pp_profile_at(const struct pp_profile *profile, enum pp_table_id table, int64_t number) {
  if ((uint64_t)number >= profile->tables[table].count)
    return NULL;
  return (int64_t *)profile->tables[table].rows.data + number * pp_schemas[table].width;
}

int64_t pp_profile_find(const struct pp_profile *profile, enum pp_table_id table,
                        const int64_t *keys) {
  unsigned count = pp_schemas[table].keys;
  uint32_t hash = (uint32_t)pp_hash_words(0, keys, count);
  const struct pp_index *index = profile->tables[table].index.data;
  const void *entry = NULL;
  PP_EACH_CANDIDATE (index, hash, entry) {
    const void *row = pp_profile_at(profile, table, number_if(entry, hash));
    if (row && memcmp(row, keys, count * sizeof *keys) == 0)
      return number_if(entry, hash);
  }
  return PP_ABSENT;
}

int64_t pp_profile_insert(struct pp_profile *profile, enum pp_table_id table, const int64_t *keys) {
  int64_t number = pp_profile_find(profile, table, keys);
  if (pp_has(number))
    return number;
  const struct pp_schema *schema = &pp_schemas[table];
  uint32_t hash = (uint32_t)pp_hash_words(0, keys, schema->keys);
  int64_t *row = append(profile, &profile->tables[table], hash, schema->width);
  if (!row)
    return PP_ABSENT;
  pp_schema_start_row(schema, row, keys);
  return (int64_t)profile->tables[table].count - 1;
}

void *pp_profile_row(struct pp_profile *profile, enum pp_table_id table, const int64_t *keys) {
  void *row = pp_profile_at(profile, table, pp_profile_insert(profile, table, keys));
  if (row)
    return row;
  pp_schema_start_row(&pp_schemas[table], profile->spare, keys);
  return profile->spare;
}

int64_t pp_profile_add(struct pp_profile *profile, enum pp_table_id table, const int64_t *row) {
  size_t before = profile->tables[table].count;
  int64_t number = pp_profile_insert(profile, table, row);
  int64_t *into = pp_profile_at(profile, table, number);
  if (into && profile->tables[table].count > before)
    memcpy(into, row, pp_schemas[table].width * sizeof *row);
  else if (into)
    pp_schema_combine(&pp_schemas[table], into, row);
  return number;
}
