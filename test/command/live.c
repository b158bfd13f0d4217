// report, top, runs and clean on a program that is running, and then on what it leaves when killed.
// RUN: %clang -O2 -g %plugin -pthread %s -o app
// RUN: %status 1 profpass top --once | grep 'no profiled program is running'
// RUN: profpass runs | grep 'No program is running'
//
// An older, finished run must not be taken for the newest.
// RUN: ./app finish
// RUN: profpass report -f json > finished.json
// RUN: %expect finished.json complete; rm finished.json
//
// RUN: mkfifo ready; ./app > ready & pid=$!
// RUN: trap "kill -9 $pid 2> /dev/null || true" EXIT
// RUN: read -r word < ready
// RUN: until profpass report | grep 'threads 1-2 *blocked'; do sleep 0.1; done
// RUN: profpass report | FileCheck %s --check-prefix=RUNNING
// RUNNING: Still running
// RUNNING: is inside
// RUN: profpass top --once $pid | FileCheck %s --check-prefix=TOP
// TOP: calls/s
// TOP: {{^}}tick live.c:{{[0-9]+}} {{~?}}0% 0 1,000
// TOP: threads 1-2 blocked live.c:{{[0-9]+}} {{[0-9.]+}} {{m?}}s
// RUN: profpass runs | grep "^running  *app  *$pid "
// RUN: profpass clean | grep 'its program is running'
// RUN: live=$(profpass runs --paths)
//
// On a terminal, frames replace each other until the program ends.
// RUN: %python %S/Inputs/watch.py $pid > screen.txt
// RUN: grep "Process $pid has ended" screen.txt
// RUN: wait $pid || test $? = 137
//
// RUN: profpass report -f json -o killed.json
// RUN: %expect killed.json 'not complete' 'not running' 'site("tick").calls == 1000' \
// RUN:   'len(open_calls("blocked")) == 2'
// RUN: profpass report -f json killed.json "$live" "$PROFPASS_LIVE_DIR" | cmp - killed.json
// RUN: %status 1 profpass top $pid | grep 'has ended'
// RUN: mkdir other; (cd other && %status 2 profpass report) | grep 'no run was started'
//
// Links in the live directory are neither read nor removed, and a damaged file is named.
// RUN: cp "$live" copy.live; ln -s "$PWD/copy.live" "$PROFPASS_LIVE_DIR/link.1.1.live"
// RUN: profpass runs --paths | count 1
// RUN: profpass report "$PROFPASS_LIVE_DIR" 2>&1 > /dev/null | count 0
// RUN: head -c 100 "$live" > "$PROFPASS_LIVE_DIR/cut.1.1.live"
// RUN: touch -d '1 hour ago' "$PROFPASS_LIVE_DIR/cut.1.1.live"
// RUN: %status 2 profpass report "$PROFPASS_LIVE_DIR" | grep 'cut.1.1.live: .*cut short'
// RUN: profpass runs | FileCheck %s --check-prefix=LEFT
// LEFT: ended app
// LEFT: unreadable
// RUN: profpass clean --dry-run | grep 'Would remove 2 files'; test -f "$live"
// RUN: profpass clean | grep 'Removed 2 files'
// RUN: test "$(ls "$PROFPASS_LIVE_DIR")" = link.1.1.live; test -f copy.live
// RUN: chmod o+w "$PROFPASS_LIVE_DIR"
// RUN: %status 2 profpass clean | grep 'other users can write'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static volatile int ticks;

__attribute__((annotate("profile"))) static void tick(void) {
  ticks++;
}

__attribute__((annotate("profile:wait"))) static void *blocked(void *unused) {
  pause();
  return unused;
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 1000; i++)
    tick();
  if (argc > 1)
    return 0;
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, blocked, NULL);
  puts("ready");
  fflush(stdout);
  pause();
}
