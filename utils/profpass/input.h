/* Opens one input, a profile or a live file, and lists the live directory. */
#ifndef PP_INPUT_H
#define PP_INPUT_H

#include "rt/profile/live.h"
#include "utils/profpass/read_json.h"

#include <sys/stat.h>

struct pp_input {
  int descriptor;
  struct stat status;
  bool live;
  void *bytes; /* a live file, mapped */
  size_t size;
};

/* Only regular files open. With `guarded`, neither do links or other users' files. Close the input
 * whatever the result. */
bool pp_input_open(struct pp_input *input, const char *path, bool guarded,
                   struct pp_read_error *error);
void pp_input_close(struct pp_input *input);
bool pp_input_running(const struct pp_input *input);
/* Reads into an empty profile; with `peek`, only a stored profile's `run` row. A live file may be
 * read again and again. */
bool pp_input_read(struct pp_input *input, bool peek, struct pp_profile *profile,
                   struct pp_read_error *error);

/* A file of the live directory. `problem` is null unless its header cannot be read. */
struct pp_live_run {
  char *path, *program, *host, *directory, *problem;
  int64_t pid, rank, started_unix_ns, modified_unix_s, disk_bytes;
  bool running;
};

struct pp_live_runs {
  struct pp_live_run *at;
  size_t count;
};

/* This user's live files, newest first. A missing directory has none; an unsafe one gets a message
 * and false. */
bool pp_list_live_runs(struct pp_live_runs *runs);
void pp_free_live_runs(struct pp_live_runs *runs);
bool pp_is_live_directory(const struct stat *directory);
bool pp_ends_with(const char *text, const char *suffix);

#endif
