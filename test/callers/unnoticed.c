// Taking and naming stacks shows the program no allocation, descriptor, child, signal or fork
// handler, and does not wait for the loader's lock, even in a signal handler.
//
// RUN: %ticks
// RUN: %clang -O2 -g -D_GNU_SOURCE %waits %plugin %s ticks.o -o app
// RUN: ./app
// RUN: %expect . '[(c.function, c.total_ns) for c in site("slow_call").callers] == \
// RUN:   [("handler", 5000000), ("main", 2000000)]'
#include "Inputs/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
static atomic_int forbidden, loader_is_locked, handled;

static void noticed(void) {
  abort();
}

static void child_ended(int signal) {
  (void)signal;
  noticed();
}

void *malloc(size_t size) {
  if (forbidden)
    noticed();
  return __libc_malloc(size);
}

static int count_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < 1024; fd++)
    count += fcntl(fd, F_GETFD) != -1;
  return count;
}

static int hold_loader(struct dl_phdr_info *info, size_t size, void *data) {
  (void)info, (void)size, (void)data;
  loader_is_locked = 1;
  while (!handled)
    sched_yield();
  return 1;
}

static void *lock_loader(void *unused) {
  dl_iterate_phdr(hold_loader, NULL);
  return unused;
}

__attribute__((noinline)) static void wrapper(int ms) {
  slow_call(ms);
}

static void handler(int signal) {
  errno = signal;
  wrapper(5);
  handled = errno == signal ? 1 : 2;
}

int main(void) {
  profpass_set_clock(read_clock);
  signal(SIGCHLD, child_ended);
  signal(SIGUSR1, handler);
  pthread_atfork(noticed, NULL, NULL);
  int descriptors = count_descriptors();
  pthread_t thread;
  pthread_create(&thread, NULL, lock_loader, NULL);
  while (!loader_is_locked)
    sched_yield();
  forbidden = 1;
  raise(SIGUSR1);
  pthread_join(thread, NULL);
  wrapper(2);
  profpass_report();
  _exit(handled != 1 || count_descriptors() != descriptors ||
        waitpid(-1, NULL, WNOHANG | __WALL) != -1);
}
