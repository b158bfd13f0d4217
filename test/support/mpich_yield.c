/* Preloaded into MPICH's ranks, so that an idle one gives up its core.
 *
 * Debian's MPICH polls UCX without ever yielding, and has no setting for it. With more ranks than
 * cores, each message would then cost a scheduler's time slice. */
#include <dlfcn.h>
#include <sched.h>

typedef unsigned progress_function(void *worker);

__attribute__((visibility("default"))) unsigned ucp_worker_progress(void *worker) {
  static _Thread_local progress_function *progress;
  if (!progress)
    progress = (progress_function *)dlsym(RTLD_NEXT, "ucp_worker_progress");
  /* RTLD_NEXT does not see a library that was loaded privately. */
  if (!progress)
    progress = (progress_function *)dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress");
  unsigned events = progress(worker);
  if (!events)
    sched_yield();
  return events;
}
