// Deep recursion and more than 2^32 calls give exact counts. Past a limit, so do the counts, and
// the report says how many calls were not timed.
// RUN: %clang %flags %s -o app
// RUN: ulimit -s 262144
// RUN: PROFPASS_MODE=exact PROFPASS_OUT=deep.json ./app deep 100000
// RUN: %expect deep.json 'site("down").calls == 100000' 'site("down").total_ns <= wall_ns' \
// RUN:   'not site("down").estimated' '"losses" not in report'
// RUN: PROFPASS_MODE=exact PROFPASS_OUT=deeper.json ./app deep 1100000
// RUN: %expect deeper.json 'site("down").calls == 1100000' 'losses[0].count == 1100000 - (2**20 - 1)'
// RUN: PROFPASS_OUT=nested.json ./app nested 2000
// RUN: %expect nested.json 'len(sites) == 2000' 'sites.sum("calls") == 2000' 'losses[0].count == 2000 - 1024'
// RUN: PROFPASS_OUT=many.json ./app many 4300000000
// RUN: %expect many.json 'site("tiny").calls == 4300000000' 'site("tiny").get("total_ns", 0) <= wall_ns'
// RUN: test $(stat -c %%s many.json) -lt 65536
#include "../Inputs/support.h"
#include <string.h>

static PROFILED NOINLINE void down(long depth) {
  if (depth > 1)
    down(depth - 1);
  spend(depth);
}

static void nest(long depth) {
  char name[32];
  snprintf(name, sizeof name, "level %ld", depth);
  PROFPASS_SCOPE(name);
  if (depth > 1)
    nest(depth - 1);
}

static PROFILED void tiny(void) {}

int main(int argc, char **argv) {
  MUST(argc == 3);
  long count = atol(argv[2]);
  if (strcmp(argv[1], "deep") == 0)
    down(count);
  else if (strcmp(argv[1], "nested") == 0)
    nest(count);
  else
    while (count--)
      tiny();
  return 0;
}
