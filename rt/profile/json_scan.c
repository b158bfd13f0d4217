/* Scans the writer's own JSON: a plain row for the command, a whole profile for the runtime. */
#include "rt/profile/json_scan.h"

#include "rt/base/buffer.h"
#include "rt/base/value.h"

#include <string.h>

/* Each scan_ function returns what follows its part of the text, or null. With `whole`, the text
 * may hold all that the writer makes, and may be overwritten. */

static char *scan_hex(char *at, unsigned digits, uint32_t *value) {
  for (*value = 0; digits--; at++) {
    bool letter = *at >= 'a' && *at <= 'f';
    if (!letter && (*at < '0' || *at > '9'))
      return NULL;
    *value = *value << 4 | (uint32_t)(letter ? *at - 'a' + 10 : *at - '0');
  }
  return at;
}

/* Undoes pp_json_string, so that a path that is not UTF-8 has its own bytes again. */
static char *scan_escape(char *at, char **to) {
  uint32_t code = 0;
  char *end = at[1] == '\\' && at[2] == 'x' ? scan_hex(at + 3, 2, &code) : NULL;
  if (end && code >= 0x80) {
    *(*to)++ = (char)code;
    return end;
  }
  if (at[1] == '\\' || at[1] == '"') {
    *(*to)++ = at[1];
    return at + 2;
  }
  end = at[1] == 'u' ? scan_hex(at + 2, 4, &code) : NULL;
  unsigned more = (code >= 0x80) + (code >= 0x800);
  *(*to)++ = (char)(more ? 0xff80U >> more | code >> 6 * more : code);
  while (more--)
    *(*to)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
  return end;
}

static char *scan_string(char *at, bool whole, struct pp_field *field) {
  char *first = ++at;
  char *to = first;
  while (at && *at != '"') {
    if (whole ? !*at : *at < ' ' || *at > '~' || *at == '\\')
      return NULL;
    if (*at == '\\')
      at = scan_escape(at, &to);
    else
      *to++ = *at++;
  }
  *field = (struct pp_field){PP_FIELD_STRING, to - first, first};
  if (at && whole)
    *to = 0;
  return at ? at + 1 : NULL;
}

/* Passes over what only a derived member can be: a fraction, an array or an object. */
static char *scan_derived(char *at, struct pp_field *field) {
  for (size_t depth = 0; at && (depth || !strchr(",}]", *at));) {
    depth += (size_t)((*at == '{' || *at == '[') - (*at == '}' || *at == ']'));
    at = !*at ? NULL : *at == '"' ? scan_string(at, true, field) : at + 1;
  }
  field->kind = PP_FIELD_OTHER;
  return at;
}

static char *scan_value(char *at, bool whole, struct pp_field *field) {
  if (*at == '"')
    return scan_string(at, whole, field);
  if (*at == 't' || *at == 'f') {
    const char *word = *at == 't' ? "true" : "false";
    *field = (struct pp_field){PP_FIELD_BOOL, *at == 't', NULL};
    return pp_starts_with(at, word) ? at + strlen(word) : NULL;
  }
  *field = (struct pp_field){.kind = PP_FIELD_INTEGER};
  char *digits = at + (*at == '-');
  char *end = digits + (*digits == '0');
  for (; *digits != '0' && *end >= '0' && *end <= '9'; end++)
    if (__builtin_mul_overflow(field->number, 10, &field->number) ||
        __builtin_add_overflow(field->number, *end - '0', &field->number))
      return NULL;
  field->number *= digits > at ? -1 : 1;
  if (end > digits && *end != '.')
    return end;
  return whole ? scan_derived(at, field) : NULL;
}

/* `at` is at the bracket or comma before the key. */
static char *scan_key(char *at, bool whole, struct pp_field *key) {
  at += 1 + (whole && at[1] == '\n');
  at = *at == '"' ? scan_string(at, whole, key) : NULL;
  return at && *at == ':' ? at + 1 : NULL;
}

static bool is_named(struct pp_field key, const char *name) {
  return *name == *key.string && strncmp(name, key.string, key.number) == 0 && !name[key.number];
}

