/* Splits the time in MPI into transfer, polls, tiny messages and waiting for other ranks. */
#include "rt/profile/meaning.h"
#include "rt/report/efficiency.h"
#include "rt/report/views/mpi/derive.h"
#include "rt/report/views/mpi/job.h"
#include "rt/report/views/mpi/lateness.h"

enum {
  MANY = 5000, /* polls or messages */
  TINY_BYTES = 256,
  SHORT_NS = 50000 /* a call that takes longer on average is held up, not merely frequent */
};

static enum pp_cause cause_of(const struct pp_report *report, const struct pp_mpi_times_row *row) {
  bool brief = row->total_ns < pp_mpi_scale(row->calls, SHORT_NS, 1);
  bool receives = row->activity == PP_MPI_RECEIVE || row->activity == PP_MPI_RECEIVE_END ||
                  row->activity == PP_MPI_PROBE;
  const struct pp_mpi_site_spread_row *spread =
      PP_FIND(report->profile, mpi_site_spread, row->site);
  /* Where every rank receives, the wait is for uneven work. */
  bool all_receive = spread && spread->ranks == pp_mpi_facts(report)->ranks;
  if (row->activity == PP_MPI_SETUP)
    return PP_LOST_mpi_startup;
  if (row->activity == PP_MPI_POLL)
    return PP_LOST_polling;
  if (brief && row->activity <= PP_MPI_POST && row->bytes > 0 && row->bytes <= TINY_BYTES)
    return PP_LOST_tiny_messages;
  if (pp_mpi_wait_of(row->activity) == PP_MPI_WAIT_SIGNAL)
    return PP_LOST_transfer;
  return !brief && receives && !all_receive ? PP_LOST_late_sender : PP_LOST_uneven_ranks;
}

static bool is_waiting(int64_t cause) {
  return cause == PP_LOST_late_sender || cause == PP_LOST_uneven_ranks;
}

/* The calls of one cause, and the row that has the most of their time. */
struct evidence {
  int64_t ns, calls;
  const struct pp_mpi_times_row *top;
};

static int64_t time_of(const struct pp_mpi_times_row *row, enum pp_cause cause) {
  int64_t ns = pp_mpi_sane(row->total_ns);
  pp_lower(&ns, is_waiting(cause) ? pp_mpi_sane(row->wait_ns) : PP_ABSENT);
  return ns;
}

static struct evidence gather(const struct pp_report *report, enum pp_cause cause) {
  struct evidence evidence = {0};
  PP_EACH_ROW (report->profile, mpi_times, row) {
    if (cause_of(report, row) != cause)
      continue;
    pp_add(&evidence.ns, time_of(row, cause));
    pp_add(&evidence.calls, row->calls);
    if (!evidence.top || time_of(row, cause) > time_of(evidence.top, cause))
      evidence.top = row;
  }
  return evidence;
}

/* The samples say how much the cores lost to MPI, idle workers and all, and the probes what for. */
void pp_mpi_losses(struct pp_report *report) {
  const struct pp_mpi_facts *job = pp_mpi_facts(report);
  int64_t timed_ns = 0;
  PP_EACH_ROW (report->profile, mpi_times, row)
    pp_add(&timed_ns, pp_mpi_sane(row->total_ns));
  if (!job || job->ranks < 2 || timed_ns <= 0)
    return;
  struct pp_efficiency *efficiency = &report->efficiency;
  int64_t once_ns = timed_ns;
  pp_lower(&once_ns, pp_mpi_once(&job->sum, timed_ns));
  int64_t lost_ns = pp_share(once_ns, efficiency->cores, job->ranks);
  if (efficiency->sampled) {
    int64_t seen_ns = pp_limit_losses(report, PP_LOST_mpi, 0);
    pp_lower(&lost_ns, seen_ns);
    efficiency->useful_ns += seen_ns - lost_ns;
  }
  struct evidence late = gather(report, PP_LOST_late_sender);
  struct evidence uneven = gather(report, PP_LOST_uneven_ranks);
  /* No one waits for longer than the others work: the rest is a slow transfer, unless the
   * job hangs. */
  int64_t waits_ns = pp_mpi_sane(late.ns) + pp_mpi_sane(uneven.ns);
  int64_t true_waits_ns =
      pp_mpi_scale(pp_mpi_scale(pp_mpi_useful_ns(&job->sum), job->ranks - 1, 1), timed_ns, once_ns);
  int64_t open_ns = 0;
  PP_EACH_ROW (report->profile, mpi_open_calls, call)
    pp_add(&open_ns, pp_mpi_sane(call->open_ns));
  pp_raise(&true_waits_ns, open_ns);
  if (true_waits_ns > waits_ns || !pp_has(job->sum.elapsed_ns))
    true_waits_ns = waits_ns;
  struct evidence polls = gather(report, PP_LOST_polling);
  struct evidence tiny = gather(report, PP_LOST_tiny_messages);
  /* A sweep over sizes spends longer still on its larger messages. */
  bool are_tiny_many = tiny.calls / job->ranks >= MANY && tiny.ns > (timed_ns - true_waits_ns) / 2;
  PP_EACH_ROW (report->profile, mpi_times, row) {
    enum pp_cause cause = cause_of(report, row);
    int64_t ns = pp_mpi_sane(row->total_ns);
    if (is_waiting(cause))
      ns -= pp_share(time_of(row, cause), true_waits_ns, waits_ns);
    /* Both ends of a stream of messages have one cure. */
    int64_t site = row->site;
    if (cause == PP_LOST_tiny_messages && are_tiny_many)
      site = tiny.top->site;
    else if (cause == PP_LOST_polling ? polls.calls < MANY : cause != PP_LOST_mpi_startup)
      cause = PP_LOST_transfer;
    pp_add_loss(report, cause, pp_site_place(report, site), site, pp_share(ns, lost_ns, timed_ns));
  }
  const struct evidence *chief = late.ns > uneven.ns ? &late : &uneven;
  if (chief->top)
    pp_blame_late_ranks(report, chief == &late ? PP_LOST_late_sender : PP_LOST_uneven_ranks,
                        chief->top->site, pp_share(true_waits_ns, lost_ns, timed_ns));
}

