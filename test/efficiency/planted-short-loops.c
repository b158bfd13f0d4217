// A look displaces one thread of a team that fills its cores, and the other then runs on to the
// next barrier. Loops of some microseconds that are even must not seem uneven for that.
// RUN: %clang -O2 -g %omp %plugin %s -o app
// RUN: taskset -c $(%python -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")') ./app
// RUN: %expect . 'lost_time(cause="uneven-loop").sum("lost_ns") < efficiency.useful_ns / 4' \
// RUN:   'not findings(id="load-imbalance")'
// LINT-FLAGS: -fopenmp
enum { LOOPS = 40000, STEPS = 10000 };

int main(void) {
#pragma omp parallel num_threads(2)
  for (int loop = 0; loop < LOOPS; loop++) {
#pragma omp for
    for (int half = 0; half < 2; half++) {
      unsigned long value = loop;
      for (int i = 0; i < STEPS; i++) {
        value *= value | 3;
        __asm__ volatile("" : "+r"(value));
      }
    }
  }
  return 0;
}
