// By an injected clock: a hot lock seldom reads it, its time held is still right, and pause and
// reset apply.
// RUN: %clang -O2 -g %plugin -I%include -pthread %s -o app
// RUN: PROFPASS_MODE=exact PROFPASS_OUT=exact.json ./app > exact
// RUN: PROFPASS_OUT=auto.json ./app > auto
// RUN: PROFPASS_MODE=count PROFPASS_OUT=count.json ./app > count
// RUN: for mode in exact auto count; do %expect $mode.json \
// RUN:   'site(function="steady").calls == site(function="steady").acquisitions == 500000' \
// RUN:   'site(function="turns_slow").calls == 105000'; done
//
// RUN: %expect exact.json 'site(function="steady").held_ns == 250000 * (10 + 50)' \
// RUN:   'not site(function="steady").held_estimated and not site(function="steady").estimated' \
// RUN:   'site(function="turns_slow").held_ns == 100000 * 10 + 5000 * 100000' \
// RUN:   'site(function="nested").held_ns == 7 + 7 and locks("recursive")[0].held_ns == 14' \
// RUN:   'site("pthread_mutex_lock", function="waits").held_ns == 3 + 4'
// RUN: %expect auto.json 'printed("auto").readings < 500000 / 50' \
// RUN:   'near(site(function="steady").held_ns, 250000 * (10 + 50), 0.1)' \
// RUN:   'site(function="steady").held_estimated and site(function="steady").wait_ns == 0' \
// RUN:   'near(site(function="turns_slow").held_ns, 100000 * 10 + 5000 * 100000, 0.03)'
// RUN: %expect count.json 'printed("count").readings == 0'

#include "Inputs/threads.h"

#include <profpass.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, recursive;
static uint64_t now = 1000, leap;
static long readings;

// A leap happens between the first reading after it is asked for and the third: inside a wait.
static uint64_t read_clock(void) {
  static int leap_readings;
  readings++;
  if (leap && ++leap_readings == 3)
    now += leap;
  return now;
}

// Holds alternate in length, which a fixed stride would not see.
static void steady(long count) {
  for (long i = 0; i < count; i++) {
    pthread_mutex_lock(&mutex);
    now += i % 2 ? 10 : 50;
    pthread_mutex_unlock(&mutex);
    now += 20;
  }
}

static void turns_slow(void) {
  for (long i = 0; i < 105000; i++) {
    pthread_mutex_lock(&mutex);
    now += i < 100000 ? 10 : 100000;
    pthread_mutex_unlock(&mutex);
  }
}

static void nested(int depth) {
  pthread_mutex_lock(&recursive);
  now += 7;
  if (depth)
    nested(depth - 1);
  pthread_mutex_unlock(&recursive);
}

static void waits(void) {
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  now += 3;
  leap = 1000000;
  pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0});
  leap = 0;
  now += 4;
  pthread_mutex_unlock(&mutex);
}

int main(void) {
  if (!profpass_set_clock(read_clock))
    return 1;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&recursive, &attributes);

  steady(5000);
  profpass_reset();
  steady(250000);
  profpass_pause();
  steady(5000);
  profpass_resume();
  readings = 0;
  steady(250000);
  printf("readings=%ld\n", readings);
  turns_slow();
  nested(1);
  waits();
  return 0;
}
