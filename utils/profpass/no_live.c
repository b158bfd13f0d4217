/* Refuses live files in a build that has no reader for them. */
#include "rt/profile/live.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static const char refusal[] = "this build cannot read live files";

bool pp_live_directory(char *path, size_t size) {
  return false;
}
int pp_live_open_directory(const char *path, bool create, const char **why) {
  *why = refusal;
  return -1;
}
const char *pp_live_describe(const void *bytes, size_t size, struct pp_live_info *info) {
  return refusal;
}
const char *pp_live_read(const void *bytes, size_t size, bool running, struct pp_profile *profile) {
  return refusal;
}
