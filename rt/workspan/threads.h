/* Follows threads as tasks: from the call that starts one to the call that joins it. */
#ifndef PP_WORKSPAN_THREADS_H
#define PP_WORKSPAN_THREADS_H

#include "rt/workspan/task.h"

/* The family's hooks, for the rows of plugin/calls/spawns.def. */
bool pp_threads_bind(struct profpass_site *site, struct pp_hook *hook);
void pp_thread_task_ending(struct pp_thread *thread);

/* launches.c: what a new thread, its creator and its joiner share. */
enum pp_launch_key { PP_BY_HANDLE, PP_BY_FUTURE, PP_LAUNCH_KEYS };

struct pp_launch {
  const void *methods; /* first: to libstdc++, a launch is a std::thread::_State */
  void *routine, *argument;
  struct pp_task *task; /* until the thread starts */
  struct pp_meeting end;
  uintptr_t keys[PP_LAUNCH_KEYS];
  struct pp_launch *next[PP_LAUNCH_KEYS];
  bool listed, ended, joined;
};

/* Lists a launch, the first time that it is called, and drops any with the same handle or future,
 * whose thread must be gone. `handle` is read only then: the new thread also calls this before it
 * runs any of the program's code, so it cannot have freed that memory yet. */
void pp_launch_list(struct pp_worker *worker, struct pp_launch *launch, const uintptr_t *handle);
/* A listed launch with a reference for the caller, or null. */
struct pp_launch *pp_launch_find(enum pp_launch_key key, uintptr_t value);
void pp_launch_unlist(struct pp_worker *worker, struct pp_launch *launch);
void pp_launch_drop(struct pp_worker *worker, struct pp_launch *launch);
void pp_launches_forked(void);

#endif
