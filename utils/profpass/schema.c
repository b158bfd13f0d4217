/* profpass schema: prints the profile's JSON Schema, made from the tables that write a profile. */
#include "rt/profile/json.h"
#include "utils/profpass/cli.h"

#include <jansson.h>
#include <string.h>

/* Members that the views derive, and that no table holds. A name may have a parent that is itself
 * listed here; "" is the top. The tests refuse a member that is written and not described. */
static const struct member {
  const char *parent, *name, *type;
} derived[] = {
#define PP_PLACE(parent)                                                                           \
  {parent, "function", "string"}, {parent, "file", "string"}, {                                    \
    parent, "line", "integer"                                                                      \
  }
    {"", "findings", "array"},
    {"findings", "id", "string"},
    {"findings", "text", "string"},
    {"findings", "next_step", "string"},
    PP_PLACE("findings"),
    {"findings", "at_stake_ns", "integer"},
    {"sites", "p50_ns", "integer"},
    {"sites", "p99_ns", "integer"},
    {"sites", "callers", "array"},
    PP_PLACE("callers"),
    {"callers", "total_ns", "integer"},
    {"callers", "estimated", "boolean"},
    {"open_calls", "name", "string"},
    PP_PLACE("open_calls"),
};

static const char *const descriptions[PP_THREAD + 1] = {
    [PP_TIME] = "Nanoseconds",
    [PP_INSTANT] = "Nanoseconds since 1970",
    [PP_SITE] = "The number of a row of sites, from 0",
    [PP_NODE] = "The number of an earlier row of tree, from 0"};

static void put_columns(struct pp_json *json, enum pp_table_id table) {
  for (unsigned i = 0; i < pp_schemas[table].width; i++) {
    enum pp_type type = pp_schemas[table].columns[i].type;
    pp_json_open(json, pp_json_name(table, i), '{');
    pp_json_string(json, "type",
                   type == PP_TEXT   ? "string"
                   : type == PP_BOOL ? "boolean"
                                     : "integer");
    pp_json_integer(json, "minimum", type == PP_SITE || type == PP_NODE ? 0 : PP_ABSENT);
    pp_json_string(json, "description", descriptions[type]);
    pp_json_close(json, '}');
  }
}

static void put_derived(struct pp_json *json, const char *parent);

/* An object, or an array of them. `table` is PP_TABLE_COUNT where there is none. */
static void put_compound(struct pp_json *json, const char *name, bool array, unsigned table) {
  pp_json_open(json, name, '{');
  if (array) {
    pp_json_string(json, "type", "array");
    pp_json_open(json, "items", '{');
  }
  pp_json_string(json, "type", "object");
  pp_json_open(json, "properties", '{');
  if (table < PP_TABLE_COUNT)
    put_columns(json, table);
  put_derived(json, name);
  for (int open = 2 + array; open--;)
    pp_json_close(json, '}');
}

static void put_derived(struct pp_json *json, const char *parent) {
  for (const struct member *member = derived; member < derived + PP_LENGTH(derived); member++) {
    if (strcmp(member->parent, parent) != 0)
      continue;
    bool array = strcmp(member->type, "array") == 0;
    if (array || strcmp(member->type, "object") == 0) {
      put_compound(json, member->name, array, PP_TABLE_COUNT);
    } else {
      pp_json_open(json, member->name, '{');
      pp_json_string(json, "type", member->type);
      pp_json_close(json, '}');
    }
  }
}

static void put_schema(struct pp_json *json) {
  pp_json_open(json, NULL, '{');
  pp_json_string(json, "$schema", "https://json-schema.org/draft/2020-12/schema");
  pp_json_string(json, "title", "A profpass profile");
  pp_json_string(json, "description",
                 "What was not measured is absent. Later releases add members, so allow others.");
  pp_json_string(json, "type", "object");
  pp_json_open(json, "required", '[');
  pp_json_string(json, NULL, "format_version");
  pp_json_string(json, NULL, "sites");
  pp_json_close(json, ']');
  pp_json_open(json, "properties", '{');
  pp_json_open(json, "format_version", '{');
  pp_json_integer(json, "const", PP_FORMAT_VERSION);
  pp_json_close(json, '}');
  put_columns(json, PP_TABLE_run);
  put_derived(json, "");
  for (unsigned table = 0; table < PP_TABLE_COUNT; table++)
    if (table != PP_TABLE_run)
      put_compound(json, pp_schemas[table].name, true, table);
  pp_json_close(json, '}');
  pp_json_close(json, '}');
}

static int run(int count, char **operands) {
  (void)count, (void)operands;
  struct pp_text text = {0};
  put_schema(&(struct pp_json){.out = &text});
  json_t *schema = pp_need(json_loads(pp_text_string(&text), JSON_REJECT_DUPLICATES, NULL));
  json_dumpf(schema, stdout, JSON_INDENT(1));
  putchar('\n');
  json_decref(schema);
  pp_vector_free(&text.bytes);
  return PP_EXIT_OK;
}

const struct pp_command pp_schema_command = {"schema",
                                             "",
                                             "Print the JSON Schema of a profile",
                                             "Examples:\n"
                                             "  profpass schema > profile.schema.json\n",
                                             NULL,
                                             run};
