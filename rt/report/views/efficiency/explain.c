/* Gives the evidence for a loss from the samples, and the cure. */
#include "rt/report/views/efficiency/explain.h"

#include "rt/report/code.h"
#include "rt/report/efficiency.h"

enum { LONGEST_NAME = 60 };

/* The wall time in which the loss's function ran while cores were idle. */
static int64_t time_alone(const struct pp_report *report, const struct pp_lost *loss,
                          const struct pp_lost_time_row *top) {
  int64_t ns = 0;
  PP_EACH_ROW (report->profile, lost_time, row)
    if ((row->cause == top->cause || loss->cause == PP_LOST_stage) &&
        row->function == top->function && row->file == top->file && !pp_has(row->holder) &&
        (loss->place.function == top->function || !pp_has(row->other_file) ||
         row->other_function == loss->place.function))
      pp_add(&ns, row->per_core_ns);
  if (ns <= 0)
    return loss->ns / (report->efficiency.cores - 1);
  return loss->cause == PP_LOST_serial && report->run.ranks > 1 ? ns / report->run.ranks : ns;
}

/* Sums by thread, in `site_threads` of a scratch profile. */
static void add_busy(struct pp_profile *sums, const int64_t *thread, int64_t ns) {
  pp_add(&PP_ROW(sums, site_threads, 0, thread[0], thread[1], thread[2])->total_ns, ns);
}

static void put_busy_threads(struct pp_report *report, const struct pp_lost *loss,
                             struct pp_text *out) {
  enum { MOST_LISTED = 4 };
  const struct pp_profile *profile = report->profile;
  struct pp_profile sums = {0};
  if (loss->cause == PP_LOST_uneven_loop) {
    PP_EACH_ROW (profile, construct_threads, row)
      add_busy(&sums, &row->rank, row->site == loss->site ? row->busy_ns : 0);
    /* One that was never seen at work has none of those rows. */
    PP_EACH_ROW (profile, site_threads, row)
      if (row->site == loss->site)
        add_busy(&sums, &row->rank, 0);
  } else {
    PP_EACH_ROW (profile, code_threads, row)
      if (row->function == loss->place.function && !pp_is_waiting_place(profile, &PP_PLACE_OF(row)))
        add_busy(&sums, &row->rank, row->running_ns);
  }
  struct pp_ranking threads = {0};
  PP_EACH_ROW (&sums, site_threads, row)
    pp_ranking_add(&threads, 0, row->total_ns, row - row_first);
  pp_ranking_sort(&threads);
  for (size_t i = 0; threads.count > 1 && i < threads.count; i++) {
    const struct pp_site_threads_row *row = PP_AT(&sums, site_threads, threads.at[i].row);
    bool last = i + 1 == threads.count;
    if (threads.count > MOST_LISTED && i && !last)
      continue;
    pp_print(out, !i ? " Busy time: " : threads.count > MOST_LISTED ? ", down to " : ", ");
    pp_put_process(report, out, row->rank, row->pid);
    pp_print(out, "thread %ld %s%s", pp_or_zero(row->thread),
             row->total_ns > 0 ? pp_time_about(row->total_ns, true) : "next to none",
             last ? "." : "");
  }
  report->out.failed |= sums.failed || !pp_ranking_free(&threads);
  pp_profile_free(&sums);
}

static bool has_other(const struct pp_lost_time_row *row) {
  return pp_has(row->other_file) && row->other_function != row->function;
}

static struct pp_place other_of(const struct pp_lost_time_row *row) {
  return (struct pp_place){row->other_function, row->other_file, row->other_line};
}

