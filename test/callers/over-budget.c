// A server's thread, whose locks have used up its budget, tells of few of its slow system calls.
// Their counts and bytes stay exact, their callers keep their shares, and none of their time
// becomes work.
//
// RUN: %clang -O2 -g -fno-optimize-sibling-calls -pthread %plugin %s -o app
// RUN: ./app > truth
// RUN: %expect . 'site("send").calls == site("recv").calls == 120000 + 30000' \
// RUN:   'site("send").bytes_sent == site("recv").bytes_received == 150000 * 100000' \
// RUN:   '0.4 < sites(api="sockets").sum("total_ns") / printed("truth").all <= 1' \
// RUN:   'workspan.work_ns < printed("truth").all / 2'
// RUN: share() { %expect . "near(sum(s.callers(function='$1').sum('total_ns') \
// RUN:   for s in sites(api='sockets')) / sites(api='sockets').sum('total_ns'), $2, $3)"; }
// RUN: share often 0.8 0.2
// RUN: share seldom 0.2 0.6
#include "../support/must.h"
#include "../support/real_clock.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>

enum { REQUESTS = 120000, LOCKS = 40, BYTES = 100000 };
static int ends[2];

__attribute__((noinline)) static void give(const char *data) {
  MUST(send(ends[0], data, BYTES, 0) == BYTES);
}

__attribute__((noinline)) static void take(char *data) {
  MUST(recv(ends[1], data, BYTES, 0) == BYTES);
}

#define EXCHANGE(name)                                                                             \
  __attribute__((noinline)) static long name(void) {                                               \
    static char data[BYTES];                                                                       \
    long start = now_ns();                                                                         \
    give(data);                                                                                    \
    take(data);                                                                                    \
    return now_ns() - start;                                                                       \
  }
EXCHANGE(often)
EXCHANGE(seldom)

static void *serve(void *unused) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  long all_ns = 0;
  for (int i = 0; i < REQUESTS; i++) {
    for (int lock = 0; lock < LOCKS; lock++) {
      pthread_mutex_lock(&mutex);
      pthread_mutex_unlock(&mutex);
    }
    all_ns += often();
    all_ns += i % 4 ? 0 : seldom();
  }
  printf("all=%ld\n", all_ns);
  return unused;
}

int main(void) {
  pthread_t thread;
  MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
  pthread_create(&thread, NULL, serve, NULL);
  return pthread_join(thread, NULL);
}
