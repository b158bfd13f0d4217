// Calls count in constructors, atexit handlers and every kind of destructor, in libraries too.
// REPEAT: opt
// RUN: %clangxx %flags -DLIBRARY -shared -fPIC %s -o liblate.so
// RUN: %clangxx %flags %s -Wl,--no-as-needed ./liblate.so -o app
// RUN: ./app 2>&1 | grep -c '^profpass:' | grep -x 1
// RUN: %expect . complete 'site("note").calls == 2 * 4 + 3'
#include "../Inputs/support.h"

static PROFILED void note() {
  spend(1);
}

namespace {
struct Noted {
  Noted() { note(); }
  ~Noted() { note(); }
};
} // namespace

static Noted global;

static __attribute__((constructor(101))) void first() {
  note();
}

static __attribute__((destructor(101))) void last() {
  note();
}

#ifndef LIBRARY
int main() {
  thread_local Noted local;
  return atexit(note);
}
#endif