static const char *explain_work(struct pp_report *report, const struct pp_lost *loss,
                                const struct pp_lost_time_row *row, struct pp_text *out) {
  struct pp_word alone = pp_spell_time(time_alone(report, loss, row), true);
  pp_print(out, "%.*s", LONGEST_NAME, pp_string(report, loss->place.function));
  if (loss->place.function != row->function)
    pp_print(out, ", mostly in %.*s,", LONGEST_NAME, pp_string(report, row->function));
  else if (loss->cause == PP_LOST_stage && has_other(row))
    pp_print(out, ", under %.*s%s,", LONGEST_NAME, pp_string(report, row->other_function),
             pp_where(report, other_of(row)));
  else if (pp_has(row->within))
    pp_print(out, ", inlined in %.*s,", LONGEST_NAME, pp_string(report, row->within));
  switch (loss->cause) {
  case PP_LOST_serial:
    pp_print(out, " ran on one thread for %s, with the other cores idle.", alone.text);
    return "Run it in parallel, or make it faster.";
  case PP_LOST_stage:
    pp_print(out, " ran for %s while other threads waited for work.", alone.text);
    return "Give this stage more threads, split its long jobs, or make it faster.";
  default:
    pp_print(out, " ran for %s after other threads had finished their part.", alone.text);
    put_busy_threads(report, loss, out);
    return "Share the work more evenly.";
  }
}

const char *pp_explain_threads(struct pp_report *report, const struct pp_lost *loss,
                               struct pp_text *out) {
  const struct pp_lost_time_row *row = PP_AT(report->profile, lost_time, loss->row);
  struct pp_word lost = pp_spell_time(loss->ns, true);
  if (!row)
    return NULL;
  switch (loss->cause) {
  case PP_LOST_serial:
  case PP_LOST_stage:
  case PP_LOST_uneven_threads:
    return explain_work(report, loss, row, out);
  case PP_LOST_uneven_loop:
    pp_print(out, "threads waited %s for the slowest in this %s, which was mostly in %.*s.",
             lost.text, pp_has(loss->site) ? pp_site_name(report, loss->site) : "region",
             LONGEST_NAME, pp_string(report, row->function));
    put_busy_threads(report, loss, out);
    return "Share the work more evenly, as by schedule(dynamic) with small chunks, or split the "
           "longest parts.";
  case PP_LOST_scheduling:
    pp_print(out, "threads spent %s in the scheduler's own code for this construct.", lost.text);
    return "Give it larger chunks or tasks, or enter it less often.";
  case PP_LOST_spin:
    pp_print(out, "threads spun in this loop for %s", lost.text);
    if (has_other(row))
      pp_print(out, ", mostly while another ran %.*s%s", LONGEST_NAME,
               pp_string(report, row->other_function), pp_where(report, other_of(row)));
    pp_print(out, ".");
    return "Shorten what they wait for, or give them other work meanwhile.";
  case PP_LOST_atomic:
    pp_print(out, "threads spent %s in this atomic, contending for one variable.", lost.text);
    return "Let each thread keep its own copy, and combine them at the end.";
  case PP_LOST_false_sharing:
    pp_print(out,
             "threads spent %s in this atomic, on different variables of one cache line: "
             "false sharing.",
             lost.text);
    return "Keep each thread's variable 64 bytes from the others', as by alignas(64).";
  case PP_LOST_library:
    pp_print(out, "threads lost %s to a lock inside ", lost.text);
    pp_print(out, "%.*s.", LONGEST_NAME,
             pp_has(loss->callee) ? pp_string(report, loss->callee) : "a library");
    return "Call it less often, or give each thread its own state, stream or handle.";
  case PP_LOST_io:
    pp_print(out, "cores stood idle for %s while a thread was blocked in ", lost.text);
    pp_put_loss_name(report, out, loss);
    pp_print(out, ".");
    return "Overlap it with other work, or do less of it.";
  case PP_LOST_message:
    pp_print(out, "cores stood idle for %s in ", lost.text);
    pp_put_loss_name(report, out, loss);
    pp_print(out, ".");
    return "Overlap it with other work, or send less.";
  case PP_LOST_binding:
    pp_print(out, "threads are bound to the same core, and went %s without a CPU.", lost.text);
    return report->run.ranks > 1
               ? "Give each rank a core for each thread, as by --bind-to none or --cpus-per-task."
           : pp_has(loss->site)
               ? "Give each its own, as by OMP_PLACES=cores OMP_PROC_BIND=spread."
               : "Give each its own core in its affinity mask, or do not bind them.";
  default:
    return NULL;
  }
}
