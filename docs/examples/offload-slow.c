// Smooths a field on a device. Each step copies the field there and back.
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1 << 20, STEPS = 50 };

int main(void) {
  double *field = malloc(CELLS * sizeof *field);
  if (!field)
    return 1;
  for (int i = 0; i < CELLS; i++)
    field[i] = i % 100;

  for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for map(tofrom : field [0:CELLS])
    for (int i = 0; i < CELLS; i++)
      field[i] = 0.9 * field[i] + 1;
  }

  printf("%.3f\n", field[CELLS / 2]);
  free(field);
  return 0;
}
