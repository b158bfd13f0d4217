// Stacks follow pause, reset and fork; a library that is loaded in another's place is not taken for
// it; and profiles with different load addresses merge.
//
// RUN: %ticks
// RUN: for name in first other; do %clang -O2 -g -fPIC -shared -DLIBRARY=$name %s -o $name.so; done
// RUN: %clang -O2 -g -rdynamic %waits %plugin %s %S/Inputs/wrapper.c ticks.o -o app
// RUN: mkdir one two; PROFPASS_OUT=one/%%p.json ./app; PROFPASS_OUT=two/%%p.json ./app
// RUN: %expect '*/*.json' '[(c.function, c.total_ns // 2000000) for c in site("slow_call").callers] \
// RUN:   == [("in_both", 16), ("other", 4), ("first", 2)]'
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

void wrapper(int ms);
static volatile int calls;

#ifdef LIBRARY

void LIBRARY(int ms) {
  wrapper(ms);
  calls++;
}

#else

#include "Inputs/ticks.h"

static void call_library(const char *path, const char *name, int ms) {
  void *library = dlopen(path, RTLD_NOW);
  ((void (*)(int))dlsym(library, name))(ms);
  dlclose(library);
}

__attribute__((noinline)) static void in_both(void) {
  wrapper(8);
  calls++;
}

int main(void) {
  profpass_set_clock(read_clock);
  wrapper(100);
  profpass_reset();
  profpass_pause();
  wrapper(100);
  profpass_resume();
  static volatile int rounds = 2;
  for (int i = 0; i < rounds; i++)
    call_library(i ? "./other.so" : "./first.so", i ? "other" : "first", i ? 4 : 2);
  for (int i = 0; i < rounds; i++) {
    if (i && fork())
      return wait(NULL) < 0;
    in_both();
  }
  return 0;
}

#endif
