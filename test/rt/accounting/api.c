// Regions, counters, pause, reset and a report on demand, from C and from C++.
// REPEAT: opt language=c,c++
// RUN: %clangxx -x %language %fake %s -o app
// RUN: PROFPASS_OUT=last.json ./app 2> summaries
// RUN: grep -c '^profpass: app' summaries | grep -x 2
// RUN: %expect first.json 'not complete' 'site("outer").kind == "region"' \
// RUN:   'site("outer").total_ns == 70' 'site("outer").self_ns == 10' 'site("outer").function == "main"' \
// RUN:   'site("step 0").calls == 2' 'site("step 1").calls == 1' 'site("scoped").total_ns == 5' \
// RUN:   'site("work").calls == 3 + 1' 'counters("items")[0].value == 12' 'threads >= 2' \
// RUN:   '"losses" not in report' '[c.name for c in open_calls] == ["main"]'
// RUN: %expect last.json complete 'site("work").calls == 2' 'site("work").total_ns == 40' \
// RUN:   'site("main").total_ns == wall_ns == 40' 'not sites("outer")' '"counters" not in report' \
// RUN:   'losses[0].count == 1' 'threads == 1'
#include "../Inputs/support.h"
#include <pthread.h>

static PROFILED void work(void) {
  spend(20);
}

static int scoped(int early) {
  PROFPASS_SCOPE("scoped");
  spend(5);
  if (early)
    return 1;
  spend(1000);
  return 0;
}

static void *other_thread(void *unused) {
  work();
  return unused;
}

static void run_other_thread(void) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, other_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

PROFILED int main(void) {
  MUST(profpass_connected());
  PROFPASS_BEGIN("outer");
  spend(10);
  for (int i = 0; i < 3; i++) {
    char name[16];
    snprintf(name, sizeof name, "step %d", i % 2);
    PROFPASS_BEGIN(name);
    work();
    PROFPASS_COUNT("items", 4);
    PROFPASS_END(name);
  }
  PROFPASS_END("outer");
  scoped(1);
  run_other_thread();

  profpass_pause();
  work();
  run_other_thread();
  PROFPASS_COUNT("items", 100);
  scoped(1);
  profpass_resume();

  profpass_report();
  MUST(rename("last.json", "first.json") == 0);
  profpass_reset();
  work();
  work();
  PROFPASS_END("never begun");
  return 0;
}
