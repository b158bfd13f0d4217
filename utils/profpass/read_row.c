/* The two ways from a row's JSON to its fields. */
#include "utils/profpass/read_row.h"

#include "rt/profile/json.h"

#include <string.h>

struct pp_field pp_field_of(const json_t *value) {
  if (!value || json_is_null(value))
    return (struct pp_field){.kind = PP_FIELD_NONE};
  if (json_is_string(value))
    return (struct pp_field){PP_FIELD_STRING, (int64_t)json_string_length(value),
                             json_string_value(value)};
  if (json_is_boolean(value))
    return (struct pp_field){PP_FIELD_BOOL, json_is_true(value), NULL};
  if (json_is_integer(value) && pp_has(json_integer_value(value)))
    return (struct pp_field){PP_FIELD_INTEGER, json_integer_value(value), NULL};
  /* Tools that hold numbers as doubles write large integers as 1.7e+18. */
  double real = json_real_value(value);
  if (json_is_real(value) && real > -0x1p63 && real < 0x1p63 && (double)(int64_t)real == real)
    return (struct pp_field){PP_FIELD_INTEGER, (int64_t)real, NULL};
  return (struct pp_field){.kind = PP_FIELD_OTHER};
}

void pp_fields_of_object(const json_t *object, enum pp_table_id table, struct pp_field *fields) {
  for (unsigned i = 0; i < pp_schemas[table].width; i++)
    fields[i] = pp_field_of(json_object_get(object, pp_json_name(table, i)));
}

/* Returns what follows the value, or null if it is not plain. */
static const char *scan_value(const char *at, struct pp_field *field) {
  if (*at == '"') {
    const char *first = ++at;
    for (; *at != '"'; at++)
      if (*at < ' ' || *at > '~' || *at == '\\')
        return NULL;
    *field = (struct pp_field){PP_FIELD_STRING, at - first, first};
    return at + 1;
  }
  if (*at == 't' || *at == 'f') {
    const char *word = *at == 't' ? "true" : "false";
    *field = (struct pp_field){PP_FIELD_BOOL, *at == 't', NULL};
    return strncmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
  }
  *field = (struct pp_field){.kind = PP_FIELD_INTEGER};
  if (*at == '0')
    return at + 1;
  for (; *at >= '0' && *at <= '9'; at++)
    if (__builtin_mul_overflow(field->number, 10, &field->number) ||
        __builtin_add_overflow(field->number, *at - '0', &field->number))
      return NULL;
  return field->number ? at : NULL;
}

/* Columns nearly always come in order, so the search starts at `*next`. */
static struct pp_field *field_named(const struct pp_schema *schema, struct pp_field key,
                                    struct pp_field *fields, unsigned *next) {
  for (unsigned tried = 0, i = *next; tried < schema->width; tried++, i++) {
    i = i < schema->width ? i : 0;
    const char *name = schema->columns[i].name;
    if (*name == *key.string && strncmp(name, key.string, key.number) == 0 && !name[key.number]) {
      *next = i + 1;
      return &fields[i];
    }
  }
  return NULL;
}

bool pp_fields_of_plain_row(char *text, enum pp_table_id table, struct pp_field *fields) {
  const struct pp_schema *schema = &pp_schemas[table];
  memset(fields, 0, schema->width * sizeof *fields);
  const char *at = text;
  unsigned next = 0;
  for (char separator = '{'; *at == separator; separator = ',') {
    struct pp_field key;
    struct pp_field value;
    at = at[1] == '"' ? scan_value(at + 1, &key) : NULL;
    at = at && *at == ':' ? scan_value(at + 1, &value) : NULL;
    if (!at)
      return false;
    struct pp_field *field = field_named(schema, key, fields, &next);
    if (field && field->kind != PP_FIELD_NONE)
      return false;
    if (field)
      *field = value;
  }
  if (at == text || strcmp(at, "}") != 0)
    return false;
  for (unsigned i = 0; i < schema->width; i++)
    if (fields[i].kind == PP_FIELD_STRING)
      text[fields[i].string - text + fields[i].number] = '\0';
  return true;
}
