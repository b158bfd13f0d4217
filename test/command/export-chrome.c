// Chromium's trace engine reads a real timeline, and rebuilds the nesting of its calls.
//
// REQUIRES: chromium
// RUN: %clang -O2 -g %plugin %s -o app -pthread
// RUN: PROFPASS_OUT=plain.json ./app 1
// RUN: %status 2 profpass report -f chrome plain.json | grep PROFPASS_TRACE=1
// RUN: export PROFPASS_TRACE=1; mkdir two
// RUN: PROFPASS_OUT=two/a.json ./app 100; PROFPASS_OUT=two/b.json ./app 200
// RUN: profpass report -f chrome -o trace.json two
// RUN: %python %S/Inputs/read_trace.py trace.json > read.json
// RUN: %expect --json read.json 'len(lanes) == 4' 'len({lane.process for lane in lanes}) == 2' \
// RUN:   'sorted((l.spans, l.roots, l.depth) for l in lanes)[2:] == [(400,100,2), (800,200,2)]' \
// RUN:   'lanes(spans=400)[0].start_us < lanes(spans=800)[0].start_us'
//
// What is kept and what is dropped add up to the calls that were made.
// RUN: PROFPASS_MODE=exact PROFPASS_OUT=long.json ./app 10000
// RUN: profpass report -f chrome -o trace.json long.json 2>&1 | grep 'older events were dropped'
// RUN: %expect --json trace.json 'otherData.dropped_events > 0' \
// RUN:   'otherData.dropped_events + len(traceEvents(ph="X")) == 40002'
// RUN: %edit sampled.json 'p["events"] = [dict(site=0, start_unix_ns=5, duration_ns=1, number=0)]'
// RUN: profpass report -f chrome sampled.json 2>&1 > trace.json | grep 'only samples of 1 site'
//
// A device has a track of its own, on the same axis.
// RUN: %edit device.json "$(cat %S/Inputs/families.py)"
// RUN: profpass report -f chrome -o trace.json device.json 2>&1 | grep '2 offloads were not kept'
// RUN: %expect --json trace.json 'traceEvents("smooth")[0].ts == 2' \
// RUN:   'traceEvents("thread_name", tid=2)[0].args.name == "OpenCL device 0, queue 1"'
#include <pthread.h>
#include <stdlib.h>

static volatile long total;

__attribute__((annotate("profile"))) static void inner(void) {
  total++;
}

__attribute__((annotate("profile"))) static void outer(void) {
  for (int i = 0; i < 3; i++)
    inner();
}

static void *work(void *count) {
  for (long i = strtol(count, NULL, 10); i > 0; i--)
    outer();
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, argv[argc - 1]);
  return pthread_join(thread, NULL);
}
