// Ranks that agree on nothing but the time of day look at the same moments. Those are a period
// apart on average, and in step with no rhythm of the program's.
// RUN: %clang -O2 -I%root %s -o app && ./app
#include "rt/core/observer/moments.h"

#include <assert.h>

enum { PERIOD = 1 << 21, LOOKS = 20000, PHASES = 8, RHYTHM = 1 << 20 };

int main(void) {
  const int64_t start = 1790000000000000000;
  int phases[PHASES] = {0};
  int64_t at = start;
  for (int i = 0; i < LOOKS; i++) {
    int64_t next = pp_common_moment(at, PERIOD);
    assert(next > at && next - at < 2 * PERIOD);
    // A rank that asks later, at a slightly different pace.
    assert(pp_common_moment(at + (next - at) / 2, PERIOD + PERIOD / 5) == next);
    // A rank with fewer looks takes some of the same.
    int64_t rare = pp_common_moment(at, 8 * (int64_t)PERIOD);
    assert(pp_common_moment(rare - 1, PERIOD) == rare);
    phases[next % RHYTHM * PHASES / RHYTHM]++;
    at = next;
  }
  int64_t mean = (at - start) / LOOKS;
  assert(mean > PERIOD * 0.99 && mean < PERIOD * 1.01);
  for (int i = 0; i < PHASES; i++)
    assert(phases[i] * PHASES > LOOKS * 0.9 && phases[i] * PHASES < LOOKS * 1.1);
  return 0;
}
