/* The tables and the string pool of a profile: arrays with an open-addressed index. */
#include "rt/profile/profile.h"

#include "rt/profile/hash.h"

#include <string.h>

/* An index entry keeps part of the hash, so that growing need not read the rows. */
struct entry {
  uint32_t hash, number; /* number + 1; 0 is free */
};

static size_t index_size(const struct pp_table *table) {
  return table->index.size / sizeof(struct entry);
}

static void index_put(struct pp_vector *index, struct entry entry) {
  struct entry *entries = index->data;
  size_t mask = index->size / sizeof *entries - 1;
  size_t i = entry.hash & mask;
  while (entries[i].number)
    i = (i + 1) & mask;
  entries[i] = entry;
}

static bool index_make_room(struct pp_table *table) {
  size_t size = index_size(table);
  if ((table->count + 1) * 4 <= size * 3)
    return true;
  struct pp_vector larger = {0};
  if (table->count >= INT32_MAX ||
      !pp_vector_grow(&larger, (size ? size * 2 : 512) * sizeof(struct entry)))
    return false;
  const struct entry *entries = table->index.data;
  for (size_t i = 0; i < size; i++)
    if (entries[i].number)
      index_put(&larger, entries[i]);
  pp_vector_free(&table->index);
  table->index = larger;
  return true;
}

/* The next row from `*position` on whose hash matches, or absent. `*position` starts as the hash.
 */
static int64_t next_candidate(const struct pp_table *table, uint32_t hash, size_t *position) {
  const struct entry *entries = table->index.data;
  while (entries) {
    struct entry entry = entries[(*position)++ & (index_size(table) - 1)];
    if (!entry.number)
      break;
    if (entry.hash == hash)
      return entry.number - 1;
  }
  return PP_ABSENT;
}

static int64_t *append(struct pp_profile *profile, struct pp_table *table, uint32_t hash,
                       unsigned width) {
  int64_t *row = index_make_room(table) ? pp_vector_grow(&table->rows, width * sizeof *row) : NULL;
  if (row)
    index_put(&table->index, (struct entry){hash, (uint32_t)++table->count});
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
  size_t position = hash;
  for (int64_t i; pp_has(i = next_candidate(&profile->strings, hash, &position));)
    if (strcmp(pp_profile_string(profile, i), text) == 0)
      return i;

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
  unsigned count = pp_schema_keys(&pp_schemas[table]);
  uint32_t hash = (uint32_t)pp_hash_words(0, keys, count);
  size_t position = hash;
  const int64_t *rows = profile->tables[table].rows.data;
  for (int64_t i; pp_has(i = next_candidate(&profile->tables[table], hash, &position));)
    if (memcmp(rows + i * pp_schemas[table].width, keys, count * sizeof *keys) == 0)
      return i;
  return PP_ABSENT;
}

static void start_row(const struct pp_schema *schema, int64_t *row, const int64_t *keys) {
  for (unsigned i = 0; i < schema->width; i++)
    row[i] = schema->columns[i].merge == PP_KEY ? keys[i] : PP_ABSENT;
}

int64_t pp_profile_insert(struct pp_profile *profile, enum pp_table_id table, const int64_t *keys) {
  int64_t number = pp_profile_find(profile, table, keys);
  if (pp_has(number))
    return number;
  const struct pp_schema *schema = &pp_schemas[table];
  uint32_t hash = (uint32_t)pp_hash_words(0, keys, pp_schema_keys(schema));
  int64_t *row = append(profile, &profile->tables[table], hash, schema->width);
  if (!row)
    return PP_ABSENT;
  start_row(schema, row, keys);
  return (int64_t)profile->tables[table].count - 1;
}

void *pp_profile_row(struct pp_profile *profile, enum pp_table_id table, const int64_t *keys) {
  void *row = pp_profile_at(profile, table, pp_profile_insert(profile, table, keys));
  if (row)
    return row;
  start_row(&pp_schemas[table], profile->spare, keys);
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
