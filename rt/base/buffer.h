/* Strings in fixed buffers, which are safe anywhere: no allocation, stdio or locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A string in a fixed buffer. It is always terminated once appended to. */
struct pp_buffer {
  char *text;
  size_t capacity, length;
  bool cut;
};
#define PP_BUFFER(array) ((struct pp_buffer){array, sizeof(array), 0, false})

/* For appending to a string that is there already. */
struct pp_buffer pp_buffer_after(char *text, size_t capacity);

/* `parts` ends with null. */
void pp_append(struct pp_buffer *line, const char *const *parts);
#define PP_APPEND(line, ...) pp_append(line, (const char *const[]){__VA_ARGS__, NULL})
/* Appends `path`, after `directory` if it is relative. */
void pp_append_path(struct pp_buffer *line, const char *directory, const char *path);

enum { PP_DIGITS_SIZE = 24 };
const char *pp_digits(char *buffer, int64_t number);
#define PP_DIGITS(number) pp_digits((char[PP_DIGITS_SIZE]){0}, number)

/* Reads digits and the one character after them. Absent if there are none. */
int64_t pp_read_number(const char **text);

static inline bool pp_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool pp_ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text);
  return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}
