// With the static runtime, every kind of link reports without a warning, after the last destructor,
// and whatever the program calls its own functions.
// REPEAT: linker=bfd,lld
// RUN: flags="-O2 -g -Werror -ffunction-sections -fdata-sections $(profpass flags --static)"
// RUN: %clangxx $flags -c %s -o app.o
// RUN: for kind in -static -static-pie '-static -Wl,--gc-sections' '-pie -Wl,--gc-sections'; do
// RUN:   %clangxx $flags -fuse-ld=%linker -Wl,--fatal-warnings $kind app.o -o app
// RUN:   PROFPASS_OUT=run.json LD_DEBUG=files ./app 2> said
// RUN:   not grep libprofpass said
// RUN:   %expect run.json complete 'threads == 2' 'site("step").calls == 5' 'len(locks) == 1' \
// RUN:     'site("pthread_mutex_lock").calls == 5' 'site("usleep").callers[0].function != ""'
// RUN: done
// RUN: nm --defined-only --extern-only %lib/libprofpass_rt.a | grep ' [A-Z] ' \
// RUN:   | not grep -vE ' (__profpass_|W ompt_start_tool)'
//
// The shared runtime survives --gc-sections too.
// RUN: %main_job %clang $(profpass flags) -ffunction-sections -fdata-sections \
// RUN:   --start-no-unused-arguments -fuse-ld=%linker -Wl,--gc-sections
#include <cstdlib>
#include <pthread.h>
#include <thread>
#include <unistd.h>

extern "C" {
int pp_families, pp_settings;
void pp_report() {
  abort();
}
void pp_enter() {
  abort();
}
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((annotate("profile"))) static void step() {
  pthread_mutex_lock(&lock);
  usleep(2000);
  pthread_mutex_unlock(&lock);
}

__attribute__((constructor(101))) static void first() {
  step();
}

__attribute__((destructor(101))) static void last() {
  step();
}

static struct Global {
  ~Global() { step(); }
} global;

int main() {
  std::thread(step).join();
  return atexit(step);
}
