/* A wrapper in a file of its own. */
#include "ticks.h"

void wrapper(int ms);

void wrapper(int ms) {
  slow_call(ms);
}
