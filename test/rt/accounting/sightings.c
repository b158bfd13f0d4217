// Looks overrule samples only where chance cannot explain them. Time is invented.
// RUN: %clang -O2 -I%root %s -o app && ./app
#include "rt/profile/live/sightings.h"

#include <assert.h>

enum { GAP = 1000 };

static struct pp_sightings seen(int calls, int64_t looks_each) {
  struct pp_sightings sightings = {0};
  for (int i = 0; i < calls; i++)
    pp_sightings_add(&sightings, looks_each * GAP, GAP);
  return sightings;
}

int main(void) {
  // 100 looks at as many calls have a standard error of 10 looks.
  struct pp_sightings short_calls = seen(100, 1);
  assert(pp_missed_ticks(&short_calls, 71000, false) == 0);
  assert(pp_missed_ticks(&short_calls, 69000, false) == 31000);
  assert(pp_missed_ticks(&short_calls, 99000, true) == 1000);
  assert(pp_missed_ticks(&short_calls, 200000, true) == 0);

  // At one call, they have an error of one.
  struct pp_sightings long_call = seen(1, 100);
  assert(pp_missed_ticks(&long_call, 96000, false) == 4000);
  assert(pp_missed_ticks(&long_call, 98000, false) == 0);

  // Were an estimate of 200 looks right, chance could explain 60 fewer.
  struct pp_sightings all = seen(1000, 1);
  struct pp_sightings some = seen(141, 1);
  assert(pp_excess_ticks(&some, 200000, &all, 1000000) == 0);
  assert(pp_excess_ticks(&short_calls, 200000, &all, 1000000) == 200000 - 100500);
  // The calls may have been made while nobody looked.
  assert(pp_excess_ticks(&short_calls, 200000, &all, 1100000) == 0);
  assert(pp_excess_ticks(&short_calls, 900000, &all, 1100000) == 900000 - 110550);
  struct pp_sightings none = {0};
  assert(pp_excess_ticks(&none, 200000, &none, 1000000) == 0);
  assert(pp_excess_ticks(&none, 200000, &all, 1000000) == 200000 - GAP / 2);

  struct pp_running_estimate estimate = {.sightings = seen(1, 2)};
  assert(pp_catch_up(&estimate) == 0);
  pp_sightings_add(&estimate.sightings, 50000, GAP);
  assert(pp_catch_up(&estimate) == 52000);
  pp_sightings_add(&estimate.sightings, GAP, GAP);
  assert(pp_catch_up(&estimate) == GAP && estimate.ticks == 53000);
  return 0;
}
