/* Takes one JSON row apart into a value for each column of its table. */
#ifndef PP_READ_ROW_H
#define PP_READ_ROW_H

#include "rt/profile/schema.h"

#include <jansson.h>

struct pp_field {
  enum { PP_FIELD_NONE, PP_FIELD_INTEGER, PP_FIELD_BOOL, PP_FIELD_STRING, PP_FIELD_OTHER } kind;
  int64_t number;     /* for a string, its length */
  const char *string; /* points into the row */
};

struct pp_field pp_field_of(const json_t *value);
void pp_fields_of_object(const json_t *object, enum pp_table_id table, struct pp_field *fields);

/* A short cut past jansson, which takes most of a large profile's time, for the rows that the
 * writer usually makes: no spaces, nesting, escapes or non-ASCII bytes. `text` ends with a null
 * byte. On success its strings are terminated in place; otherwise it is unchanged. */
bool pp_fields_of_plain_row(char *text, enum pp_table_id table, struct pp_field *fields);

#endif
