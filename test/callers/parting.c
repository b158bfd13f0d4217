// The frame shown is the first that tells callers apart, and only a wrapper gives up its own line.
//
// REPEAT: opt
// RUN: %ticks
// RUN: %clang %opt -g -fno-optimize-sibling-calls %waits %plugin %s ticks.o -o app
// RUN: ./app
// RUN: lines() { %expect . "[(c.function, c.total_ns // 1000000) for c in \
// RUN:   site('slow_call', function='$1').callers] == $2" \
// RUN:   "site('slow_call', function='$1').wrapper == $3"; }
// RUN: lines innermost '[("left", 7), ("right", 5)]' False
// RUN: lines called_once '[("main", 2)]' False
// RUN: lines usually_the_same '[("usual", 500), ("main", 1)]' True
// RUN: lines recursive '[("recursive", 40), ("main", 1)]' True
// RUN: %expect . '"callers" not in site("slow_call", function="main")' '"callers" not in site("left")'
#include "Inputs/ticks.h"

#define APART __attribute__((noinline)) static

APART void innermost(int ms) {
  slow_call(ms);
}

static inline void layer(int ms) {
  innermost(ms);
}

APART void outer_layer(int ms) {
  layer(ms);
}

__attribute__((annotate("profile"))) APART void left(void) {
  outer_layer(7);
}

APART void right(void) {
  outer_layer(5);
}

APART void called_once(void) {
  slow_call(2);
}

APART void usually_the_same(int ms) {
  slow_call(ms);
}

APART void usual(void) {
  usually_the_same(500);
}

APART void recursive(int depth) {
  if (depth)
    recursive(depth - 1);
  slow_call(1);
}

int main(void) {
  profpass_set_clock(read_clock);
  left();
  right();
  called_once();
  usual();
  usually_the_same(1);
  recursive(40);
  slow_call(1);
  return 0;
}
