// Millions of locks take bounded memory and are all counted, and a hot one among them is singled
// out.
// RUN: %clang -O2 -g %plugin -pthread %s -o app
// RUN: PROFPASS_OUT=few.json ./app 200000 > few
// RUN: PROFPASS_OUT=many.json ./app 2000000 > many
// RUN: %expect many.json 'printed("many").live_bytes <= printed("few").live_bytes + 65536' \
// RUN:   'site(function="touch").calls == 2000001' 'site(function="touch").acquisitions == 2000001' \
// RUN:   'len(locks) < 200' 'locks[0].contended == 1 and locks[0].partial' \
// RUN:   'locks[0].name.startswith("lock first taken at many-locks.c:")' \
// RUN:   'locks[0].holder.function == "main"' \
// RUN:   'sites(function="hand_over_hand").sum("acquisitions") == 100 + 100' \
// RUN:   'locks("chain+40").sum("acquisitions") == 2' '"held_locks" not in report'

#include "Inputs/threads.h"

#include <glob.h>
#include <sys/stat.h>

enum { CHAIN = 100 };

static pthread_mutex_t *locks, chain[CHAIN];
static long count;

static void touch(pthread_mutex_t *mutex) {
  pthread_mutex_lock(mutex);
  pthread_mutex_unlock(mutex);
}

static void *touch_all(void *hot) {
  for (long i = 0; i < count; i++)
    touch(&locks[i]);
  touch(hot);
  return NULL;
}

// Releases out of order, and then holds more locks at once than are followed.
static void hand_over_hand(void) {
  for (int held = 1; held <= CHAIN; held += CHAIN - 1) {
    for (int i = 0; i < CHAIN + held; i++) {
      if (i < CHAIN)
        pthread_mutex_lock(&chain[i]);
      if (i >= held)
        pthread_mutex_unlock(&chain[i - held]);
    }
  }
}

static long live_bytes(void) {
  char pattern[4096];
  snprintf(pattern, sizeof pattern, "%s/*", getenv("PROFPASS_LIVE_DIR"));
  glob_t found;
  struct stat status;
  if (glob(pattern, 0, NULL, &found) || stat(found.gl_pathv[0], &status))
    abort();
  return status.st_size;
}

int main(int argc, char **argv) {
  count = strtol(argv[argc - 1], NULL, 10);
  locks = calloc(count + 1, sizeof(pthread_mutex_t));
  pthread_mutex_t *hot = &locks[count];
  pthread_mutex_lock(hot);
  pthread_t thread = start(touch_all, hot);
  await_sleeper(hot);
  pthread_mutex_unlock(hot);
  pthread_join(thread, NULL);
  hand_over_hand();
  printf("live_bytes=%ld\n", live_bytes());
  return 0;
}
