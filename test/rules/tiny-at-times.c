// Inlining makes some copies of a function tiny, and those are only counted. The samples of its
// other calls do not stand for them. Time is invented.
// REPEAT: clang
// RUN: printf "function *\nskip *fake_clock\n" > all.rules
// RUN: PROFPASS_RULES=all.rules %clang -O2 %plugin -I%include -DFAKE_CLOCK %s -o app
// RUN: for mode in auto exact; do
// RUN:   PROFPASS_MODE=$mode PROFPASS_OUT=few.json ./app 10
// RUN:   %expect few.json 'site("fetch").calls == 50000 * (10 + 1) and site("fetch").estimated' \
// RUN:     'site("fetch").total_ns == 50000 * 100'
// RUN:   PROFPASS_MODE=$mode PROFPASS_OUT=many.json ./app 1000
// RUN:   %expect many.json 'site("fetch").calls == 50000 * (1000 + 1)' '"total_ns" not in site("fetch")'
// RUN: done
// LINT-FLAGS: -DFAKE_CLOCK
#include "../rt/Inputs/support.h"

static long values[1000];

static long fetch(long i, int is_slow) {
  if (is_slow)
    __atomic_fetch_add(&fake_now, 100, __ATOMIC_RELAXED);
  return values[i];
}

int main(int argc, char **argv) {
  long size = strtol(argv[argc - 1], NULL, 10);
  long sum = values[argc] = argc;
  for (int round = 0; round < 50000; round++) {
    for (long i = 0; i < size; i++)
      sum += fetch(i, 0);
    sum += fetch(0, 1);
  }
  return sum == 0;
}
