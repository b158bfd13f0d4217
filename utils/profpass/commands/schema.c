/* profpass schema: prints the profile's JSON Schema, made from the tables that write a profile. */
#include "utils/profpass/cli/cli.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define PLACE "function:s file:s line "
#define HOLDING "acquisitions max_wait_ns held_ns held_estimated:b "
#define MPI_WAITS                                                                                  \
  "peer_ns signal_ns collective_send_ns collective_receive_ns barrier_ns reduction_ns "
#define WORKSPAN "work_ns span_ns burdened_span_ns parallelism:n burdened_parallelism:n "

/* What the views derive, and no table holds. An object comes after its parent, and a path that ends
 * in [] is an array of objects. A member is an integer unless :n, :s, :b or :a makes it a number, a
 * string, a boolean or an array. The tests refuse a member that is written and not described. */
static const struct {
  const char *path, *members;
  const char *table; /* whose columns it has too */
} derived[] = {
    {"findings[]", "id:s text:s next_step:s " PLACE "at_stake_ns", NULL},
    {"efficiency", "cores available_ns useful_ns estimated:b", NULL},
    {"efficiency.openmp",
     "parallel_efficiency:n serial_efficiency:n load_balance:n scheduling_efficiency:n", NULL},
    {"efficiency.lost[]", "cause:s ns " PLACE "callee:s", NULL},
    {"efficiency.intervals[]", "from_ns to_ns useful_ns", NULL},
    {"efficiency.intervals.lost[]", "cause:s ns", NULL},
    {"efficiency.phases[]", "from_ns to_ns available_ns useful_ns", NULL},
    {"efficiency.phases.chief_loss", "cause:s ns " PLACE "callee:s", NULL},
    {"efficiency.phases.chief_work", "ns " PLACE "callee:s", NULL},
    {"sites[]", "p50_ns p99_ns team_ns wrapper:b wait_estimated:b " HOLDING, NULL},
    {"sites.callers[]", PLACE "total_ns estimated:b", NULL},
    {"sites.waits", MPI_WAITS, NULL},
    {"sites.holder", PLACE, NULL},
    {"open_calls[]", "name:s " PLACE, NULL},
    {"locks[]", "name:s partial:b contended wait_ns " HOLDING, NULL},
    {"locks.first_taken", PLACE, NULL},
    {"locks.holder", PLACE, NULL},
    {"thread_times[]", "running_ns locks_ns idle_ns communicating_ns io_ns no_cpu_ns other_ns",
     "thread_list"},
    {"mpi",
     "ranks missing_ranks:a load_balance:n communication_efficiency:n parallel_efficiency:n "
     "serialisation_efficiency:n transfer_efficiency:n awaited_rank wait_ns " MPI_WAITS,
     "mpi_ranks"},
    {"offload",
     "kernels bytes_to_device bytes_from_device device_ns compute_ns blocked_ns calls fallbacks "
     "failed untimed uncounted estimated:b",
     NULL},
    {"workspan",
     WORKSPAN "spawns syncs regions barriers frames atomics strands mean_strand_ns burden_ns "
              "off_cpu_ns blocked_ns uneven_ns untold_ns upper_bound:b faster limited_by:s",
     NULL},
    {"workspan.parallel", WORKSPAN, NULL},
    {"workspan.parts[]", "name:s " PLACE "median_ns parallelism_if_faster:n", "workspan_parts"},
    {"workspan.speedup[]", "cores at_least:n at_most:n", NULL},
    {"workspan.measured[]", "speedup:n at_least:n at_most:n", "trials"},
};

static void add_columns(json_t *properties, enum pp_table_id table) {
  static const char *const descriptions[PP_THREAD + 1] = {
      [PP_TIME] = "Nanoseconds",
      [PP_INSTANT] = "Nanoseconds since 1970",
      [PP_SITE] = "The number of a row of sites, from 0",
      [PP_NODE] = "The number of an earlier row of tree, from 0"};
  for (unsigned i = 0; i < pp_schemas[table].width; i++) {
    enum pp_type type = pp_schemas[table].columns[i].type;
    const char *name = type == PP_TEXT ? "string" : type == PP_BOOL ? "boolean" : "integer";
    json_object_set_new(properties, pp_json_name(table, i),
                        json_pack("{s:s,s:s*}", "type", name, "description", descriptions[type]));
  }
}

/* The properties of a member that is an object or an array of them. It is added if it is new. */
static json_t *properties_of(json_t *parent, const char *name, bool array) {
  if (!json_object_get(parent, name)) {
    json_t *object = json_pack("{s:s,s:{}}", "type", "object", "properties");
    json_object_set_new(parent, name,
                        array ? json_pack("{s:s,s:o}", "type", "array", "items", object) : object);
  }
  json_t *member = json_object_get(parent, name);
  json_t *items = json_object_get(member, "items");
  return pp_need(json_object_get(items ? items : member, "properties"));
}

static json_t *follow(json_t *properties, const char *path) {
  char *copy = pp_need(strdup(path));
  for (char *rest = copy; rest;) {
    char *brackets = strsep(&rest, ".");
    const char *name = strsep(&brackets, "[");
    properties = properties_of(properties, name, brackets != NULL);
  }
  free(copy);
  return properties;
}

static void add_members(json_t *properties, const char *members) {
  char *copy = pp_need(strdup(members));
  for (char *rest = copy; rest && *rest;) {
    char *letter = strsep(&rest, " ");
    const char *name = strsep(&letter, ":");
    const char *type = !letter          ? "integer"
                       : *letter == 'n' ? "number"
                       : *letter == 's' ? "string"
                       : *letter == 'b' ? "boolean"
                                        : "array";
    json_object_set_new(properties, name, json_pack("{s:s}", "type", type));
  }
  free(copy);
}

static int run(int count, char **operands) {
  (void)count, (void)operands;
  json_t *top = pp_need(json_pack("{s:{s:i}}", "format_version", "const", PP_FORMAT_VERSION));
  for (unsigned table = 0; table < PP_TABLE_COUNT; table++)
    add_columns(table == PP_TABLE_run ? top : properties_of(top, pp_schemas[table].name, true),
                table);
  for (size_t i = 0; i < PP_LENGTH(derived); i++) {
    json_t *properties = follow(top, derived[i].path);
    for (unsigned table = 0; derived[i].table && table < PP_TABLE_COUNT; table++)
      if (strcmp(pp_schemas[table].name, derived[i].table) == 0)
        add_columns(properties, table);
    add_members(properties, derived[i].members);
  }
  json_t *schema = pp_need(json_pack(
      "{s:s,s:s,s:s,s:s,s:[s,s],s:o}", "$schema", "https://json-schema.org/draft/2020-12/schema",
      "title", "A profpass profile", "description",
      "What was not measured is absent. Later releases add members, so others are allowed.", "type",
      "object", "required", "format_version", "sites", "properties", top));
  json_dumpf(schema, stdout, JSON_INDENT(1));
  putchar('\n');
  json_decref(schema);
  return PP_EXIT_OK;
}

const struct pp_command pp_schema_command = {"schema",
                                             "",
                                             "Print the JSON Schema of a profile",
                                             "Examples:\n"
                                             "  profpass schema > profile.schema.json\n",
                                             NULL,
                                             run};
