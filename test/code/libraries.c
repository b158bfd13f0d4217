// Time in a library or the kernel is at the user's call, which is named. Blocked is told from
// running and from the lack of a CPU. File I/O has exact calls and bytes.
// RUN: %clang -O2 -DLIBRARY -shared -fPIC %s -o libother.so
// RUN: %clang %flags %s ./libother.so -o app
// RUN: taskset -c $(%python -c 'import os; print(min(os.sched_getaffinity(0)))') ./app > out
// RUN: %expect . 'code(callee="rand", line=printed("out").rand_line).sum("samples") > 1' \
// RUN:   'code(callee="malloc") and code(callee="fprintf")' \
// RUN:   'near(code(callee="other_waits").sum("blocked_ns"), printed("out").waited_ns, 0.15)' \
// RUN:   'near(code(callee="read", activity="io").sum("blocked_ns"), printed("out").read_ns, 0.15)' \
// RUN:   'near(code(function="compete").sum("running_ns"), printed("out").cpu_ns, 0.25)' \
// RUN:   'near(code(function="compete").sum("no_cpu_ns"), printed("out").queued_ns, 0.25)' \
// RUN:   'code(function="compete").sum("blocked_ns") < 2e7' \
// RUN:   'code(function="compete", callee="clock_gettime").sum("running_ns") < printed("out").cpu_ns / 5' \
// RUN:   'site("read").calls == 1 and site("read").bytes_received == 5' \
// RUN:   'site("fwrite").calls == 100000 and site("fwrite").bytes_sent == 100000 * 12' \
// RUN:   'site("fread").bytes_received == 7 * 8' 'site("fsync").activity == "io"'
#include "Inputs/work.h"

#include <pthread.h>
#include <unistd.h>

void other_waits(void);

#ifdef LIBRARY
void other_waits(void) {
  usleep(400000);
}
#else
static int channel[2];
static long cpu_ns, competed_ns;

static void *write_late(void *unused) {
  usleep(400000);
  MUST(write(channel[1], "hello", 5) == 5);
  return unused;
}

static void *compete(void *unused) {
  long start = now_ns();
  /* The scheduler tends to switch threads at this call, which takes next to no time. */
  FOR_MS(600) {
    WORK(500000);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
  }
  __atomic_fetch_add(&cpu_ns, read_ns(CLOCK_THREAD_CPUTIME_ID), __ATOMIC_RELAXED);
  __atomic_fetch_add(&competed_ns, now_ns() - start, __ATOMIC_RELAXED);
  return unused;
}

int main(void) {
  long waited_ns = 0, blocked_ns = 0;
  char bytes[64] = {0};
  pthread_t threads[2];
  FILE *file = fopen("data", "w+"), *nowhere = fopen("/dev/null", "w");
  FOR_MS(200) for (int i = 0; i < 1000; i++) sink = rand();
  printf("rand_line=%d\n", __LINE__ - 1);
  FOR_MS(100)
  for (int i = 0; i < 1000; i++)
    free((void *)(sink = (unsigned long)malloc(4000), sink));
  FOR_MS(100) for (int i = 0; i < 1000; i++) fprintf(nowhere, "%g", i / 7.0);
  TIMED(waited_ns, other_waits());

  MUST(pipe(channel) == 0 && pthread_create(threads, NULL, write_late, NULL) == 0);
  TIMED(blocked_ns, MUST(read(channel[0], bytes, sizeof bytes) == 5));
  for (int i = 0; i < 2; i++)
    pthread_create(threads + i, NULL, compete, NULL);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);

  for (int i = 0; i < 100000; i++)
    fwrite(bytes, 4, 3, file);
  MUST(fflush(file) == 0 && fsync(fileno(file)) == 0 && fseek(file, -60, SEEK_END) == 0);
  MUST(fread(bytes, 8, 8, file) == 7);
  printf("waited_ns=%ld read_ns=%ld cpu_ns=%ld queued_ns=%ld\n", waited_ns, blocked_ns, cpu_ns,
         competed_ns - cpu_ns);
}
#endif
