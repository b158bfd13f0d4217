// Timed and counted calls stay on the hot path, which is short, calls nothing and has no atomic
// instruction.
// REQUIRES: x86_64
// RUN: for name in __profpass_pp_enter __profpass_pp_leave; do
// RUN:   objdump -d --no-show-raw-insn --disassemble=$name %runtime_path | grep -P ':\t' > code
// RUN:   test $(wc -l < code) -le 100
// RUN:   grep -c rdtsc code | grep -x 1
// RUN:   not grep -wE 'call|lock|syscall|bsr|div|lfence|mfence' code
// RUN: done
// RUN: %clang %flags -I%root %s %runtime_path -Wl,-rpath,%lib -o app
// RUN: PROFPASS_MODE=exact ./app > out
// RUN: %expect . 'site("tiny").calls == 100000' 'printed("out").general < 5000'
#include "../Inputs/support.h"
#include "rt/core/probe/threads.h"

static long general;

/* Only the general path fills a frame's weight, so the mark left here survives the hot one. */
static PROFILED NOINLINE void tiny(void) {
  struct pp_frame *frame = pp_link->table->live.top;
  general += frame->weight != UINT64_MAX;
  frame->weight = UINT64_MAX;
}

int main(void) {
  for (int i = 0; i < 100000; i++)
    tiny();
  printf("general=%ld\n", general);
  return 0;
}
