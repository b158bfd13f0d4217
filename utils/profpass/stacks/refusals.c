/* Finds out why the system would not let us look at a process, and gives the cure. */
#include "rt/base/buffer.h"
#include "utils/profpass/cli/cli.h"
#include "utils/profpass/stacks/stacks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The number after `key` at the start of a line; 0 if there is none. */
static long number_in(const char *path, const char *key) {
  FILE *file = fopen(path, "re");
  char *line = NULL;
  long number = 0;
  for (size_t size = 0; file && getline(&line, &size, file) > 0;)
    if (pp_starts_with(line, key))
      number = strtol(line + strlen(key), NULL, 10);
  free(line);
  if (file)
    (void)fclose(file);
  return number;
}

static void put_reason(struct pp_text *out, const struct pp_stacked_thread *thread) {
  enum { YAMA_PARENTS = 1, YAMA_ROOT, YAMA_NOBODY };
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/%d/task/%d/status", thread->process->pid,
                 thread->seen.tid);
  struct stat status;
  long tracer = number_in(path, "TracerPid:");
  long yama = number_in("/proc/sys/kernel/yama/ptrace_scope", "");
  bool root = geteuid() == 0;
  /* Its memory could be read, so we have the right, and only the stop was refused. */
  bool by_filter = thread->seen.error_is_of_stop && number_in("/proc/self/status", "Seccomp:");
  const char *as_root = root ? "Root needs CAP_SYS_PTRACE for that: start the container with "
                               "--cap-add=SYS_PTRACE"
                             : "Run 'sudo profpass stacks' with the same arguments";
  if (tracer && thread->seen.error_is_of_stop)
    pp_print(out, "it is being traced by pid %ld. Detach that debugger, or ask it", tracer);
  else if (by_filter)
    pp_print(out, "a seccomp filter forbids ptrace. Start the container with "
                  "--cap-add=SYS_PTRACE, or run profpass outside it");
  else if (yama >= YAMA_NOBODY)
    pp_print(out, "kernel.yama.ptrace_scope is 3, which forbids it to everyone. Set it lower in "
                  "/etc/sysctl.d, and restart the machine");
  else if (number_in(path, "Uid:") != (long)geteuid())
    pp_print(out, "it belongs to another user. %s", as_root);
  else if (stat(path, &status) == 0 && status.st_uid != geteuid())
    pp_print(out,
             "it is not dumpable, as after a change of user. %s, or have it call "
             "prctl(PR_SET_DUMPABLE, 1)",
             as_root);
  else if (yama >= YAMA_PARENTS)
    pp_print(
        out,
        "kernel.yama.ptrace_scope is %ld. %s, or run 'sudo sysctl kernel.yama.ptrace_scope=0'%s",
        yama, as_root,
        yama == YAMA_ROOT ? ""
                          : ". Without root, have the program call prctl(PR_SET_PTRACER, "
                            "PR_SET_PTRACER_ANY)");
  else
    pp_print(
        out,
        "%s. It is not dumpable, has rights that we lack, or a security policy protects it. %s",
        strerror(thread->seen.error), as_root);
}

/* A job's ranks mostly have one reason, which is given once. */
bool pp_explain_refusals(const struct pp_stacks *stacks) {
  struct pp_text reason = {0};
  struct pp_text pids = {0};
  char **reasons = pp_need(calloc(stacks->count, sizeof *reasons));
  bool none = true;
  PP_EACH_PROCESS (stacks, process) {
    reason.bytes.size = 0;
    PP_EACH_THREAD (process, thread)
      if (thread->seen.ending == PP_ENDS_REFUSED && thread->seen.error && !reason.bytes.size)
        put_reason(&reason, thread);
    reasons[process - stacks->processes] = pp_need(strdup(pp_text_string(&reason)));
  }
  for (size_t first = 0; first < stacks->count; first++) {
    size_t count = 1;
    pids.bytes.size = 0;
    for (size_t i = first + 1; *reasons[first] && i < stacks->count; i++) {
      if (strcmp(reasons[i], reasons[first]) == 0) {
        *reasons[i] = '\0';
        count++;
      }
    }
    if (count > 1)
      pp_print(&pids, " and %zu more", count - 1);
    if (*reasons[first])
      pp_complain("cannot attach to pid %d%s: %s.", stacks->processes[first].pid,
                  pp_text_string(&pids), reasons[first]);
    none &= !*reasons[first];
    free(reasons[first]);
  }
  free(reasons);
  pp_vector_free(&reason.bytes);
  pp_vector_free(&pids.bytes);
  return none;
}
