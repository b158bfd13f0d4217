/* The schemas of tables.def as data, and the rules by which rows combine. */
#include "rt/profile/schema.h"

#include "rt/base/value.h"

#define PP_TABLE(name, flags) static const struct pp_column name##_columns[] = {
#define PP_COLUMN(name, type, merge)                                                               \
  {#name, PP_##type, (PP_##merge) % PP_TRAITS, (PP_##merge) / PP_TRAITS * PP_TRAITS},
#define PP_END(name)                                                                               \
  }                                                                                                \
  ;
#include "rt/profile/tables.def"

const struct pp_schema pp_schemas[PP_TABLE_COUNT] = {
#define PP_TABLE(name, flags)                                                                      \
  {                                                                                                \
#name, name##_columns, sizeof(name##_columns) / sizeof(struct pp_column), flags, 0
#define PP_COLUMN(name, type, merge) +((PP_##merge) % PP_TRAITS == PP_KEY)
#define PP_END(name)                                                                               \
  }                                                                                                \
  ,
#include "rt/profile/tables.def"
};

const char *pp_json_name(enum pp_table_id table, unsigned column) {
  /* The run's columns stand beside the tables, one of which has this one's name. */
  bool clashes =
      table == PP_TABLE_run && column == offsetof(struct pp_run_row, processes) / sizeof(int64_t);
  return clashes ? "process_count" : pp_schemas[table].columns[column].name;
}

void pp_schema_combine(const struct pp_schema *schema, int64_t *into, const int64_t *from) {
  bool won = false;
  for (unsigned i = 0; i < schema->width; i++) {
    int64_t before = into[i];
    switch ((enum pp_merge)schema->columns[i].merge) {
    case PP_KEY:
      break;
    case PP_SUM:
      pp_add(&into[i], from[i]);
      break;
    case PP_MIN:
      pp_lower(&into[i], from[i]);
      won = into[i] != before;
      break;
    case PP_MAX:
      pp_raise(&into[i], from[i]);
      won = into[i] != before;
      break;
    case PP_WITH:
      if (won)
        into[i] = from[i];
      break;
    case PP_ANY:
      if (!pp_has(before))
        into[i] = from[i];
      break;
    }
  }
}

void *pp_schema_start_row(const struct pp_schema *schema, int64_t *row, const int64_t *keys) {
  for (unsigned i = 0; i < schema->width; i++)
    row[i] = schema->columns[i].merge == PP_KEY ? keys[i] : PP_ABSENT;
  return row;
}
