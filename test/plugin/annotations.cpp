// Annotations work on every sort of C++ function, inlined or not, and carry name, file and line.
// REPEAT: clang opt=O0,O3
// RUN: %clangxx %opt %plugin -fplugin=%plugin_path -Werror %s -o app
// RUN: ./app
// RUN: %expect . 'len(sites) == 10' \
// RUN:   'site("plain", file="annotations.cpp", line=19, kind="function").calls == 100000' \
// RUN:   'site("ns::Base::Base").calls == 2' 'site("ns::Base::~Base").calls == 2' \
// RUN:   'site("ns::Base::method", kind="wait").calls == 1' 'site("twice<int>").calls == 2' \
// RUN:   'site("twice<double>").calls == 1' 'site("Box<int>::Box").calls == 1' \
// RUN:   'site("pure").calls == 3' 'site(line=55).calls == 1' 'site("Both::second").calls == 1'

// Other tools' annotations stay, and ours keep no dead copy alive.
// RUN: %clangxx -O2 %plugin -S -emit-llvm %s -o app.ll
// RUN: grep -q 'llvm.global.annotations.*foreign' app.ll
// RUN: not grep 'define.*plain' app.ll
#define PROFILE __attribute__((annotate("profile")))

static volatile int sink;
PROFILE static inline void plain() {
  sink = 1;
}
PROFILE __attribute__((const, noinline)) static int pure(int value) {
  return value + 1;
}
__attribute__((annotate("other"))) void foreign() {}
template <typename T> PROFILE T twice(T value) {
  return value + value;
}
template <typename T> struct Box {
  PROFILE Box() { sink = 2; }
};

namespace ns {
struct Base {
  PROFILE Base() { sink = 3; }
  PROFILE virtual ~Base() { sink = 4; }
  __attribute__((annotate("profile:wait"))) void method() { sink = 5; }
};
} // namespace ns

struct First {
  virtual void first() {}
};
struct Second {
  virtual void second() = 0;
};
struct Both : First, Second {
  PROFILE void second() override { sink = 6; } // reached through a thunk
};

int main() {
  for (int i = 0; i < 100000; i++)
    plain();
  sink = twice(1) + twice(2) + (int)twice(1.0) + pure(sink) + pure(sink) + pure(sink);
  auto lambda = []() PROFILE { sink = 7; };
  lambda();
  ns::Base local;
  local.method();
  ns::Base *volatile deleted = new ns::Base;
  delete deleted;
  Box<int> box;
  Both both;
  Second *volatile second = &both;
  second->second();
}
