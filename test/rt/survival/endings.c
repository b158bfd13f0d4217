// However the program ends, its status is a plain build's and its data is there: in a profile if it
// exits, and otherwise in the live file, marked incomplete, with the calls that it was inside.
// REPEAT: opt
// RUN: %clang %flags %s -o app
// RUN: %clang -D_GNU_SOURCE -I%include %s -o plain
// RUN: ulimit -c 0
// RUN: same_status() { local a=0 b=0; ./plain $1 || a=$?; ./app $1 2> err || b=$?; test $a = $b; }
// RUN: for how in exit _exit _Exit quick_exit handler; do
// RUN:   same_status $how && grep -q '^profpass: app' err
// RUN:   %expect . complete 'site("hot").calls == 100001' 'open_calls("end")'
// RUN:   ls $PROFPASS_LIVE_DIR | count 0
// RUN:   rm *.json
// RUN: done
// RUN: for how in kill term crash abort exit_group exec; do
// RUN:   same_status $how
// RUN:   not ls *.json
// RUN:   profpass report --format json > newest
// RUN:   %expect --json newest 'not complete' 'not running' 'site("hot").calls == 100001' \
// RUN:     'site("hot").total_ns >= 0' '[c.name for c in open_calls][:3] == ["run", "hot", "end"]'
// RUN: done
// RUN: ls $PROFPASS_LIVE_DIR | count 6
// RUN: profpass clean && ls $PROFPASS_LIVE_DIR | count 0
//
// A run in which nothing instrumented runs prints and writes nothing.
// RUN: ./app 2>&1 | count 0
// RUN: not ls *.json && ls $PROFPASS_LIVE_DIR | count 0
#include "../Inputs/support.h"
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void handler(int signal) {
  _exit(signal);
}

static PROFILED void end(const char *how) {
  struct sigaction action;
  for (int signal = 1; signal < SIGSYS; signal++)
    MUST(sigaction(signal, NULL, &action) == 0 &&
         (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
  if (strcmp(how, "exit") == 0)
    exit(3);
  if (strcmp(how, "_exit") == 0)
    _exit(4);
  if (strcmp(how, "_Exit") == 0)
    _Exit(5);
  if (strcmp(how, "quick_exit") == 0)
    quick_exit(6);
  if (strcmp(how, "handler") == 0)
    signal(SIGTERM, handler);
  if (strcmp(how, "crash") == 0)
    *(volatile int *)(how - (uintptr_t)how + 8) = 0;
  if (strcmp(how, "abort") == 0)
    abort();
  if (strcmp(how, "exit_group") == 0)
    syscall(SYS_exit_group, 7);
  if (strcmp(how, "exec") == 0)
    execlp("false", "false", (char *)NULL);
  raise(strcmp(how, "kill") == 0 ? SIGKILL : SIGTERM);
}

static PROFILED void hot(const char *how) {
  if (how)
    end(how);
}

static PROFILED void run(const char *how) {
  for (int i = 0; i <= 100000; i++)
    hot(i == 100000 ? how : NULL);
}

int main(int argc, char **argv) {
  if (argc > 1)
    run(argv[1]);
  return 0;
}
