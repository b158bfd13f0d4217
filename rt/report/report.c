/* Derives what the summary and the JSON share: percentiles, places, rankings and findings. */
#include "rt/report/report.h"

#include <string.h>

static struct pp_site_facts *facts_of(const struct pp_report *report, int64_t site) {
  struct pp_site_facts *facts = report->facts.data;
  return (uint64_t)site < report->facts.size / sizeof *facts ? facts + site : NULL;
}

struct pp_site_facts pp_site_facts(const struct pp_report *report, int64_t site) {
  const struct pp_site_facts *facts = facts_of(report, site);
  return facts ? *facts : (struct pp_site_facts){.p50_ns = PP_ABSENT, .p99_ns = PP_ABSENT};
}

int64_t pp_with_team(const struct pp_report *report, int64_t site, int64_t ns) {
  int64_t team_ns = pp_site_facts(report, site).team_ns;
  int64_t total_ns = team_ns > 0 ? PP_AT(report->profile, sites, site)->total_ns : 0;
  if (ns <= 0 || total_ns < ns)
    return ns;
  pp_add(&ns, (int64_t)((__int128)team_ns * ns / total_ns));
  /* A team's threads start a little after its first region does. */
  pp_lower(&ns, report->run.thread_ns);
  return ns;
}

void pp_claim(struct pp_report *report, int64_t site) {
  struct pp_site_facts *facts = facts_of(report, site);
  if (facts)
    facts->claimed = true;
}

int64_t pp_percentile(const struct pp_ranked *entries, size_t count, unsigned percent) {
  int64_t total = 0;
  for (size_t i = 0; i < count; i++)
    pp_add(&total, entries[i].row > 0 ? entries[i].row : 0);
  int64_t needed = total / 100 * percent + (total % 100 * percent + 99) / 100;
  while (count--)
    if (entries[count].row > 0 && (needed -= entries[count].row) <= 0)
      return entries[count].cost;
  return PP_ABSENT;
}

/* A bucket's middle may lie outside the values that fell in it. */
static int64_t clamp(int64_t ns, const struct pp_sites_row *site) {
  if (pp_has(ns)) {
    pp_raise(&ns, site->min_ns);
    pp_lower(&ns, site->max_ns);
  }
  return ns;
}

bool pp_derive_percentiles(struct pp_report *report) {
  enum { MOST_UNCOVERED = 20 }; /* times as many calls as have a duration */
  const struct pp_profile *profile = report->profile;
  size_t sites = PP_COUNT(profile, sites);
  struct pp_site_facts *facts = pp_vector_grow(&report->facts, sites * sizeof *facts);
  if (!facts)
    return false;
  struct pp_ranking buckets = {0};
  PP_EACH_ROW (profile, durations, row)
    pp_ranking_add(&buckets, row->site, row->ns, row->calls);
  pp_ranking_sort(&buckets);
  size_t end = pp_ranking_seek(&buckets, 0);
  for (int64_t site = 0; site < (int64_t)sites; site++) {
    size_t first = end;
    int64_t covered = 0;
    while (buckets.at && end < buckets.count && buckets.at[end].group == site)
      pp_add(&covered, buckets.at[end++].row);
    facts[site].p50_ns = facts[site].p99_ns = PP_ABSENT;
    const struct pp_sites_row *row = PP_AT(profile, sites, site);
    /* The few calls that were timed before a site was folded say nothing of the others. */
    if (!buckets.at || covered < row->calls / MOST_UNCOVERED)
      continue;
    facts[site].p50_ns = clamp(pp_percentile(buckets.at + first, end - first, 50), row);
    facts[site].p99_ns = clamp(pp_percentile(buckets.at + first, end - first, 99), row);
  }
  PP_EACH_ROW (profile, workspan_parts, row)
    if (facts_of(report, row->site))
      pp_add(&facts[row->site].team_ns, row->team_ns);
  return pp_ranking_free(&buckets);
}

const char *pp_site_name(const struct pp_report *report, int64_t site) {
  const struct pp_sites_row *row = PP_AT(report->profile, sites, site);
  return row && pp_has(row->name) ? pp_string(report, row->name) : "?";
}

struct pp_place pp_site_place(const struct pp_report *report, int64_t site) {
  const struct pp_sites_row *row = PP_AT(report->profile, sites, site);
  if (!row)
    return PP_NOWHERE;
  return (struct pp_place){row->function, row->file, row->line};
}

/* Appends at most `room` bytes, and only whole characters. */
static char *append(char *end, const char *text, size_t room) {
  size_t size = strnlen(text, room);
  while (size && (text[size] & 0xc0) == 0x80)
    size--;
  return mempcpy(end, text, size);
}

struct pp_phrase pp_spell_place(struct pp_report *report, struct pp_place place) {
  enum { NAME_ROOM = 72, LINE_ROOM = 20 };
  struct pp_phrase phrase = {0};
  const char *file = pp_string(report, place.file);
  const char *slash = strrchr(file, '/');
  bool has_line = *file && place.line > 0;
  report->lacked_line |= !has_line;
  if (!has_line && pp_has(place.function)) {
    append(stpcpy(phrase.text, "in "), pp_string(report, place.function), NAME_ROOM);
    return phrase;
  }
  char *end = append(phrase.text, slash ? slash + 1 : file, NAME_ROOM);
  if (has_line)
    append(stpcpy(end, ":"), pp_decimal((double)place.line, 0), LINE_ROOM);
  return phrase;
}

