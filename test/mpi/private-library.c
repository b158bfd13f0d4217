// MPI is found where only a privately loaded module links it, as in a Python extension.
// RUN: %mpicc -g %plugin -Dmain=run -shared -fPIC %S/Inputs/ring.c -o ring.so
// RUN: %clang %s -o host
// RUN: %mpirun -n 2 ./host
// RUN: ls *.json | count 1
// RUN: %expect . 'len(processes) == 2' 'site("MPI_Sendrecv_replace").bytes_received == 8'
#include <dlfcn.h>

int main(int argc, char **argv) {
  void *module = dlopen("./ring.so", RTLD_NOW | RTLD_LOCAL);
  int (*run)(int, char **) = module ? (int (*)(int, char **))dlsym(module, "run") : 0;
  return run ? run(argc, argv) : 1;
}
