// Timing every call of a tiny function distorts the run, and the finding names that function.
// Its advice repairs that. A busy machine stretches the run, and with it the share that is needed.
// RUN: %clang -O2 -g %plugin %s -o app
// RUN: PROFPASS_MODE=exact PROFPASS_OUT=exact.json ./app
// RUN: %expect exact.json 'overhead_ns > 20e6' 'overhead_ns > processes[0].cpu_ns / 10' \
// RUN:   'overhead_ns < thread_ns // 10 or findings[0].id == "profiler-overhead"' \
// RUN:   'all(f.line == site("mix").line and "PROFPASS_MODE=auto" in f.next_step for f in findings)'
// RUN: PROFPASS_MODE=auto PROFPASS_OUT=auto.json ./app
// RUN: %expect auto.json 'not findings' 'site("mix").calls == 3000000'
// RUN: echo 'skip mix' > skip.rules
// RUN: PROFPASS_MODE=exact PROFPASS_FILTER=skip.rules PROFPASS_OUT=skipped.json ./app
// RUN: %expect skipped.json 'not findings' 'site("main").calls == 1'

__attribute__((annotate("profile"), noinline)) static unsigned long mix(unsigned long n) {
  for (int i = 0; i < 40; i++)
    n = (n ^ n >> 7) * 0x9e3779b97f4a7c15;
  return n;
}

__attribute__((annotate("profile"))) int main(void) {
  unsigned long n = 1;
  for (int i = 0; i < 3000000; i++)
    n = mix(n);
  return n == 0;
}
