/* What a report says of offloads to devices. */
#include "rt/report/view.h"
#include "rt/report/code.h"
#include "rt/report/efficiency.h"
#include "rt/report/places.h"

#include <string.h>

typedef struct pp_offload_lines_row line_row;

enum {
  BRIEF_WAITS = 2,
  LEAST_REPEATS = 8,
  LEAST_REPEATED_BYTES = 8000000,
  LEAST_SHORT_KERNELS = 1000,
  /* A finding needs one part in this many of the run at stake. */
  LEAST_SHARE = 50
};

struct facts {
  line_row sums; /* over all lines */
  int64_t unseen_ns;
};

/* Null if there are no offloads. */
static const struct facts *facts_of(const struct pp_report *report) {
  return report->state[PP_VIEW_offload].data;
}

static const line_row *totals(const struct pp_report *report) {
  return facts_of(report) ? &facts_of(report)->sums : NULL;
}

static int64_t sum(int64_t a, int64_t b) {
  pp_add(&a, b);
  return a;
}

static int64_t less(int64_t a, int64_t b) {
  return a >= 0 && pp_or_zero(b) >= 0 && a >= pp_or_zero(b) ? a - pp_or_zero(b) : PP_ABSENT;
}

static int64_t larger(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static int64_t if_any(int64_t value) {
  return value > 0 ? value : PP_ABSENT;
}

static int64_t device_ns(const line_row *line) {
  return sum(sum(line->copy_in_ns, line->compute_ns), sum(line->copy_out_ns, line->copy_within_ns));
}

static const char *name_of(const struct pp_report *report, int64_t site, int64_t kernel) {
  return pp_has(kernel) ? pp_string(report, kernel) : pp_site_name(report, site);
}

/* Bytes a second. A map may copy nothing, and an offload with no time would inflate the rate. */
static int64_t rate(const line_row *line, int64_t bytes, int64_t ns) {
  if (bytes <= 0 || ns <= 0 || line->untimed > 0 || line->bytes_mapped > 0)
    return PP_ABSENT;
  double per_second = (double)bytes * 1e9 / (double)ns;
  return per_second < 1e18 ? (int64_t)per_second : PP_ABSENT;
}

static void cell_rate(struct pp_grid *grid, const line_row *line, int64_t bytes, int64_t ns) {
  int64_t value = rate(line, bytes, ns);
  if (pp_has(value))
    pp_cell(grid, "%s%s/s", line->estimated > 0 ? "~" : "", pp_bytes(value));
  else
    pp_cell_text(grid, "");
}

static bool matters(const struct pp_report *report, int64_t ns) {
  int64_t processes = report->processes_at_work > 0 ? report->processes_at_work : 1;
  return !pp_has(ns) || ns / processes >= report->run.wall_ns / LEAST_SHARE;
}

/* How much longer the host waited than the work that was seen can explain, if that matters. The
 * device was then busy with more, such as a library's kernels. */
static int64_t find_unseen_ns(const struct pp_report *report, const line_row *sums) {
  enum { CALL_NS = 50000 };
  int64_t ns = -pp_or_zero(device_ns(sums));
  PP_EACH_ROW (report->profile, offload_waits, wait)
    if (!pp_has(wait->awaited))
      pp_add(&ns, sum(wait->wait_ns, -pp_share(wait->offloads, CALL_NS, 1)));
  PP_EACH_ROW (report->profile, offload_lines, line)
    if (line->estimated > 0 && line->untimed <= 0)
      pp_add(&ns, sum(sum(line->wait_ns, sum(line->send_ns, line->receive_ns)),
                      pp_has(line->compute_ns) ? 0 : -pp_share(line->calls, CALL_NS, 1)));
  return ns > 0 && matters(report, ns) ? ns : PP_ABSENT;
}

static void prepare(struct pp_report *report) {
  const line_row *first = PP_AT(report->profile, offload_lines, 0);
  struct facts *facts =
      first ? pp_vector_grow(&report->state[PP_VIEW_offload], sizeof *facts) : NULL;
  report->out.failed |= first && !facts;
  if (!facts)
    return;
  facts->sums = *first;
  PP_EACH_ROW (report->profile, offload_lines, line)
    if (line != first)
      pp_schema_combine(&pp_schemas[PP_TABLE_offload_lines], &facts->sums.site, &line->site);
  facts->unseen_ns = find_unseen_ns(report, &facts->sums);
}

static int64_t part_of(int64_t ns, int64_t part, int64_t whole) {
  return ns > 0 && part < whole ? (int64_t)((__int128)ns * part / whole) : ns;
}

static void find_repeats(struct pp_report *report, const line_row *line) {
  if (line->repeats < LEAST_REPEATS || line->repeated_bytes < LEAST_REPEATED_BYTES ||
      line->repeated_bytes < line->bytes_to_device / 4)
    return;
  /* Events span the whole of a copy, while its call may also wait for work that was not seen. */
  int64_t ns = line->estimated > 0 && line->untimed <= 0 ? line->copy_in_ns
                                                         : larger(line->copy_in_ns, line->send_ns);
  ns = part_of(pp_has(ns) ? ns : line->blocked_ns, line->repeated_bytes, line->bytes_to_device);
  /* What a region maps both ways would not come back each time either. */
  int64_t back_ns = line->kernels > 0 && pp_has(larger(line->copy_in_ns, line->send_ns))
                        ? if_any(part_of(larger(line->copy_out_ns, line->receive_ns),
                                         line->repeated_bytes, line->bytes_to_device))
                        : PP_ABSENT;
  bool openmp = strcmp(pp_string(report, line->backend), "OpenMP") == 0;
  if (matters(report, sum(ns, back_ns)))
    pp_add_finding(
        report, "repeated-transfers", pp_site_place(report, line->site), sum(ns, back_ns),
        openmp ? "Keep it there with a target data region around the loop."
               : "Copy it once, and keep it on the device.",
        "%s copies to the device (%s%s%s) sent a buffer that looks unchanged since it "
        "last crossed, judging by samples%s%s.",
        pp_count(line->repeats), pp_bytes(line->repeated_bytes), pp_has(ns) ? ", about " : "",
        pp_time(ns), pp_has(back_ns) ? "; copying back took about " : "", pp_time(back_ns));
}

static void find_short_kernels(struct pp_report *report, const line_row *line) {
  if (line->short_kernels >= LEAST_SHORT_KERNELS && line->kernels >= line->short_kernels &&
      line->short_kernels > line->kernels / 2 && line->compute_ns >= 0 &&
      line->launch_ns > line->compute_ns / (line->estimated > 0 ? 2 : 1) &&
      matters(report, line->launch_ns / 5))
    pp_add_finding(report, "short-kernels", pp_site_place(report, line->site), line->launch_ns,
                   "Give each launch more work, or fuse kernels.",
                   "%s of %s runs of %s were shorter than their launch: on average %s%s on the "
                   "device, and %s to launch.",
                   pp_count(line->short_kernels), pp_count(line->kernels),
                   name_of(report, line->site, line->kernel), line->estimated > 0 ? "at most " : "",
                   pp_time(line->compute_ns / line->kernels),
                   pp_time(line->launch_ns / line->kernels));
}

/* The place of the host's that had most time. */
static const struct pp_code_row *busiest_code(const struct pp_report *report) {
  const struct pp_code_row *top = NULL;
  PP_EACH_ROW (report->profile, code, row)
    if (pp_has(row->file) && !pp_is_waiting_place(report->profile, &PP_PLACE_OF(row)) &&
        (!top || pp_code_time(row) > pp_code_time(top)))
      top = row;
  return top;
}

/* Work with no time may have run while the host did. An OpenMP region is mostly waited for. */
static bool may_have_worked_unseen(const struct pp_report *report) {
  enum { FEW = 10 };
  PP_EACH_ROW (report->profile, offload_lines, line)
    if (line->launch_ns > 0 && line->untimed > 1 && line->untimed > line->calls / FEW &&
        strcmp(pp_string(report, line->backend), "OpenMP") != 0)
      return true;
  return pp_has(facts_of(report)->unseen_ns);
}

/* A host that waits for a busy device has no fault, nor one that works beside it. They lose time by
 * taking turns, and the one with the longer turns is named. */
static void find_turns(struct pp_report *report) {
  enum { LEAST_PARTS = 5, LEAST_DEVICE_PARTS = 20, LEAST_NS = 20 * 1000 * 1000 };
  const struct pp_efficiency *efficiency = &report->efficiency;
  const struct pp_code_row *code = busiest_code(report);
  const struct pp_lost *wait = NULL;
  PP_EACH_LOSS (report, loss)
    wait = !wait && loss->cause == PP_LOST_device ? loss : wait;
  if (!wait || !code || may_have_worked_unseen(report))
    return;
  int64_t processes = report->processes_at_work > 0 ? report->processes_at_work : 1;
  int64_t wall_ns = report->run.wall_ns;
  int64_t waited_ns = pp_lost_to(report, PP_LOST_device) / efficiency->cores;
  int64_t busy_ns = pp_share(device_ns(totals(report)), 1, processes);
  pp_raise(&busy_ns, waited_ns);
  int64_t idle_ns = wall_ns - busy_ns;
  pp_lower(&idle_ns, efficiency->useful_ns / processes);
  int64_t saving_ns = idle_ns < waited_ns ? idle_ns : waited_ns;
  if (idle_ns < wall_ns / LEAST_PARTS || saving_ns < wall_ns / LEAST_DEVICE_PARTS ||
      saving_ns < LEAST_NS)
    return;
  struct pp_place host = {code->function, code->file, code->line};
  bool host_is_longer = idle_ns > waited_ns;
  pp_add_finding(
      report, host_is_longer ? "idle-device" : "device-wait", host_is_longer ? host : wait->place,
      saving_ns,
      host_is_longer ? "Move this code to the device, or run it while the device works."
                     : "Launch without waiting, and do the host's work meanwhile.",
      "the device stood idle for %s while the host ran %.*s%s, and the host waited %s for "
      "it%s. Overlap could save about %s (%s).",
      pp_time_about(idle_ns, true), 60, pp_string(report, code->function), pp_where(report, host),
      pp_time_about(waited_ns, true), pp_where(report, wait->place), pp_time(saving_ns),
      pp_percent(saving_ns, wall_ns));
}

static void findings(struct pp_report *report) {
  size_t before = report->finding_count;
  PP_EACH_ROW (report->profile, offload_lines, line) {
    find_repeats(report, line);
    find_short_kernels(report, line);
  }
  /* Either of those is the cause of the wait. */
  if (totals(report) && report->finding_count == before)
    find_turns(report);
}

static void show_totals(struct pp_report *report, const line_row *sums) {
  struct pp_text text = {0};
  int64_t kernels = pp_or_zero(sums->kernels);
  pp_print(&text, "Offload: %s kernel%s", pp_count(kernels), pp_plural(kernels));
  if (pp_has(sums->bytes_to_device))
    pp_print(&text, " | to device %s", pp_bytes(sums->bytes_to_device));
  if (pp_has(sums->bytes_from_device))
    pp_print(&text, " | from device %s", pp_bytes(sums->bytes_from_device));
  if (pp_has(sums->blocked_ns))
    pp_print(&text, " | host blocked %s", pp_time(sums->blocked_ns));
  if (sums->fallbacks > 0)
    pp_print(&text, " | %s ran on the host instead", pp_count(sums->fallbacks));
  if (sums->failed > 0)
    pp_print(&text, " | %s call%s failed", pp_count(sums->failed), pp_plural(sums->failed));
  pp_print_line(report, "%s", pp_text_string(&text));
  report->out.failed |= text.failed;
  pp_vector_free(&text.bytes);
}

static void show_device(struct pp_report *report, const struct pp_offload_devices_row *device) {
  const struct pp_processes_row *process =
      PP_FIND(report->profile, processes, device->rank, device->pid);
  int64_t busy = less(device->work_ns, device->overlap_ns);
  struct pp_text text = {0};
  pp_print(&text, "%s device %s", pp_string(report, device->backend), pp_count(device->device));
  if (report->run.ranks > 1)
    pp_print(&text, " of rank %s", pp_count(device->rank));
  if (pp_has(device->name))
    pp_print(&text, " (%.*s)", 32, pp_string(report, device->name));
  if (pp_has(busy) && pp_has(facts_of(report)->unseen_ns))
    pp_print(&text, ": %s of work seen", pp_time_about(busy, device->estimated > 0));
  else if (pp_has(busy))
    pp_print(&text, ": busy %s, %s of the run | overlap %s",
             pp_time_about(busy, device->estimated > 0),
             pp_percent(busy, process ? process->wall_ns : report->run.wall_ns),
             device->overlap_ns > 0 ? pp_time(device->overlap_ns) : "none");
  if (pp_has(device->problem))
    pp_print(&text, ": %s", pp_string(report, device->problem));
  pp_print_line(report, "%s", pp_text_string(&text));
  report->out.failed |= text.failed;
  pp_vector_free(&text.bytes);
}

/* One with a problem comes first, and then the busiest. */
static void show_devices(struct pp_report *report) {
  struct pp_ranking order = {0};
  PP_EACH_ROW (report->profile, offload_devices, device)
    pp_ranking_add(&order, !pp_has(device->problem), device->work_ns, device - device_first);
  pp_ranking_sort(&order);
  size_t shown = report->options.level > 1 || order.count < 4 ? order.count : 2;
  for (size_t i = 0; i < shown; i++)
    show_device(report, PP_AT(report->profile, offload_devices, order.at[i].row));
  if (shown < order.count)
    pp_print_line(report, "%zu more devices", order.count - shown);
  report->out.failed |= !pp_ranking_free(&order);
}

static void cells_line(struct pp_grid *grid, const line_row *line) {
  struct pp_report *report = grid->report;
  bool several = PP_COUNT(report->profile, offload_devices) > 1;
  pp_cell(grid, "%s%s", name_of(report, line->site, line->kernel),
          line->fallbacks > 0  ? " (on host)"
          : line->failed > 0   ? " (failed)"
          : line->captured > 0 ? " (captured)"
                               : "");
  pp_cell_site_place(grid, line->site);
  pp_cell_count(grid, several ? line->device : PP_ABSENT);
}

static void show_lines(struct pp_report *report, const struct pp_ranking *order, size_t shown) {
  struct pp_grid grid;
  int64_t rest = PP_ABSENT;
  pp_grid_begin(&grid, report,
                "<offload|[at|dev|calls|host blocked|device|first|to device|from device|?rate|"
                "?later, each");
  for (size_t i = 0; i < order->count; i++) {
    const line_row *line = PP_AT(report->profile, offload_lines, order->at[i].row);
    pp_claim(report, line->site);
    if (i >= shown) {
      pp_add(&rest, line->blocked_ns);
      continue;
    }
    int64_t later = line->calls > 1 ? less(line->blocked_ns, line->first_ns) : PP_ABSENT;
    cells_line(&grid, line);
    pp_cell_count(&grid, line->calls);
    pp_cell_time(&grid, line->blocked_ns, false);
    pp_cell_time(&grid, device_ns(line), line->estimated > 0);
    pp_cell_time(&grid, line->calls > 1 ? line->first_ns : PP_ABSENT, false);
    pp_cell_bytes(&grid, if_any(line->bytes_to_device));
    pp_cell_bytes(&grid, if_any(line->bytes_from_device));
    cell_rate(&grid, line, sum(line->bytes_to_device, line->bytes_from_device),
              sum(line->copy_in_ns, line->copy_out_ns));
    pp_cell_time(&grid, pp_has(later) ? later / (line->calls - 1) : PP_ABSENT, false);
  }
  pp_grid_end(&grid);
  pp_more_rows(report, order->count - shown, rest);
}

/* One row for each phase that a line has; those that no line has are named below. */
static void show_phases(struct pp_report *report, const struct pp_ranking *order, size_t shown) {
#define PHASE(column, label) {label, offsetof(line_row, column) / sizeof(int64_t)},
  static const struct {
    char label[23];
    uint8_t column;
  } phases[] = {PP_HOST_PHASES(PHASE) PP_DEVICE_PHASES(PHASE)};
  enum { PHASES = sizeof phases / sizeof *phases };
  struct pp_grid grid;
  pp_gap(report);
  pp_grid_begin(&grid, report, "<offload|[at|dev|<side|<phase|time|?a call|bytes|rate");
  for (size_t i = 0; i < shown; i++) {
    const line_row *line = PP_AT(report->profile, offload_lines, order->at[i].row);
    for (unsigned phase = 0, rows = 0; phase < PHASES; phase++) {
      const int64_t *ns = (const int64_t *)line + phases[phase].column;
      bool on_device = ns >= &line->queued_ns;
      bool missed = ns == &line->compute_ns && line->kernels > 0 && pp_has(line->total_ns);
      if (!pp_has(*ns) && !missed)
        continue;
      int64_t bytes = ns == &line->copy_in_ns       ? line->bytes_to_device
                      : ns == &line->copy_out_ns    ? line->bytes_from_device
                      : ns == &line->copy_within_ns ? line->bytes_within
                                                    : PP_ABSENT;
      for (unsigned blank = 0; rows && blank < 3; blank++)
        pp_cell_text(&grid, "");
      if (!rows++)
        cells_line(&grid, line);
      pp_cell_text(&grid, on_device ? "device" : "host");
      pp_cell_text(&grid, phases[phase].label);
      pp_cell_text(&grid, pp_has(*ns) ? pp_time_about(*ns, on_device && line->estimated > 0)
                                      : "unavailable");
      pp_cell_time(&grid, line->calls > 1 && pp_has(*ns) ? *ns / line->calls : PP_ABSENT, false);
      pp_cell_bytes(&grid, bytes);
      cell_rate(&grid, line, bytes, *ns);
    }
  }
  pp_grid_end(&grid);
  struct pp_text text = {0};
  for (unsigned phase = 0; phase < PHASES; phase++)
    if (!pp_has(((const int64_t *)totals(report))[phases[phase].column]))
      pp_print(&text, "%s%s", text.bytes.size ? ", " : "", phases[phase].label);
  if (text.bytes.size)
    pp_print_line(report, "Phases unavailable, or that never happened: %s", pp_text_string(&text));
  report->out.failed |= text.failed;
  pp_vector_free(&text.bytes);
}

static void show_waits(struct pp_report *report) {
  struct pp_ranking order = {0};
  bool brief = report->options.level == 1 && !report->options.top;
  PP_EACH_ROW (report->profile, offload_waits, wait) {
    pp_claim(report, wait->site);
    pp_ranking_add(&order, 0, wait->wait_ns, wait - wait_first);
  }
  pp_ranking_sort(&order);
  /* The lines above already hold this time, and need the screen more. */
  size_t shown =
      pp_rows_to_show(report, brief && order.count > BRIEF_WAITS ? BRIEF_WAITS : order.count);
  struct pp_grid grid;
  pp_gap(report);
  pp_grid_begin(&grid, report, "<wait in|[at|<waited for|[submitted at|times|waited|?of");
  for (size_t i = 0; i < shown; i++) {
    const struct pp_offload_waits_row *wait =
        PP_AT(report->profile, offload_waits, order.at[i].row);
    const struct pp_sites_row *site = PP_AT(report->profile, sites, wait->site);
    pp_cells_site(&grid, wait->site);
    bool known = pp_has(wait->awaited);
    pp_cell_text(&grid, known ? name_of(report, wait->awaited, wait->kernel) : "nothing seen");
    pp_cell_text(&grid, known ? pp_site_at(report, wait->awaited) : "");
    pp_cell_count(&grid, wait->offloads);
    pp_cell_time(&grid, wait->wait_ns, false);
    pp_cell_time(&grid, site ? site->total_ns : PP_ABSENT, false);
  }
  pp_grid_end(&grid);
  pp_more_rows(report, order.count - shown, PP_ABSENT);
  report->out.failed |= !pp_ranking_free(&order);
}

static void show_notes(struct pp_report *report, const line_row *sums) {
  if (sums->untimed > 0)
    pp_print_line(report,
                  "Device times leave out %s offload%s that could not be timed, or had not ended.",
                  pp_count(sums->untimed), pp_plural(sums->untimed));
  if (sums->uncounted > 0)
    pp_print_line(report,
                  "Kernels and bytes leave out %s offload%s whose contents could not be seen.",
                  pp_count(sums->uncounted), pp_plural(sums->uncounted));
  if (pp_has(facts_of(report)->unseen_ns))
    pp_print_line(report,
                  "The host waited %s or more for work that was not seen, such as a library's.",
                  pp_time(facts_of(report)->unseen_ns));
  if (sums->estimated > 0)
    pp_print_line(report,
                  "~ device times run from an event before the work to one after it: an upper "
                  "bound.");
  if (sums->bytes_mapped > 0)
    pp_print_line(report, "%s crossed by map and unmap, which copy nothing where memory is shared.",
                  pp_bytes(sums->bytes_mapped));
  int64_t records = (int64_t)PP_COUNT(report->profile, offloads);
  if (report->options.level > 1 && records && records < sums->calls)
    pp_print_line(report,
                  "The profile has %s of the %s offloads one by one, and the totals of all.",
                  pp_count(records), pp_count(sums->calls));
}

static void section(struct pp_report *report) {
  const line_row *sums = totals(report);
  if (!sums)
    return;
  struct pp_ranking order = {0};
  PP_EACH_ROW (report->profile, offload_lines, line) {
    int64_t cost = larger(line->blocked_ns, device_ns(line));
    pp_ranking_add(&order, 0, pp_has(cost) ? cost : line->calls, line - line_first);
  }
  pp_ranking_sort(&order);
  size_t shown = pp_rows_to_show(report, order.count);
  show_totals(report, sums);
  show_devices(report);
  show_lines(report, &order, shown);
  show_notes(report, sums);
  if (report->options.level > 1 && pp_has(sums->total_ns))
    show_phases(report, &order, shown);
  show_waits(report);
  report->out.failed |= !pp_ranking_free(&order);
}

static void json(struct pp_report *report, struct pp_json *json) {
  const line_row *sums = totals(report);
  if (!sums)
    return;
  /* Only OpenMP without OMPT runs a kernel and cannot tell whether anything was copied. */
  bool saw_copies = true;
  PP_EACH_ROW (report->profile, offload_lines, line)
    if (line->kernels > 0 && !pp_has(line->bytes_to_device))
      saw_copies &= strcmp(pp_string(report, line->backend), "OpenMP") != 0;
  pp_json_open(json, "offload", '{');
  pp_json_integer(json, "kernels", pp_or_zero(sums->kernels));
  pp_json_integer(json, "bytes_to_device", sum(sums->bytes_to_device, saw_copies ? 0 : PP_ABSENT));
  pp_json_integer(json, "bytes_from_device",
                  sum(sums->bytes_from_device, saw_copies ? 0 : PP_ABSENT));
  pp_json_integer(json, "device_ns", device_ns(sums));
  pp_json_integer(json, "compute_ns", sums->compute_ns);
  pp_json_integer(json, "blocked_ns", sums->blocked_ns);
  pp_json_integer(json, "calls", sums->calls);
  pp_json_integer(json, "fallbacks", pp_or_zero(sums->fallbacks));
  pp_json_integer(json, "failed", pp_or_zero(sums->failed));
  pp_json_integer(json, "untimed", sums->untimed);
  pp_json_integer(json, "uncounted", sums->uncounted);
  pp_json_bool(json, "estimated", sums->estimated);
  pp_json_close(json, '}');
}

static void header(struct pp_report *report) {
  if (!report->brief || !totals(report))
    return;
  show_totals(report, totals(report));
  PP_EACH_ROW (report->profile, offload_devices, device) {
    if (pp_has(device->problem)) {
      show_device(report, device);
      break;
    }
  }
  show_notes(report, totals(report));
}

const struct pp_view pp_offload_view = {
    .prepare = prepare, .findings = findings, .header = header, .section = section, .json = json};
