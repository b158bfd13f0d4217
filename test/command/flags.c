// The flags give lines without -g, find the header and apply rules, from wherever the command is
// called.
// REPEAT: clang
// RUN: echo 'send push' > app.rules
// RUN: ln -s %profpass linked
// RUN: flags=$(./linked flags --rules app.rules)
// RUN: mkdir elsewhere && cd elsewhere
// RUN: %clang -O2 -Werror $flags -c %s -o app.o 2>&1 | count 0
// RUN: %clang -Werror $flags app.o -o app && ./app
// RUN: %expect . 'site("push").kind == "send"' 'site("push").line == 23' 'site("push").calls == 1'
// RUN: %status 2 profpass flags --rules missing | grep 'missing: No such file'
// RUN: cp %profpass alone
// RUN: %status 2 ./alone flags | grep 'no ../lib/libprofpass.so'
#include <profpass.h>

int pushed;

__attribute__((weak)) void push(void) {
  pushed++;
}

int main(void) {
  push();
  return pushed != 1;
}
