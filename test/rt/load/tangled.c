// Functions that call each other in every order are counted exactly in few contexts, and get no
// total that would be too low. `exact` mode keeps every context.
// RUN: %clang -O2 %plugin %s -o app
// RUN: PROFPASS_OUT=auto.json ./app 2000 > out
// RUN: %expect auto.json 'sites.sum("calls") == 2000 * 1023 + 1' 'site("f7").calls == printed("out").f7' \
// RUN:   'len(tree) < 20000' '"total_ns" not in site("f7") and site("f7").estimated' \
// RUN:   '0 < site("f0").total_ns <= site("main").total_ns' '"too many orders" in losses[0].what'
// RUN: for format in text html folded pprof callgrind csv; do profpass report --format $format auto.json > /dev/null; done
// RUN: PROFPASS_MODE=count PROFPASS_OUT=count.json ./app 2000 > out
// RUN: %expect count.json 'sites.sum("calls") == 2000 * 1023 + 1' 'site("f7").calls == printed("out").f7' \
// RUN:   'len(tree) < 20000'
// RUN: PROFPASS_MODE=exact PROFPASS_OUT=exact.json ./app 20 > out
// RUN: %expect exact.json 'site("f7").total_ns > 0 and not site("f7").estimated' '"losses" not in report'
#include <stdio.h>
#include <stdlib.h>

#define EACH(X)                                                                                    \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DECLARE(n) static void f##n(int depth);
#define NAME(n) f##n,
#define DEFINE(n)                                                                                  \
  static __attribute__((annotate("profile"))) void f##n(int depth) {                               \
    for (int i = 0; depth && i < 2; i++)                                                           \
      functions[next() % FUNCTIONS](depth - 1);                                                    \
    calls[n]++;                                                                                    \
  }

enum { FUNCTIONS = 16 };

EACH(DECLARE)
static void (*const functions[])(int) = {EACH(NAME)};
static long calls[FUNCTIONS];

static unsigned long next(void) {
  static unsigned long state;
  state = state * 6364136223846793005 + 1;
  return state >> 33;
}

EACH(DEFINE)

__attribute__((annotate("profile"))) int main(int argc, char **argv) {
  for (long i = strtol(argv[argc - 1], NULL, 10); i > 0; i--)
    f0(9);
  printf("f7=%ld\n", calls[7]);
  return 0;
}
