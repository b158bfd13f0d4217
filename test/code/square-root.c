// A square root is an instruction, so it gets no marks in its loop and no row of its own.
// RUN: %clang -O2 -g %plugin %s -lm -o app && ./app
// RUN: %expect . 'code(function="main")' 'not code(callee="sqrt")'
#include <math.h>
#include <time.h>

int main(void) {
  volatile double value = 2;
  while (clock() < CLOCKS_PER_SEC / 5)
    for (int i = 0; i < 1000000; i++)
      value = sqrt(value + 1);
  return 0;
}