static bool sleeps_at(const struct pp_report *report, struct pp_place place) {
  PP_EACH_ROW (report->profile, sites, site)
    if (site->file == place.file && site->line == place.line &&
        pp_site_activity(report->profile, site - site_first) == PROFPASS_ACTIVITY_SLEEP)
      return true;
  return false;
}

static const char *explain_waits(struct pp_report *report, const struct pp_lost *loss,
                                 struct pp_text *out) {
  const struct pp_mpi_facts *job = pp_mpi_facts(report);
  const struct pp_mpi_times_row *top = gather(report, loss->cause).top;
  int64_t rank =
      loss->cause == PP_LOST_late_sender && top && top->peer >= 0 ? top->peer : job->late_rank;
  struct pp_place waiter = pp_site_place(report, loss->site);
  bool is_known = waiter.file != loss->place.file || waiter.line != loss->place.line;
  if (is_known)
    pp_print(out, "%.*s keeps ", 60, pp_string(report, loss->place.function));
  if (pp_has(rank))
    pp_print(out, is_known ? "rank %ld busy" : "rank %ld is busy", rank);
  else
    pp_print(out, is_known ? "the ranks busy in turn" : "the ranks are busy in turn");
  pp_print(out, " while %s for %s in %.*s%s.",
           loss->cause == PP_LOST_late_sender ? "its message is awaited" : "the others wait",
           pp_time_about(pp_share(loss->ns, job->ranks, report->efficiency.cores), true), 40,
           pp_site_name(report, loss->site), is_known ? pp_where(report, waiter) : "");
  if (sleeps_at(report, loss->place))
    return "It sleeps there: shorten the sleep, or find what it waits for.";
  return loss->cause == PP_LOST_late_sender
             ? "Send earlier, or give the receiver other work meanwhile."
             : "Share the work more evenly.";
}

const char *pp_mpi_explain(struct pp_report *report, const struct pp_lost *loss,
                           struct pp_text *out) {
  const struct pp_sites_row *site = PP_AT(report->profile, sites, loss->site);
  const struct pp_mpi_facts *job = pp_mpi_facts(report);
  if (job && !site && loss->cause == PP_LOST_message) {
    pp_print(out, "MPI calls with no probes took %s a rank in ",
             pp_time_about(loss->ns / report->efficiency.cores, true));
    pp_put_loss_name(report, out, loss);
    pp_print(out, ".");
    return "Build that code with the flag, to tell waiting from transfer.";
  }
  if (!job || !site)
    return NULL;
  switch (loss->cause) {
  case PP_LOST_uneven_ranks:
  case PP_LOST_late_sender:
    return explain_waits(report, loss, out);
  case PP_LOST_polling:
    pp_print(out, "%s polls found nothing.", pp_count(gather(report, loss->cause).calls));
    return "Do useful work between the polls, or use a call that blocks.";
  case PP_LOST_tiny_messages:
    pp_print(out, "%s calls move at most %d B each.", pp_count(gather(report, loss->cause).calls),
             TINY_BYTES);
    return "Pack them into fewer, larger messages.";
  case PP_LOST_transfer:
    pp_print(out, "apart from waiting for other ranks, %s calls of %.*s took %s a rank.",
             pp_count(site->calls), 40, pp_site_name(report, loss->site),
             pp_time_about(loss->ns / report->efficiency.cores, true));
    return "Send less or less often, or overlap it with work.";
  default:
    return NULL;
  }
}
