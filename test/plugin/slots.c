// Sites with one caller do not evict each other from its cache, wherever they stand in the file. So
// once each has its context, counted calls never reach the runtime. Sites at calls, whose families
// use the same cache, have slots of their own too.
// REPEAT: clang
// RUN: echo 'wait sched_*' > rules
// RUN: PROFPASS_RULES=rules %clang -O2 %plugin -c %s -o sites.o
// RUN: %clang -I%include %S/Inputs/watch_entries.c sites.o -o app
// RUN: PROFPASS_MODE=count ./app > out
// RUN: %expect . 'site("f0").calls == site("f8").calls == site("f16").calls == 1000' \
// RUN:   'printed("out").function_entries == 3' 'printed("out").slots == 5'
#include <sched.h>

#define DEFINE(name)                                                                               \
  __attribute__((annotate("profile"), noinline)) void name(void) {                                 \
    __asm__ volatile("");                                                                          \
  }
#define EIGHT(a, b, c, d, e, f, g, h)                                                              \
  DEFINE(a) DEFINE(b) DEFINE(c) DEFINE(d) DEFINE(e) DEFINE(f) DEFINE(g) DEFINE(h)
EIGHT(f0, f1, f2, f3, f4, f5, f6, f7)
EIGHT(f8, f9, f10, f11, f12, f13, f14, f15)
DEFINE(f16)

void run(void) {
  for (int i = 0; i < 1000; i++) {
    f0();
    f8();
    f16();
  }
  sched_yield();
  sched_get_priority_max(SCHED_OTHER);
}
