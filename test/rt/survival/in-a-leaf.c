// A counted function that makes no call is still the innermost open call when it crashes or hangs,
// and is closed by each of its ways out.
// REPEAT: clang
// RUN: %clang %flags %s -o app
// RUN: ulimit -c 0
// RUN: for how in loads stores divides walks spins; do
// RUN:   if PROFPASS_MODE=count ./app $how; then false; fi
// RUN:   %expect $PROFPASS_LIVE_DIR "[c.name for c in open_calls] == ['run', '$how']" \
// RUN:     "site('$how').calls == 1001" 'site("sums").calls == 1000' \
// RUN:     'len(tree) == 7' 'all(row.parent == 0 for row in tree[1:])'
// RUN:   profpass clean
// RUN: done
// REQUIRES: x86_64
#include "../Inputs/support.h"
#include <string.h>
#include <sys/time.h>

static long cell = 2, sum;
static long *volatile place = &cell;
static volatile long divisor = 1, stuck;

static PROFILED long loads(const long *from) {
  return *from;
}

static PROFILED NOINLINE void stores(long *to) {
  *to = 2;
}

static PROFILED long divides(long a, long b) {
  return a / b;
}

static PROFILED long walks(const long *list, long limit) {
  for (long i = 0; i < limit; i++)
    if (list[i] == 2)
      return i;
  return -1;
}

static PROFILED void spins(void) {
  while (stuck) {
  }
}

static PROFILED void sums(long value) {
  sum += value;
}

static PROFILED void run(const char *how) {
  for (long i = 0; i < 1000; i++) {
    stores(place);
    spins();
    sums(loads(place) + divides(i, divisor) + walks(place, i % 2));
  }
  place = NULL;
  divisor = 0;
  stuck = 1;
  if (strcmp(how, "spins") == 0) {
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
    spins();
  } else if (strcmp(how, "stores") == 0) {
    stores(place);
  }
  sum += strcmp(how, "loads") == 0     ? loads(place)
         : strcmp(how, "divides") == 0 ? divides(sum, divisor)
                                       : walks(place, sum);
}

int main(int argc, char **argv) {
  run(argv[argc - 1]);
  return sum == 0;
}