/* Columns nearly always come in order, so the search starts at `*next`. */
static char *scan_member(char *at, bool whole, enum pp_table_id table, struct pp_field key,
                         struct pp_field *fields, unsigned *next) {
  struct pp_field value;
  unsigned width = pp_schemas[table].width;
  at = scan_value(at, whole, &value);
  for (unsigned tried = 0, i = *next; at && tried < width; tried++, i++) {
    i = i < width ? i : 0;
    if (!is_named(key, pp_json_name(table, i)))
      continue;
    if (fields[i].kind != PP_FIELD_NONE)
      return NULL;
    fields[i] = value;
    *next = i + 1;
    break;
  }
  return at;
}

static char *scan_row(char *text, bool whole, enum pp_table_id table, struct pp_field *fields) {
  memset(fields, 0, pp_schemas[table].width * sizeof *fields);
  if (whole && text[0] == '{' && text[1] == '}')
    return text + 2;
  char *at = text;
  unsigned next = 0;
  for (char separator = '{'; at && *at == separator; separator = ',') {
    struct pp_field key;
    at = scan_key(at, whole, &key);
    at = at ? scan_member(at, whole, table, key, fields, &next) : NULL;
  }
  return at && at != text && *at == '}' ? at + 1 : NULL;
}

bool pp_fields_of_plain_row(char *text, enum pp_table_id table, struct pp_field *fields) {
  const char *end = scan_row(text, false, table, fields);
  if (!end || *end)
    return false;
  for (unsigned i = 0; i < pp_schemas[table].width; i++)
    if (fields[i].kind == PP_FIELD_STRING)
      text[fields[i].string - text + fields[i].number] = '\0';
  return true;
}

/* Rows refer to each other by number, so each must be new, and refer only to earlier ones. */
static bool add_row(struct pp_profile *profile, enum pp_table_id table,
                    const struct pp_field *fields) {
  int64_t row[PP_MAX_COLUMNS];
  for (unsigned i = 0; i < pp_schemas[table].width; i++) {
    enum pp_type type = pp_schemas[table].columns[i].type;
    struct pp_field field = fields[i];
    row[i] = field.kind == PP_FIELD_NONE ? PP_ABSENT
             : type == PP_TEXT           ? pp_profile_intern(profile, field.string)
                                         : field.number;
    if (pp_has(row[i]) && (type == PP_SITE || type == PP_NODE) &&
        !pp_profile_at(profile, type == PP_SITE ? PP_TABLE_sites : PP_TABLE_tree, row[i]))
      return false;
  }
  int64_t count = (int64_t)profile->tables[table].count;
  return pp_profile_add(profile, table, row) == count;
}

static char *scan_table(char *at, enum pp_table_id table, struct pp_profile *profile) {
  struct pp_field fields[PP_MAX_COLUMNS];
  if (strncmp(at, "[]", 2) == 0)
    return at + 2;
  for (char separator = '['; *at == separator && at[1] == '\n'; separator = ',') {
    at = scan_row(at + 2, true, table, fields);
    if (!at || !add_row(profile, table, fields))
      return NULL;
  }
  return strncmp(at, "\n]", 2) == 0 ? at + 2 : NULL;
}

bool pp_scan_profile(char *text, size_t size, struct pp_profile *profile) {
  if (!size || text[size - 1] != '\n')
    return false;
  text[size - 1] = 0;
  struct pp_field run[PP_MAX_COLUMNS] = {0};
  struct pp_field key;
  struct pp_field version;
  char *at = *text == '{' ? scan_key(text, true, &key) : NULL;
  at = at && is_named(key, "format_version") ? scan_value(at, false, &version) : NULL;
  if (!at || version.number > PP_FORMAT_VERSION)
    return false;
  for (unsigned next = 0; at && *at == ',' && (at = scan_key(at, true, &key));) {
    unsigned table = 0;
    while (table < PP_TABLE_COUNT && !is_named(key, pp_schemas[table].name))
      table++;
    /* The run's members come before the tables. */
    if (table < PP_TABLE_COUNT && !PP_COUNT(profile, run) && !add_row(profile, PP_TABLE_run, run))
      return false;
    at = table < PP_TABLE_COUNT ? scan_table(at, table, profile)
                                : scan_member(at, true, PP_TABLE_run, key, run, &next);
  }
  return at && strcmp(at, "}") == 0 && PP_COUNT(profile, run) && !profile->failed;
}
