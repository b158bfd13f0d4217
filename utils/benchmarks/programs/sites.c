// Calls each of 100 annotated functions as often as its argument says, and prints its peak memory.

#include "utils/benchmarks/support/bench.h"

#include <string.h>

// clang-format off
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define EACH_SITE(X) TEN(X, f0) TEN(X, f1) TEN(X, f2) TEN(X, f3) TEN(X, f4) \
                     TEN(X, f5) TEN(X, f6) TEN(X, f7) TEN(X, f8) TEN(X, f9)
// clang-format on

#define DEFINE(name)                                                                               \
  BENCH_PROBED static void name(long value) {                                                      \
    BENCH_KEEP(value);                                                                             \
  }
#define CALL(name) name(round);

EACH_SITE(DEFINE)

// getrusage would also count what the parent had before exec.
static void print_peak_memory(void) {
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  if (!status)
    return;
  while (fgets(line, sizeof line, status))
    if (strncmp(line, "VmHWM:", 6) == 0)
      fputs(line, stdout);
  fclose(status);
}

int main(int argc, char **argv) {
  long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  for (long round = 0; round < rounds; round++) {
    EACH_SITE(CALL)
  }
  if (argc > 1)
    print_peak_memory();
  return 0;
}
