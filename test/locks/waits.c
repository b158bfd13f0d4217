// Idling is no finding, a barrier names who came last, and each part of a thread's life is as long
// as the thread itself measured.
// RUN: %clang -O2 -g %plugin -D_GNU_SOURCE -pthread %s -o app
// RUN: PROFPASS_REPORT=2 ./app > out 2> summary
// RUN: %expect . 'all("gate" in each.text for each in findings(id="contended-lock"))' \
// RUN:   'near(thread_times("reader")[0].io_ns, printed("out").piped_ns, 0.1)' \
// RUN:   'near(thread_times("reader")[0].lifetime_ns, printed("out").reader_ns, 0.1)' \
// RUN:   'near(thread_times("blocked")[0].locks_ns, printed("out").locked_ns, 0.1)' \
// RUN:   'near(thread_times("sleeper")[0].idle_ns, printed("out").idle_ns, 0.1)' \
// RUN:   'near(thread_times("receiver")[0].communicating_ns, printed("out").received_ns, 0.1)' \
// RUN:   'near(thread_times("worker")[0].running_ns, printed("out").worked_ns, 0.2)' \
// RUN:   'barrier_arrivals.sum("came_last") == 4' \
// RUN:   'barrier_arrivals(thread=thread_list("late")[0].thread).sum("came_last") >= 3' \
// RUN:   'near(barrier_arrivals.sum("imbalance_ns"), printed("out").imbalance_ns, 0.1)' \
// RUN:   'process_cores[0].unseen_threads == 1'
// RUN: FileCheck %s < summary
// CHECK: Threads: {{.*}}idle
// CHECK: Not included: threads that ran no code built with the flag (1 alive; CPU time
// CHECK: rounds wait imbalance came last
// CHECK-NEXT: waits.c:{{[0-9]+}} 4 {{.*}} thread {{[0-9]}} (late), in
// CHECK: idle, not contention
// CHECK-DAG: pthread_cond_wait
// CHECK-DAG: sem_wait
// CHECK-DAG: poll
// CHECK: who life running
// CHECK: (sleeper)
// LINT-FLAGS: -D_GNU_SOURCE

#include "Inputs/threads.h"

#include <dlfcn.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/socket.h>

enum { ROUNDS = 4 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static int sockets[2], pipes[2], woken;
static atomic_int computed, arrived, started;
static long idle_ns, received_ns, piped_ns, reader_ns, locked_ns, worked_ns, arrivals[2][ROUNDS];

static void *sleeper(void *unused) {
  pthread_setname_np(pthread_self(), "sleeper");
  pthread_mutex_lock(&mutex);
  started++;
  long before = now_ns();
  while (!woken)
    pthread_cond_wait(&condition, &mutex);
  pthread_mutex_unlock(&mutex);
  sem_wait(&semaphore);
  poll(NULL, 0, 10);
  idle_ns = now_ns() - before;
  return unused;
}

static void *receiver(void *unused) {
  pthread_setname_np(pthread_self(), "receiver");
  char byte;
  recv(sockets[0], &byte, 1, MSG_DONTWAIT);
  started++;
  long before = now_ns();
  recv(sockets[0], &byte, 1, 0);
  received_ns = now_ns() - before;
  return unused;
}

// No probe sees a read.
static void *reader(void *unused) {
  pthread_setname_np(pthread_self(), "reader");
  long born = now_ns();
  nap_ms(40);
  started++;
  char byte;
  long before = now_ns();
  piped_ns = read(pipes[0], &byte, 1) == 0 ? now_ns() - before : 0;
  reader_ns = now_ns() - born;
  return unused;
}

static void *blocked(void *unused) {
  pthread_setname_np(pthread_self(), "blocked");
  started++;
  long before = now_ns();
  pthread_mutex_lock(&gate);
  locked_ns = now_ns() - before;
  pthread_mutex_unlock(&gate);
  return unused;
}

// Its first probe comes after half of its work.
static void *worker(void *unused) {
  pthread_setname_np(pthread_self(), "worker");
  compute_for_ms(30);
  nap_ms(1);
  compute_for_ms(30);
  worked_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
  return unused;
}

__attribute__((no_profile_instrument_function)) static void *unseen(void *unused) {
  for (struct timespec used = {0}; used.tv_nsec < 40000000;)
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  computed = 1;
  pause();
  return unused;
}

static void *meet(void *is_late) {
  if (is_late)
    pthread_setname_np(pthread_self(), "late");
  for (int round = 0; round < ROUNDS; round++) {
    if (is_late) {
      await(&arrived, round + 1);
      nap_ms(60);
    }
    arrived += !is_late;
    arrivals[is_late != NULL][round] = now_ns();
    pthread_barrier_wait(&barrier);
  }
  return NULL;
}

int main(void) {
  sem_init(&semaphore, 0, 0);
  pthread_barrier_init(&barrier, NULL, 2);
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || pipe(pipes))
    return 1;
  // As a library built without the flag would start it.
  __typeof__(pthread_create) *create = dlsym(RTLD_DEFAULT, "pthread_create");
  if (!create || create(&(pthread_t){0}, NULL, unseen, NULL))
    return 1;
  pthread_mutex_lock(&gate);
  pthread_t threads[] = {start(reader, NULL),   start(blocked, NULL), start(sleeper, NULL),
                         start(receiver, NULL), start(worker, NULL),  start(meet, &barrier)};
  await(&started, 4);
  meet(NULL);
  pthread_mutex_lock(&mutex);
  woken = 1;
  pthread_mutex_unlock(&mutex);
  pthread_cond_signal(&condition);
  sem_post(&semaphore);
  close(pipes[1]);
  pthread_mutex_unlock(&gate);
  send(sockets[1], "", 1, 0);
  for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
    pthread_join(threads[i], NULL);
  await(&computed, 1);

  long imbalance_ns = 0;
  for (int round = 0; round < ROUNDS; round++)
    imbalance_ns += labs(arrivals[1][round] - arrivals[0][round]);
  printf("idle_ns=%ld received_ns=%ld imbalance_ns=%ld\n", idle_ns, received_ns, imbalance_ns);
  printf("worked_ns=%ld piped_ns=%ld reader_ns=%ld locked_ns=%ld\n", worked_ns, piped_ns, reader_ns,
         locked_ns);
  return 0;
}
