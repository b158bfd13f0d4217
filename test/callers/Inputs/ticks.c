/* See ticks.h. Built without the plugin. */
#include "ticks.h"

uint64_t now_ns = 1;

uint64_t read_clock(void) {
  return now_ns;
}

void slow_call(int ms) {
  now_ns += ms * 1000000ULL;
}
