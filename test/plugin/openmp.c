// OpenMP sites have readable names and the user's function, and an untied task counts once.
// REPEAT: clang
// RUN: %clang -O2 -g %omp %plugin %s -o app
// RUN: ./app
// RUN: %expect . 'all(each.function == "compute" for each in sites)' \
// RUN:   'site("omp parallel", kind="spawn", line=12).calls == 1' \
// RUN:   'site("omp task", line=15).calls == 10' 'site("omp taskyield").calls == 10' \
// RUN:   'site("omp critical", kind="lock").calls == 10' 'site("omp taskwait").calls == 1'
static int total;

static void compute(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < 10; i++) {
#pragma omp task untied
    {
#pragma omp taskyield
#pragma omp critical
      total++;
    }
    if (i == 9) {
#pragma omp taskwait
    }
  }
}

int main(void) {
  compute();
  return total - 10;
}
