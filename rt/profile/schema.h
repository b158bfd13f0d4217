/* The shape of every table, and a struct for its rows, generated from tables.def. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PP_MAX_COLUMNS = 40 };

/* Every value is an int64_t. Where the runtime's and the profile's meanings differ: */
enum pp_type {
  PP_INT,
  PP_BOOL,
  PP_TIME,    /* clock ticks; nanoseconds */
  PP_INSTANT, /* a clock reading; nanoseconds since 1970 */
  PP_TEXT,    /* a text's id; an index for pp_profile_string */
  PP_SITE,    /* a site's id; a row of `sites` */
  PP_NODE,    /* not used; a row of `tree` */
  PP_RANK,    /* these three are 0 in the runtime, and come from the thread that owns the row */
  PP_PID,
  PP_THREAD /* or else is another thread's number plus one */
};

enum pp_merge {
  PP_KEY,
  PP_SUM,
  PP_MIN,
  PP_MAX,
  PP_WITH, /* comes from the row that won the nearest MIN or MAX column above */
  PP_ANY   /* the first value seen */
};

/* In a window of a run, a SUM is what it grew by. A MIN or MAX of times is known only if the window
 * set it. All else is as at the window's end. A trait marks a column that differs: */
enum pp_trait {
  PP_TRAITS = 8,
  PP_AGE = 1 * PP_TRAITS,      /* it grows with the run, as a SUM does */
  PP_LEVEL = 2 * PP_TRAITS,    /* it is no amount over time, so it is as at the end */
  PP_LIFELONG = 3 * PP_TRAITS, /* it is of a whole run, thread or path, so a window has none */
  PP_LATE = 4 * PP_TRAITS      /* a call adds all of its time as it returns */
};

enum pp_table_flag {
  PP_TABLE_DETAIL = 1, /* grows with threads or ranks; a merge of many ranks may leave it out */
  PP_TABLE_STATE = 2,  /* describes the present, so profpass_reset keeps it */
  PP_TABLE_SINGLE = 4, /* its rows are single calls or states, which pp_profile_sum cannot add up */
  PP_TABLE_MEMBERS = 8 /* its rows say who took part, so a window keeps those that did nothing */
};

struct pp_column {
  const char *name;
  uint8_t type;  /* enum pp_type */
  uint8_t merge; /* enum pp_merge */
  uint8_t trait; /* enum pp_trait, or 0 */
};

struct pp_schema {
  const char *name;
  const struct pp_column *columns;
  unsigned width, flags;
  unsigned keys; /* they are the first columns */
};

enum pp_table_id {
#define PP_TABLE(name, flags) PP_TABLE_##name,
#define PP_COLUMN(name, type, merge)
#define PP_END(name)
#include "rt/profile/tables.def"
  PP_TABLE_COUNT
};

#define PP_TABLE(name, flags) struct pp_##name##_row {
#define PP_COLUMN(name, type, merge) int64_t name;
#define PP_END(name)                                                                               \
  }                                                                                                \
  ;                                                                                                \
  _Static_assert(sizeof(struct pp_##name##_row) <= PP_MAX_COLUMNS * sizeof(int64_t), #name);
#include "rt/profile/tables.def"

extern const struct pp_schema pp_schemas[PP_TABLE_COUNT];

/* The member that holds a column in JSON. */
const char *pp_json_name(enum pp_table_id table, unsigned column);

/* Gives a row its keys, makes its other values absent, and returns it. */
void *pp_schema_start_row(const struct pp_schema *schema, int64_t *row, const int64_t *keys);

/* Folds the values of `from` into `into`, each by its column's rule. */
void pp_schema_combine(const struct pp_schema *schema, int64_t *into, const int64_t *from);
