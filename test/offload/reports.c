// The reports of single offloads, the bound on records, and pause, reset and a kill.
// RUN: %clang22 -O2 -g %offload22 %plugin -I%include %s -o app
// RUN: run() { env PROFPASS_OUT=run.json "$@" 2>&1; }
//
// RUN: run PROFPASS_REPORT=3 ./app | FileCheck --check-prefix=EACH %s
// EACH: profpass: offload 0 at reports.c:[[#]] step | device 0 | host {{.*}} us | on device {{.*}} us | sent 4 B | received 4 B
// EACH-NEXT: profpass: offload 2 at
// EACH-NOT: profpass: offload
// EACH: side phase
// EACH: host total
// EACH: host wait for compute
// EACH: device compute
// EACH: Phases unavailable, or that never happened: wait for dependencies, queued
// RUN: %expect run.json 'offload.kernels == 3' 'len(offloads) == 3' \
// RUN:   'all(o.start_unix_ns <= o.device_start_unix_ns <= o.start_unix_ns + o.total_ns for o in offloads)' \
// RUN:   'offload_lines[0].first_ns == offloads(number=0)[0].blocked_ns'
//
// RUN: run OFFLOAD_REPORT=1 ./app | FileCheck --check-prefix=ONE --implicit-check-not=Data --implicit-check-not=State %s
// RUN: run OFFLOAD_REPORT=2 ./app | FileCheck --check-prefixes=ONE,TWO --implicit-check-not=State %s
// RUN: run OFFLOAD_REPORT=3 ./app | FileCheck --check-prefix=THREE %s
// ONE: [Offload] [DEVICE 0] [File] {{.*}}reports.c
// ONE-NEXT: [Offload] [DEVICE 0] [Line] [[#]]
// ONE-NEXT: [Offload] [DEVICE 0] [Tag] Tag 0
// ONE: [Offload] [HOST] [Tag 0] [CPU Time] {{[0-9]+\.[0-9]{9} \(seconds\)}}
// ONE-NEXT: [Offload] [DEVICE 0] [Tag 0] [Device Time] {{[0-9]+\.[0-9]{9} \(seconds\)}}
// TWO-NEXT: [Tag 0] [CPU->Device Data] 4 (bytes)
// TWO-NEXT: [Tag 0] [Device->CPU Data] 4 (bytes)
// ONE-NOT: Tag 1
// ONE: Tag 2
// TWO-COUNT-2: Data
// THREE: [Tag 0] [State] allocate 4 (bytes)
// THREE-NEXT: [State] send 4 (bytes)
// THREE-NEXT: [State] launch
// THREE-NEXT: [State] receive 4 (bytes)
// THREE-NEXT: [State] free
// THREE-NEXT: [State] completed
//
// RUN: run H_TIME=1 PROFPASS_OFFLOAD_RECORDS=2 ./app | FileCheck --check-prefix=PHASES %s
// PHASES: [HOST] [Tag 0] [total] 0.
// PHASES: [HOST] [Tag 0] [wait for dependencies] unavailable
// PHASES: [DEVICE 0] [Tag 1] [compute] 0.
// PHASES: H_TIME shows the first 2 of 3 offloads
// RUN: %expect run.json 'offload.kernels == 3' 'offload.bytes_to_device == 12' 'len(offloads) == 2'
//
// RUN: run OFFLOAD_REPORT=many ./app | FileCheck --check-prefix=BAD %s
// BAD: OFFLOAD_REPORT=many is not a whole number from 0 to 3
//
// RUN: run ./app control
// RUN: %expect run.json 'offload.kernels == 1' 'offloads[0].number == 0' 'offload.bytes_to_device == 4'
// RUN: run ./app kill || true
// RUN: %expect "$PROFPASS_LIVE_DIR" 'not complete' 'offload.kernels == 3' 'len(offloads) == 3'
//
// The header also works without the plugin.
// RUN: gcc -w -I%include %s -o plain && ./plain
// REQUIRES: gcc

#include <profpass/offload.h>
#include <signal.h>
#include <string.h>

static int count;

static void step(void) {
#pragma omp target map(count)
  count++;
}

int main(int argc, char **argv) {
  step();
  profpass_offload_report(0);
  step();
  profpass_offload_report(1);
  step();
  if (argc > 1 && strcmp(argv[1], "kill") == 0)
    raise(SIGKILL);
  if (argc > 1) {
    profpass_reset();
    step();
    profpass_pause();
    step();
  }
  return count < 3;
}
