// A wait on a futex is a site, and no other use of syscall() is.
// RUN: %clang -O2 -g %plugin %s -o app && ./app
// RUN: %expect . 'len(sites) == 1' 'site("futex").calls == 1' 'site("futex").total_ns >= 1.9e6'

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(void) {
  static int word;
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
  syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), 0);
  long result = syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, 2000000});
  return result != -1 || errno != ETIMEDOUT;
}
