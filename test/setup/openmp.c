// Each Clang's OpenMP flags give a program that runs on real threads.
// REPEAT: clang
// RUN: %clang -Werror %omp -c %s -o app.o
// RUN: %clang %omp app.o -o app
// RUN: ./app | FileCheck %s
// CHECK: threads=3

#include <omp.h>
#include <stdio.h>

int main(void) {
#pragma omp parallel num_threads(3)
#pragma omp single
  printf("threads=%d\n", omp_get_num_threads());
  return 0;
}
