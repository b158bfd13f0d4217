// A library in a namespace of its own runs unprofiled, with one warning.
// RUN: %clang %flags -DLIBRARY -shared -fPIC %s -o library.so
// RUN: %clang -D_GNU_SOURCE -I%include %s -o host
// RUN: ./host 2> err
// RUN: count 1 < err && grep 'running unprofiled' err
#include "../Inputs/support.h"
#include <dlfcn.h>

#ifdef LIBRARY
PROFILED int answer(void) {
  return 42;
}
#else
int main(void) {
  for (int i = 0; i < 2; i++) {
    void *library = dlmopen(LM_ID_NEWLM, "./library.so", RTLD_NOW);
    MUST(library && ((int (*)(void))dlsym(library, "answer"))() == 42);
  }
  return 0;
}
#endif
