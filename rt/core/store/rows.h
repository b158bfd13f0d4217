/* A claimed thread's rows of the tables in tables.def. */
#pragma once

#include "rt/base/attributes.h"
#include "rt/core/store/thread.h"

/* This thread's row of a table, added if new; rows never move. Values start absent: use pp_add,
 * pp_raise and pp_lower. A row with no value is not reported. In a pause, and past the limit on
 * rows, the result is `thread->spare_row`, which is never reported. */
void *pp_row(struct pp_thread *thread, enum pp_table_id table, const int64_t *keys)
    PP_SHARED(pp_row);
#define PP_LIVE_ROW(thread, table, ...)                                                            \
  ((struct pp_##table##_row *)pp_row(thread, PP_TABLE_##table, (const int64_t[]){__VA_ARGS__}))
#define PP_SITE_ROW(thread, id) PP_LIVE_ROW(thread, site_threads, id, 0, 0, 0)

/* A new row that pp_row never finds, so that pp_key_row may empty it and give it other keys. Null
 * if there is no room. */
struct pp_live_row *pp_loose_row(struct pp_thread *thread, enum pp_table_id table,
                                 const int64_t *keys);
/* The same, in memory of the thread's that the caller has set aside. False if there is no room. */
bool pp_place_row(struct pp_thread *thread, struct pp_live_row *row, enum pp_table_id table,
                  const int64_t *keys) PP_SHARED(pp_place_row);
void pp_key_row(struct pp_live_row *row, const int64_t *keys);

void pp_rows_clear(struct pp_thread *thread);
