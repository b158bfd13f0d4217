// A plain host with running threads loads 50 instrumented libraries, and loads and unloads two
// again and again. There is one report, names survive, and counts merge.
// REPEAT: opt
// RUN: for name in alpha beta; do %clang %flags -DNAME=$name -shared -fPIC %s -o $name.so; done
// RUN: for i in $(seq 0 49); do cp alpha.so copy$i.so; done
// RUN: %clang %opt -I%include -pthread %s -o host
// RUN: ./host 2>&1 | grep -c '^profpass:' | grep -x 1
// RUN: %expect . 'site("alpha").calls == 100 + 50 * 3' 'site("beta").calls == 100' 'threads == 3'
#include "../Inputs/support.h"

#ifdef NAME
static PROFILED void NAME(void) {
  spend(1);
}

void run(void) {
  NAME();
}
#else
#include <dlfcn.h>
#include <pthread.h>

enum { LIBRARIES = 50 };
static void (*runs[LIBRARIES])(void);
static pthread_barrier_t loaded;

static void *load(const char *path, void (**run)(void)) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  MUST(library);
  *(void **)run = dlsym(library, "run");
  return library;
}

static void *run_all(void *unused) {
  pthread_barrier_wait(&loaded);
  for (int i = 0; i < LIBRARIES; i++)
    runs[i]();
  return unused;
}

int main(void) {
  pthread_t threads[2];
  pthread_barrier_init(&loaded, NULL, 3);
  for (int i = 0; i < 2; i++)
    MUST(pthread_create(&threads[i], NULL, run_all, NULL) == 0);
  for (int i = 0; i < 200; i++) {
    void *library = load(i % 2 ? "./alpha.so" : "./beta.so", runs);
    runs[0]();
    MUST(dlclose(library) == 0);
  }
  for (int i = 0; i < LIBRARIES; i++) {
    char path[32];
    snprintf(path, sizeof path, "./copy%d.so", i);
    load(path, &runs[i]);
  }
  run_all(NULL);
  return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}
#endif
