/* Finds and adds rows, and describes their tables to readers of the live file. */
#include "rt/core/store/rows.h"

#include "rt/base/buffer.h"
#include "rt/base/hash.h"
#include "rt/core/process/process.h"
#include "rt/core/store/sites.h"
#include "rt/core/store/store.h"

enum { SCHEMA_TEXT = 1024 };
_Static_assert((int)PP_TABLE_COUNT <= (int)PP_MAX_TABLES, "the live header has room for each");

static uint64_t hash_row(const void *entry) {
  const struct pp_live_row *row = entry;
  return pp_hash_words(row->table << 48, row->values, pp_schemas[row->table].keys);
}

static bool describe_table(enum pp_table_id table) {
  const char **described = &pp_process->header->schemas[table];
  if (__atomic_load_n(described, __ATOMIC_ACQUIRE))
    return true;
  pp_lock();
  struct pp_buffer line = {.text = *described ? NULL : pp_store_alloc(SCHEMA_TEXT),
                           .capacity = SCHEMA_TEXT};
  if (line.text) {
    PP_APPEND(&line, pp_schemas[table].name);
    for (unsigned i = 0; i < pp_schemas[table].width; i++)
      PP_APPEND(&line, " ", pp_schemas[table].columns[i].name);
    PP_PUBLISH(*described, line.text);
  }
  pp_unlock();
  return *described != NULL;
}

void pp_key_row(struct pp_live_row *row, const int64_t *keys) {
  const struct pp_schema *schema = &pp_schemas[row->table];
  /* An id may have come from the process that forked this one. */
  for (unsigned i = 0; i < schema->keys; i++)
    if (schema->columns[i].type == PP_SITE || schema->columns[i].type == PP_TEXT)
      pp_site_record((uint32_t)keys[i]);
  pp_schema_start_row(schema, row->values, keys);
}

bool pp_place_row(struct pp_thread *thread, struct pp_live_row *row, enum pp_table_id table,
                  const int64_t *keys) {
  if (!describe_table(table))
    return false;
  row->table = table;
  pp_key_row(row, keys);
  PP_PUBLISH(*thread->rows_tail, row);
  thread->rows_tail = &row->next;
  return true;
}

struct pp_live_row *pp_loose_row(struct pp_thread *thread, enum pp_table_id table,
                                 const int64_t *keys) {
  if (thread->rows && thread->rows->count >= PP_MAX_ROWS)
    return NULL;
  struct pp_live_row *row =
      pp_thread_alloc(thread, sizeof *row + pp_schemas[table].width * sizeof(int64_t));
  return row && pp_place_row(thread, row, table, keys) ? row : NULL;
}

void *pp_row(struct pp_thread *thread, enum pp_table_id table, const int64_t *keys) {
  const struct pp_schema *schema = &pp_schemas[table];
  if (!pp_recording() && !(schema->flags & PP_TABLE_STATE))
    return pp_schema_start_row(schema, thread->spare_row, keys);
  unsigned count = schema->keys;
  struct pp_live_row *row = NULL;
  PP_EACH_CANDIDATE (thread->rows, pp_hash_words((uint64_t)table << 48, keys, count), row) {
    unsigned same = 0;
    while (row->table == table && same < count && row->values[same] == keys[same])
      same++;
    if (row->table == table && same == count)
      return row->values;
  }
  row = pp_loose_row(thread, table, keys);
  if (row && pp_thread_index_add(thread, &thread->rows, row, hash_row))
    return row->values;
  pp_lose(PP_LOSS_ROWS);
  return pp_schema_start_row(schema, thread->spare_row, keys);
}

void pp_rows_clear(struct pp_thread *thread) {
  for (struct pp_live_row *row = thread->live.rows; row; row = row->next)
    if (!(pp_schemas[row->table].flags & PP_TABLE_STATE))
      pp_schema_start_row(&pp_schemas[row->table], row->values, row->values);
}
