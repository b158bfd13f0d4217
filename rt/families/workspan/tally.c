/* Finds a thread's rows, and keeps the rows of the critical path up to date. */
#include "rt/families/workspan/tally.h"

#include "rt/core/process/private.h"
#include "rt/core/store/sites.h"

/* The path that the rows' critical_ns add up to, less what was emptied from it for good. */
static struct pp_join_point published;

static bool is_spare(const struct pp_worker *worker, const void *row) {
  return row == worker->thread->spare_row;
}

const char *pp_part_name(uint32_t owner) {
  static const char *const parts[] = {
      [PP_PART_TASKS] = "tasks",   [PP_PART_LOOP] = "loop",   [PP_PART_BLOCK] = "block",
      [PP_PART_BEFORE] = "before", [PP_PART_AFTER] = "after", [PP_PART_FUNCTION] = "function"};
  uint32_t part = owner >> PP_PART_SHIFT;
  return part < sizeof parts / sizeof *parts ? parts[part] : NULL;
}

static struct pp_tally *add_tally(struct pp_worker *worker, uint32_t owner) {
  uint32_t part = pp_intern_text(pp_part_name(owner));
  struct pp_workspan_parts_row *row =
      PP_LIVE_ROW(worker->thread, workspan_parts, pp_owner_site(owner), part);
  struct pp_tally *tally = is_spare(worker, row) ? NULL : pp_private_alloc(sizeof *tally);
  if (tally) {
    tally->owner = owner;
    tally->row = row;
  }
  return tally;
}

struct pp_tally *pp_tally_cold(struct pp_worker *worker, uint32_t owner) {
  struct pp_tally **chain = pp_tally_chain(worker, owner);
  for (struct pp_tally *tally = *chain; tally; tally = tally->next)
    if (tally->owner == owner)
      return tally;
  struct pp_tally *tally = pp_recording() ? add_tally(worker, owner) : NULL;
  if (!tally)
    return &worker->spare_tally;
  tally->next = *chain;
  return *chain = tally;
}

int64_t *pp_size_counter(struct pp_worker *worker, struct pp_tally *tally, unsigned bucket) {
  if (!tally->owner || !pp_timing() ||
      !(tally->sizes || (tally->sizes = pp_private_alloc(PP_SIZE_BUCKETS * sizeof(int64_t *)))))
    return NULL;
  struct pp_task_sizes_row *row =
      PP_LIVE_ROW(worker->thread, task_sizes, pp_owner_site(tally->owner),
                  (int64_t)pp_bucket_middle(bucket, PP_SIZE_BITS));
  return is_spare(worker, row) ? NULL : (tally->sizes[bucket] = &row->tasks);
}

/* Rows are summed over threads, so one thread can take back what another added. */
static void add_shares(struct pp_worker *worker, const struct pp_path *path, int sign) {
  for (unsigned i = 0; i < PP_PATH_OWNERS; i++)
    if (path->shares.owners[i] && path->shares.ticks[i])
      pp_count_up(&pp_tally_of(worker, path->shares.owners[i])->row->critical_ns,
                  sign * path->shares.ticks[i]);
  pp_count_up(&worker->totals->path_ns, sign * path->span);
}

void pp_tally_critical(struct pp_worker *worker, struct pp_path *path, bool for_good) {
  if (path->epoch != pp_run.epoch)
    return;
  pp_spin_lock(&published.lock);
  bool replaces = published.path.epoch == path->epoch;
  if (!replaces || path->span >= published.path.span) {
    if (replaces)
      add_shares(worker, &published.path, -1);
    add_shares(worker, path, 1);
    if (for_good)
      pp_shares_clear(&path->shares);
    pp_path_copy(&published.path, path);
  }
  pp_spin_unlock(&published.lock);
}

const struct pp_path *pp_published_path(void) {
  return &published.path;
}

void pp_tally_forked(void) {
  pp_join_point_start(&published);
}

void pp_tally_lead_up(struct pp_worker *worker, struct pp_task *task, uint32_t site) {
  uint32_t after = pp_owner(PP_PART_AFTER, 0);
  uint32_t before = pp_owner(PP_PART_BEFORE, site);
  if (!pp_recording() || task->owner != after)
    return;
  struct pp_workspan_parts_row *from = pp_tally_of(worker, after)->row;
  if (from->work_ns > 0) {
    pp_count_up(&pp_tally_of(worker, before)->row->work_ns, from->work_ns);
    from->work_ns = 0;
  }
  pp_shares_rename(&task->path.shares, after, before);
}

void pp_tally_unfollowed(struct pp_worker *worker, uint32_t site, const char *what, int64_t ticks) {
  if (pp_run.off)
    return;
  struct pp_unfollowed_row *row =
      PP_LIVE_ROW(worker->thread, unfollowed, site, site ? 0 : pp_intern_text(what));
  pp_add(&row->count, 1);
  pp_add(&row->wait_ns, ticks);
}
