/* Spends 30 ms from line 12 and 10 ms from line 13, both through the wrapper. */
#include "ticks.h"

#include <signal.h>
#include <unistd.h>

void wrapper(int ms);
static volatile int steps;

__attribute__((noinline)) static void step(void) {
  steps++;
  wrapper(3);
  wrapper(1);
  steps++;
}

int main(int argc, char **argv) {
  profpass_set_clock(read_clock);
  for (int i = 0; i < 10; i++)
    step();
  if (argc > 1 && *argv[1] == 'k')
    raise(SIGKILL);
  if (argc > 1 && *argv[1] == 'u')
    unlink(argv[0]);
  if (argc > 1 && *argv[1] == '_')
    _exit(0);
  return 0;
}
