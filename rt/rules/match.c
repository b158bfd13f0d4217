/* Matches names and files against rules. */
#include "rt/rules/rules.h"

#include <limits.h>
#include <string.h>

/* Tries one character against the set that opens at `open`. Returns the text after the set, or null
 * if the bracket opens none, as in "operator[]". */
static const char *match_set(const char *open, unsigned char c, bool *matches) {
  bool negated = open[1] == '!' || open[1] == '^';
  const char *item = open + 1 + negated;
  const char *close = strchr(item, ']');
  if (!close || close == item)
    return NULL;
  bool found = false;
  while (item < close) {
    bool range = item + 2 < close && item[1] == '-';
    found |= c >= (unsigned char)item[0] && c <= (unsigned char)item[range ? 2 : 0];
    item += range ? 3 : 1;
  }
  *matches = found != negated;
  return close + 1;
}

/* Returns the pattern after its first element if that matches `c`, or null. */
static const char *match_one(const char *pattern, char c) {
  if (*pattern == '?')
    return pattern + 1;
  if (*pattern == '[') {
    bool matches = false;
    const char *after = match_set(pattern, (unsigned char)c, &matches);
    if (after)
      return matches ? after : NULL;
  }
  if (pattern[0] == '\\' && pattern[1])
    pattern++;
  return *pattern == c ? pattern + 1 : NULL;
}

/* Only the latest star is ever retried, so no pattern takes exponential time. */
bool pp_glob_match(const char *pattern, const char *text) {
  const char *after_star = NULL;
  const char *retry = NULL;
  while (*text) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = text;
      continue;
    }
    const char *next = match_one(pattern, *text);
    if (next) {
      pattern = next;
      text++;
    } else if (after_star) {
      pattern = after_star;
      text = ++retry;
    } else {
      return false;
    }
  }
  return !pattern[strspn(pattern, "*")];
}

bool pp_bare_name(const char *name, char *bare, size_t size) {
  static const char anonymous[] = "(anonymous namespace)::";
  size_t length = 0;
  unsigned depth = 0;
  bool in_operator = false; /* whose < and > are no brackets */
  for (; *name; name++) {
    if (*name == '(' && !strncmp(name, anonymous, sizeof anonymous - 1)) {
      name += sizeof anonymous - 2;
      continue;
    }
    if (!strchr("<>=-", *name))
      in_operator =
          !depth && *name == 'r' && length >= 7 && !memcmp(bare + length - 7, "operato", 7);
    if (*name == '<' && !in_operator) {
      depth++;
    } else if (depth) {
      depth -= *name == '>';
    } else {
      if (length + 1 >= size)
        return false;
      bare[length++] = *name;
    }
  }
  bare[length] = '\0';
  return true;
}

/* A relative pattern may start at any directory of the path. */
static bool match_file(const char *pattern, const char *file) {
  if (!*file)
    return false;
  if (!strncmp(pattern, "./", 2))
    pattern += 2;
  while (!pp_glob_match(pattern, file)) {
    file = strchr(file, '/');
    if (!file || *pattern == '/')
      return false;
    file++;
  }
  return true;
}

const struct pp_rule *pp_rules_match(const struct pp_rules *rules, const char *symbol,
                                     const char *name, const char *file) {
  if (!rules->count)
    return NULL;
  char bare[512];
  bool has_bare = strpbrk(name, "<(") && pp_bare_name(name, bare, sizeof bare);
  const struct pp_rule *best = NULL;
  unsigned readmitted_rank = UINT_MAX;
  for (size_t i = rules->count; i-- > 0;) {
    const struct pp_rule *rule = &rules->rules[i];
    if ((best && rule->rank <= best->rank) || rule->rank == readmitted_rank)
      continue;
    bool matches = rule->on_file ? match_file(rule->pattern, file)
                                 : pp_glob_match(rule->pattern, symbol) ||
                                       pp_glob_match(rule->pattern, name) ||
                                       (has_bare && pp_glob_match(rule->pattern, bare));
    if (matches && rule->only_readmits)
      readmitted_rank = rule->rank;
    else if (matches)
      best = rule;
  }
  return best;
}
