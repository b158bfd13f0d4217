/* Makes three annotated calls, and fails if start-up left an error behind. */
#include <dlfcn.h>
#include <errno.h>

static volatile int sink;
__attribute__((annotate("profile"))) static void step(void) {
  sink++;
}

int main(void) {
  int error = errno;
  for (int i = 0; i < 3; i++)
    step();
  return error || dlerror();
}
