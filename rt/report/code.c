/* Names, weighs and folds the rows of code.def. */
#include "rt/report/code.h"

#include "rt/base/buffer.h"

#include <string.h>

static int64_t positive(int64_t ns) {
  return ns > 0 ? ns : 0;
}

int64_t pp_code_time(const struct pp_code_row *row) {
  int64_t ns = positive(row->running_ns);
  pp_add(&ns, positive(row->blocked_ns));
  pp_add(&ns, positive(row->no_cpu_ns));
  return ns;
}

bool pp_is_waiting_place(const struct pp_profile *profile, const struct pp_code_place *place) {
  const char *activity = pp_profile_string(profile, place->activity);
  return *activity && strcmp(activity, "working") != 0 && strcmp(activity, "io") != 0 &&
         strcmp(activity, "spin") != 0 && strcmp(activity, "atomic") != 0;
}

bool pp_is_work(const struct pp_profile *profile, const struct pp_code_place *place) {
  const char *callee = pp_profile_string(profile, place->callee);
  const char *function = pp_profile_string(profile, place->function);
  return !pp_is_waiting_place(profile, place) && !pp_starts_with(callee, "omp ") &&
         !pp_starts_with(callee, "__kmpc_") && strcmp(function, PP_OUTSIDE_CODE) != 0 &&
         strcmp(function, PP_OWN_CODE) != 0 && strcmp(function, PP_UNSAMPLED_CODE) != 0;
}

void pp_put_code_name(const struct pp_profile *profile, struct pp_text *out,
                      const struct pp_code_place *place) {
  if (pp_has(place->callee))
    pp_print(out, "%s in ", pp_profile_string(profile, place->callee));
  pp_print(out, "%s", pp_has(place->function) ? pp_profile_string(profile, place->function) : "?");
  if (pp_has(place->label))
    pp_print(out, " [%s]", pp_profile_string(profile, place->label));
}

/* Parked threads' time must not make all work look small, so waits are weighed among themselves,
 * and a place counts by its running time, and by the cores that it idles, too. */
struct scale {
  int64_t running_ns, working_ns, waiting_ns, available_ns;
};

static bool is_small(const struct pp_profile *profile, const struct pp_code_row *row,
                     int64_t lost_ns, const struct scale *all) {
  enum { PARTS = 1000 };
  bool waits = pp_is_waiting_place(profile, &PP_PLACE_OF(row));
  return pp_code_time(row) < (waits ? all->waiting_ns : all->working_ns) / PARTS &&
         row->running_ns <= all->running_ns / PARTS && lost_ns <= all->available_ns / PARTS;
}

/* `moves` has the new keys for each row of `code`, which must be the last table to move. */
static void move_rows(struct pp_profile *profile, enum pp_table_id table,
                      const struct pp_code_place *moves) {
  size_t width = pp_schemas[table].width;
  size_t count = profile->tables[table].count;
  struct pp_vector copy = {0};
  int64_t *rows = pp_vector_grow(&copy, count * width * sizeof *rows);
  profile->failed |= !rows;
  for (size_t i = 0; rows && i < count; i++) {
    int64_t *row =
        memcpy(rows + i * width, pp_profile_at(profile, table, (int64_t)i), width * sizeof *row);
    int64_t place = pp_profile_find(profile, PP_TABLE_code, row);
    if (pp_has(place))
      memcpy(row, moves + place, sizeof *moves);
  }
  pp_profile_clear(profile, table);
  for (size_t i = 0; rows && i < count; i++)
    pp_profile_add(profile, table, rows + i * width);
  pp_vector_free(&copy);
}

static void fold(struct pp_profile *profile, const struct scale *all, bool keeps_function) {
  struct pp_vector moves = {0};
  bool moved = false;
  struct pp_vector lost = {0};
  int64_t *lost_ns = pp_vector_grow(&lost, PP_COUNT(profile, code) * sizeof *lost_ns);
  profile->failed |= !lost_ns;
  PP_EACH_ROW (profile, lost_time, row) {
    int64_t place = pp_profile_find(profile, PP_TABLE_code, &row->function);
    if (lost_ns && pp_has(place))
      pp_add(&lost_ns[place], row->lost_ns);
  }
  for (int64_t i = 0; lost_ns && i < (int64_t)PP_COUNT(profile, code) && !profile->failed; i++) {
    const struct pp_code_row *row = PP_AT(profile, code, i);
    struct pp_code_place *to = pp_vector_grow(&moves, sizeof *to);
    profile->failed |= !to;
    if (to)
      *to = PP_PLACE_OF(row);
    if (!to || !is_small(profile, row, lost_ns[i], all))
      continue;
    moved = true;
    to->line = to->callee = to->within = PP_ABSENT;
    if (!keeps_function) {
      to->function = pp_profile_intern(profile, PP_SMALL_CODE);
      to->file = to->label = PP_ABSENT;
    }
  }
  if (moved && !profile->failed) {
    move_rows(profile, PP_TABLE_code_threads, moves.data);
    move_rows(profile, PP_TABLE_code_sites, moves.data);
    move_rows(profile, PP_TABLE_code_steps, moves.data);
    move_rows(profile, PP_TABLE_lost_time, moves.data);
    move_rows(profile, PP_TABLE_intervals, moves.data);
    move_rows(profile, PP_TABLE_code, moves.data);
  }
  pp_vector_free(&moves);
  pp_vector_free(&lost);
}

void pp_fold_code(struct pp_profile *profile) {
  enum { ALWAYS_KEPT = 32 };
  struct scale all = {0};
  PP_EACH_ROW (profile, code, row) {
    pp_add(&all.running_ns, positive(row->running_ns));
    pp_add(pp_is_waiting_place(profile, &PP_PLACE_OF(row)) ? &all.waiting_ns : &all.working_ns,
           pp_code_time(row));
  }
  PP_EACH_ROW (profile, core_time, row)
    all.available_ns = positive(row->available_ns);
  for (int step = 0; step < 2 && PP_COUNT(profile, code) > ALWAYS_KEPT; step++)
    fold(profile, &all, step == 0);
}
