// The smallest functions that a sweeping rule selects are counted exactly, though loops count many
// calls at once, and get no time.
// REPEAT: clang opt=O1,O3
// RUN: echo 'function *' > all.rules
// RUN: PROFPASS_RULES=all.rules %clang %opt -g %plugin -I%include -pthread %s -o app
// RUN: for mode in auto exact count; do PROFPASS_MODE=$mode PROFPASS_OUT=$mode.json ./app 1000 > out
// RUN:   %expect $mode.json 'site("in_a_nest").calls == 2 * 1000 * 999 // 2 + 1000' \
// RUN:     'site("sometimes").calls == 334 and site("until_found").calls == 501' \
// RUN:     'site("around_a_pause").calls == 1000 - 100' 'site("on_threads").calls == 3 * 1000' \
// RUN:     'site("inner").calls == 2 * site("outer").calls == 2 * 1000' \
// RUN:     'site("before_a_jump").calls == 601 and site("before_exit").calls == 701' \
// RUN:     'not sites("never") or site("never").calls == 0' \
// RUN:     '"total_ns" not in site("in_a_nest") and "self_ns" not in site("outer")'; done
//
// Each call stays under its caller, and a function that is asked for by name is timed.
// RUN: %expect exact.json 'site("annotated").total_ns >= 0 and site("nest").total_ns > 0' \
// RUN:   'sorted(n.calls for n in tree if sites[n.site].name == "shared") == [1000, 2000]'
// RUN: echo 'function in_a_nest' >> all.rules
// RUN: PROFPASS_RULES=all.rules %clang %opt %plugin -I%include -pthread %s -o named
// RUN: PROFPASS_OUT=named.json ./named 1000 > named.out
// RUN: %expect named.json 'site("in_a_nest").calls == 1000000 and "total_ns" in site("in_a_nest")'
// RUN: %clang %opt -I%include -pthread %s -o plain && ./plain 1000 | cmp - out
// RUN: for format in text html folded pprof callgrind csv; do profpass report --format $format auto.json > /dev/null; done
#include <profpass.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define TINY(name)                                                                                 \
  static long name(long i) {                                                                       \
    return values[i];                                                                              \
  }
#define APART static __attribute__((noinline))

enum { MOST = 1000, THREADS = 3 };
static long values[MOST], size;
static jmp_buf landing;

TINY(in_a_nest)
TINY(sometimes)
TINY(until_found)
TINY(around_a_pause)
TINY(on_threads)
TINY(inner)
TINY(before_a_jump)
TINY(before_exit)
TINY(never)
TINY(shared)
__attribute__((annotate("profile"))) TINY(annotated)

    static long outer(long i) {
  return inner(i) * inner(0);
}

APART long nest(void) {
  long sum = 0;
  for (long i = 0; i < size; i++) {
    for (long j = 0; j < i; j++)
      sum += in_a_nest(j) * in_a_nest(i);
    sum += in_a_nest(i) + shared(i) + annotated(i);
  }
  return sum;
}

APART long branches(void) {
  long sum = 0;
  for (long i = 0; i < size; i++) {
    sum += outer(i) + shared(i) + shared(0);
    if (i % 3 == 0)
      sum += sometimes(i);
    if (values[i] < 0)
      sum += never(i);
  }
  for (long i = 0; i < size && until_found(i) != 500; i++)
    sum++;
  return sum;
}

APART long pauses(void) {
  long sum = 0;
  for (long i = 0; i < size; i++) {
    if (__builtin_expect(values[i] == 200, 0))
      profpass_pause();
    if (__builtin_expect(values[i] == 300, 0))
      profpass_resume();
    sum += around_a_pause(i);
  }
  return sum;
}

static void *work(void *sum) {
  for (long i = 0; i < size; i++)
    *(long *)sum += on_threads(i);
  return NULL;
}

APART void jumps(void) {
  for (long i = 0; i < size; i++)
    if (before_a_jump(i) == 600)
      longjmp(landing, 1);
}

APART void exits(void) {
  for (long i = 0; i < size; i++)
    if (before_exit(i) == 700)
      exit(0);
}

int main(int argc, char **argv) {
  size = strtol(argv[argc - 1], NULL, 10);
  for (long i = 0; i < size; i++)
    values[i] = i;
  printf("%ld\n", nest() + branches() + pauses());
  pthread_t threads[THREADS];
  static long sums[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, &sums[i]);
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
    printf("%ld\n", sums[i]);
  }
  if (!setjmp(landing))
    jumps();
  exits();
  return 1;
}
