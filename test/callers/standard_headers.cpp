// Frames of the C++ library are passed over, and names are demangled without parameters. Exceptions
// and cancellation unwind as ever once stacks have been taken.
//
// REPEAT: clang=14,22 opt
// RUN: %ticks
// RUN: for debug in -g -g0; do \
// RUN:   %clangxx %opt $debug -fno-optimize-sibling-calls %waits %plugin %s ticks.o -o app; \
// RUN:   PROFPASS_OUT=run$debug.json ./app; \
// RUN:   %expect run$debug.json '[(c.function, c.total_ns) for c in site("slow_call").callers] == \
// RUN:     [("app::Stage<int>::run", 6000000), ("app::drain", 2000000)]'; done
// RUN: %expect run-g.json '[c.line for c in site("slow_call").callers] == [30, 37]'
#include "Inputs/ticks.h"

#include <algorithm>
#include <functional>
#include <pthread.h>
#include <unistd.h>

namespace app {

__attribute__((noinline)) void pass_on(int ms) {
  slow_call(ms);
}

template <class T> struct Stage { void run(const T *first, const T *last) const; };

template <class T>
__attribute__((noinline)) void Stage<T>::run(const T *first, const T *last) const {
  std::function<void(int)> each = pass_on;
  std::for_each(first, last, std::ref(each));
}

int cleanups;

__attribute__((noinline)) void drain(int ms) {
  std::function<void(int)> once = pass_on;
  once(ms);
  throw ms;
}

} // namespace app

struct Cleanup {
  ~Cleanup() { app::cleanups++; }
};

static void *sleep_for_ever(void *) {
  Cleanup cleanup;
  for (;;)
    sleep(100);
}

int main() {
  profpass_set_clock(read_clock);
  const int times[] = {1, 2, 3};
  app::Stage<int>().run(times, times + 3);
  try {
    Cleanup cleanup;
    app::drain(2);
  } catch (int) {
    pthread_t thread;
    pthread_create(&thread, nullptr, sleep_for_ever, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
  return app::cleanups != 2;
}
