// longjmp out of two calls, a million times: depth stays bounded, and later calls get the right
// parent. That holds whether or not the plugin saw the jump, and wherever the later call's frame
// is.
// REPEAT: opt mode=auto,exact,count
// RUN: %clang %fake -include %inputs/catcher.c %s -o seen
// RUN: %clang %opt -c %inputs/catcher.c
// RUN: %clang %flags catcher.o %s -o unseen
// RUN: for app in seen unseen; do
// RUN:   PROFPASS_MODE=%mode PROFPASS_OUT=$app.json ./$app
// RUN:   %expect $app.json 'site("outer").calls == site("inner").calls == 1000002' \
// RUN:     'site("later").calls == 2' 'len(tree) == 4' '[t.get("parent") for t in tree] == [None, 0, 1, 0]' \
// RUN:     'not open_calls'
// RUN: done
// RUN: test %mode != exact || %expect seen.json 'site("outer").total_ns == 1000002 * 30' \
// RUN:   'site("inner").total_ns == 1000002 * 20' 'site("main").self_ns == 0' '"losses" not in report'
// RUN: test %mode = count || %expect unseen.json 'site("inner").estimated' losses
#include "../Inputs/support.h"
#include <string.h>

void jump(void);
void protect(void (*function)(void));

static PROFILED void inner(void) {
  spend(20);
  jump();
}

static PROFILED void outer(void) {
  spend(10);
  inner();
}

static PROFILED NOINLINE void later(void) {
  spend(1);
}

static NOINLINE void far_down_the_stack(void) {
  volatile char padding[16384];
  for (unsigned i = 0; i < sizeof padding; i++)
    padding[i] = 0;
  later();
  (void)padding[0];
}

PROFILED int main(void) {
  protect(outer);
  if (strcmp(getenv("PROFPASS_MODE"), "count") == 0)
    later(); /* a counted call leaves no return address to check */
  else
    far_down_the_stack();
  for (int i = 0; i <= 1000000; i++)
    protect(outer);
  later();
  return 0;
}
