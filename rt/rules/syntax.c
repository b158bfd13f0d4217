/* Parses profpass's own rules: a keyword, a pattern and perhaps a byte count on each line. */
#include "rt/rules/parser.h"

#include <string.h>

enum { LAST_ARGUMENT = 255 };

static const char *const kind_names[] = {
#define PP_KIND_NAME(upper, name) name,
    PROFPASS_KINDS(PP_KIND_NAME)
#undef PP_KIND_NAME
};

static bool parse_keyword(const char *word, enum pp_rule_action *action, enum profpass_kind *kind) {
  *kind = PROFPASS_KIND_FUNCTION;
  *action = pp_is_keyword(word, "skip")        ? PP_RULE_SKIP
            : pp_is_keyword(word, "skip-file") ? PP_RULE_SKIP_FILE
                                               : PP_RULE_SELECT;
  if (*action != PP_RULE_SELECT)
    return true;
  for (int i = 0; i < PROFPASS_KIND_COUNT; i++) {
    if (i != PROFPASS_KIND_REGION && pp_is_keyword(word, kind_names[i])) {
      *kind = (enum profpass_kind)i;
      return true;
    }
  }
  return false;
}

/* A pattern is one word, or anything between double quotes. Gives null after an error. */
static char *parse_pattern(struct pp_parser *parser, char **line, const char *keyword) {
  while (pp_is_blank(**line))
    ++*line;
  char *pattern;
  if (**line == '"') {
    pattern = *line + 1;
    char *end = strchr(pattern, '"');
    if (!end) {
      pp_parser_fail(parser, "the pattern has no closing quote");
      return NULL;
    }
    *end = '\0';
    *line = end + 1;
  } else {
    pattern = pp_parser_word(line);
  }
  if (!pattern || !*pattern || pp_starts_with_keyword(pattern, "bytes=")) {
    pp_parser_fail(parser, "'%s' needs a pattern", keyword);
    return NULL;
  }
  return pattern;
}

/* Reads "argN". Returns the text after it, or null. */
static const char *parse_argument(const char *text, unsigned *number) {
  if (!pp_starts_with_keyword(text, "arg"))
    return NULL;
  for (text += 3; *text >= '0' && *text <= '9' && *number <= LAST_ARGUMENT; text++)
    *number = *number * 10 + (unsigned)(*text - '0');
  return *number >= 1 && *number <= LAST_ARGUMENT ? text : NULL;
}

static bool parse_option(struct pp_parser *parser, struct pp_rule *rule, const char *word) {
  if (!pp_starts_with_keyword(word, "bytes="))
    return pp_parser_fail(parser,
                          "unexpected '%.60s'; only bytes=argN may follow the pattern, and a "
                          "pattern with blanks needs double quotes",
                          word);
  if (rule->action != PP_RULE_SELECT)
    return pp_parser_fail(parser, "a rule that skips takes no bytes=");
  if (rule->bytes_args[0])
    return pp_parser_fail(parser, "bytes= is given twice");
  const char *rest = parse_argument(word + strlen("bytes="), &rule->bytes_args[0]);
  if (rest && *rest == '*')
    rest = parse_argument(rest + 1, &rule->bytes_args[1]);
  if (!rest || *rest)
    return pp_parser_fail(parser, "bad '%.60s'; bytes= takes argN or argN*argM, from 1 to %d", word,
                          LAST_ARGUMENT);
  return true;
}

bool pp_parse_rules(struct pp_parser *parser) {
  for (char *line; (line = pp_parser_line(parser));) {
    const char *keyword = pp_parser_word(&line);
    if (!keyword)
      continue;
    enum pp_rule_action action;
    enum profpass_kind kind;
    if (!parse_keyword(keyword, &action, &kind))
      return pp_parser_fail(parser,
                            "unknown keyword '%.60s'; expected function, send, recv, collective, "
                            "wait, lock, offload, spawn, skip or skip-file",
                            keyword);
    const char *pattern = parse_pattern(parser, &line, keyword);
    if (!pattern)
      return false;
    struct pp_rule *rule = pp_parser_add(parser, action, pattern);
    rule->kind = kind;
    for (const char *word; (word = pp_parser_word(&line));)
      if (!parse_option(parser, rule, word))
        return false;
  }
  return true;
}
