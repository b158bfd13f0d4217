// Two threads that share a loop and pass its barrier after each 2 us or so of work.
// LINT-FLAGS: -fopenmp
enum { LOOPS = 400000, ITERATIONS = 32, STEPS = 65 };

int main(void) {
#pragma omp parallel num_threads(2)
  for (int loop = 0; loop < LOOPS; loop++) {
    unsigned long value = loop;
#pragma omp for
    for (int i = 0; i < ITERATIONS; i++)
      for (int step = 0; step < STEPS; step++) {
        value *= value | 3;
        __asm__ volatile("" : "+r"(value));
      }
  }
  return 0;
}
