// In the default mode hot short sites are sampled: counts stay exact, and times close and marked.
// REPEAT: opt
// RUN: %clang %fake %s -o app
// RUN: ./app > out
// RUN: %expect . 'printed("out").readings < 1500000' \
// RUN:   'site("steady").calls == 2000000' 'site("steady").estimated' 'near(site("steady").total_ns, 1e8, 0.001)' \
// RUN:   'site("parent").calls == 2000000' 'near(site("parent").self_ns, 6e7, 0.01)' \
// RUN:   'near(site("periodic").total_ns, 4096000 * 100, 0.03)' \
// RUN:   'site("turns_slow").max_ns == 1000000' 'near(site("turns_slow").total_ns, 2e10, 0.005)' \
// RUN:   'site("spiky").total_ns == 200000 * 20 + 200 * 100000' 'not site("spiky").estimated' \
// RUN:   'site("long_calls").total_ns == 5000 * 10000' 'not site("long_calls").estimated' \
// RUN:   'site("just_hot").estimated' 'not site("not_yet_hot").estimated' \
// RUN:   'site("waits").total_ns == 100000 * 20' 'not site("waits").estimated'
// LINT-FLAGS: -DFAKE_CLOCK
#include "../Inputs/support.h"

static long readings;

static uint64_t counting_clock(void) {
  readings++;
  return read_fake_clock();
}

static PROFILED void steady(void) {
  spend(50);
}

static PROFILED void parent(void) {
  spend(30);
  steady();
}

static PROFILED void periodic(int i) {
  spend(i % 4 ? 80 : 160);
}

static PROFILED void turns_slow(int i) {
  spend(i < 1000000 ? 20 : 1000000);
}

static PROFILED void spiky(int i) {
  spend(i % 1000 == 500 ? 100020 : 20);
}

static PROFILED void long_calls(void) {
  spend(10000);
}

static __attribute__((annotate("profile:wait"))) void waits(void) {
  spend(20);
}

/* Each has run for over half a millisecond by its 1,024th call. */
static PROFILED void just_hot(void) {
  spend(600);
}

static PROFILED void not_yet_hot(void) {
  spend(600);
}

int main(void) {
  MUST(profpass_set_clock(counting_clock));
  for (int i = 0; i < 2000000; i++)
    parent();
  MUST(!profpass_set_clock(read_fake_clock));
  for (int i = 0; i < 4096000; i++)
    periodic(i);
  for (int i = 0; i < 1020000; i++)
    turns_slow(i);
  for (int i = 0; i < 200000; i++)
    spiky(i);
  for (int i = 0; i < 5000; i++)
    long_calls();
  for (int i = 0; i < 100000; i++)
    waits();
  for (int i = 0; i < 1100; i++)
    just_hot();
  for (int i = 0; i < 1024; i++)
    not_yet_hot();
  printf("readings=%ld\n", readings);
  return 0;
}