struct pp_phrase pp_spell_where(struct pp_report *report, struct pp_place place) {
  struct pp_phrase phrase = {0};
  if (pp_has(place.file) && place.line > 0)
    stpcpy(stpcpy(phrase.text, " at "), pp_at(report, place));
  return phrase;
}

bool pp_estimated(struct pp_report *report, int64_t column) {
  report->marked_estimate |= column > 0;
  return column > 0;
}

static int64_t site_cost(const struct pp_report *report, enum pp_order order, int64_t site) {
  const struct pp_sites_row *row = PP_AT(report->profile, sites, site);
  int64_t bytes = row->bytes_sent;
  pp_add(&bytes, row->bytes_received);
  const int64_t costs[PP_ORDER_COUNT] = {
      /* Sites with no time come after all others, by their calls. */
      [PP_ORDER_DEFAULT] = pp_has(row->total_ns) ? row->total_ns
                           : row->calls > 0      ? PP_ABSENT + row->calls
                                                 : PP_ABSENT,
      [PP_ORDER_total] = row->total_ns,
      [PP_ORDER_self] = row->self_ns,
      [PP_ORDER_calls] = row->calls,
      [PP_ORDER_max] = row->max_ns,
      [PP_ORDER_p50] = pp_site_facts(report, site).p50_ns,
      [PP_ORDER_p99] = pp_site_facts(report, site).p99_ns,
      [PP_ORDER_wait] = row->wait_ns,
      [PP_ORDER_bytes] = bytes,
  };
  return costs[order];
}

static bool named_before(const void *first, const void *second, const void *report) {
  int64_t a = ((const struct pp_ranked *)first)->row;
  int64_t b = ((const struct pp_ranked *)second)->row;
  int order = strcmp(pp_site_name(report, a), pp_site_name(report, b));
  return order ? order < 0 : a < b;
}

void pp_rank_sites(const struct pp_report *report, enum pp_order order, bool unclaimed,
                   struct pp_ranking *ranking) {
  for (int64_t site = 0; site < (int64_t)PP_COUNT(report->profile, sites); site++)
    if (!unclaimed || !pp_site_facts(report, site).claimed)
      pp_ranking_add(ranking, !order && pp_site_facts(report, site).parks,
                     site_cost(report, order, site), site);
  if (order == PP_ORDER_name)
    pp_sort(ranking->at, ranking->count, sizeof *ranking->at / sizeof(int64_t), named_before,
            report);
  else
    pp_ranking_sort(ranking);
}

static int64_t keep_string(struct pp_text *text, const char *string) {
  int64_t offset = (int64_t)text->bytes.size;
  pp_print(text, "%s", string);
  pp_put(text, "", 1);
  return offset;
}

void pp_add_finding(struct pp_report *report, const char *id, struct pp_place place,
                    int64_t at_stake_ns, const char *next_step, const char *format, ...) {
  struct pp_text *text = &report->finding_text;
  struct pp_finding finding = {.at_stake_ns = at_stake_ns, .place = place};
  finding.id = keep_string(text, id);
  finding.next_step = keep_string(text, next_step);
  finding.text = (int64_t)text->bytes.size;
  va_list arguments;
  va_start(arguments, format);
  pp_vprint(text, format, arguments);
  va_end(arguments);
  pp_put(text, "", 1);
  struct pp_finding *added = pp_vector_grow(&report->finding_rows, sizeof *added);
  if (!added) {
    text->failed = true;
    return;
  }
  *added = finding;
  report->findings = report->finding_rows.data;
  report->finding_count++;
}

bool pp_has_finding(const struct pp_report *report, const char *id) {
  for (size_t i = 0; i < report->finding_count; i++)
    if (strcmp(pp_finding_string(report, report->findings[i].id), id) == 0)
      return true;
  return false;
}

const char *pp_finding_string(const struct pp_report *report, int64_t offset) {
  return report->finding_text.failed ? "" : (const char *)report->finding_text.bytes.data + offset;
}

void pp_put_process(const struct pp_report *report, struct pp_text *out, int64_t rank,
                    int64_t pid) {
  if (report->run.ranks > 1)
    pp_print(out, "rank %ld ", pp_or_zero(rank));
  else if (report->run.processes > 1)
    pp_print(out, pid ? "pid %ld " : "other pids' ", pp_or_zero(pid));
}

void pp_put_thread(const struct pp_report *report, struct pp_text *out, int64_t rank, int64_t pid,
                   int64_t thread) {
  pp_put_process(report, out, rank, pid);
  pp_print(out, "thread %ld", pp_or_zero(thread));
  const struct pp_thread_list_row *row = PP_FIND(report->profile, thread_list, rank, pid, thread);
  const struct pp_thread_entries_row *entry =
      PP_FIND(report->profile, thread_entries, rank, pid, thread);
  if (row && row->count > 1)
    pp_print(out, " (%s threads)", pp_count(row->count));
  else if (row && pp_has(row->name) && row->name != report->run.program)
    pp_print(out, " (%s)", pp_string(report, row->name));
  else if (entry)
    pp_print(out, " (%s)", pp_string(report, entry->function));
}

struct pp_text *pp_fresh_scratch(struct pp_report *report) {
  report->scratch.bytes.size = 0;
  return &report->scratch;
}
