/* Runs two threads until it is killed. Each keeps its own count of finished calls in a file. */
#include "support.h"
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

struct progress {
  volatile uint64_t inner, outer, regions;
  char own_cache_line[40];
};

static PROFILED void inner(struct progress *progress, int depth) {
  progress->inner++;
  if (depth)
    inner(progress, depth - 1);
}

static PROFILED void outer(struct progress *progress) {
  uint64_t round = progress->outer++;
  /* New names and greater depths keep the tables growing, so that kills land in cold paths too. */
  if (round % 64 == 0) {
    char name[32];
    snprintf(name, sizeof name, "region %lu", (unsigned long)(round / 64 % 300));
    PROFPASS_SCOPE(name);
    progress->regions++;
    inner(progress, (int)(round / 64 % 200));
  }
  inner(progress, 0);
}

static void *loop(void *progress) {
  for (;;)
    outer(progress);
}

int main(int argc, char **argv) {
  int fd = argc > 1 ? open(argv[1], O_RDWR) : -1;
  struct progress *progress = mmap(NULL, 2 * sizeof *progress, PROT_WRITE, MAP_SHARED, fd, 0);
  MUST(progress != MAP_FAILED);
  pthread_t thread;
  MUST(write(STDOUT_FILENO, "!", 1) == 1 && pthread_create(&thread, NULL, loop, progress + 1) == 0);
  loop(progress);
}
