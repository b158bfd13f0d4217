// clang-format off
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

void sharing_work(void);
int omp_test_lock(void *lock);

void add(atomic_long *sum) {
  atomic_fetch_add(sum, 1); // atomic
}

void builtins(long *sum, int count) {
  for (int i = 0; i < count; i++) {
    __atomic_fetch_sub(&sum[i], 2, __ATOMIC_RELAXED); // atomic
    __sync_val_compare_and_swap(sum, 0, i); // atomic
  }
}

void add_double(double *sum, double value) {
  _Pragma("omp atomic") *sum += value; // atomic
}

void fetch_max(atomic_long *most, long value) {
  long seen = *most;
  while (seen < value && !atomic_compare_exchange_weak(most, &seen, value)); // atomic
}

void reload(atomic_long *word) {
  long seen;
  do seen = *word; while (!atomic_compare_exchange_weak(word, &seen, seen * 3 + 1)); // atomic
}

void flag_then_work(volatile int *flag) {
  while (!*flag); // spin
  sharing_work();
  sharing_work();
}

void test_and_set(atomic_flag *lock) {
  while (atomic_flag_test_and_set(lock)); // spin, atomic
}

void test_first(atomic_int *lock) {
  while (atomic_exchange(lock, 1)) while (*lock) __builtin_ia32_pause(); // spin, atomic
}

void swap_lock(atomic_int *lock) {
  for (int free = 0; !atomic_compare_exchange_weak(lock, &free, 1); free = 0); // spin, atomic
}

void back_off(int *lock) {
  for (int n = 1; __sync_lock_test_and_set(lock, 1); n = n < 99 ? 2 * n : n) for (int i = 0; i < n; i++) __asm__ volatile("pause"); // spin, atomic
}

void reader(atomic_int *lock) {
  for (int seen; (seen = *lock) < 0 || !atomic_compare_exchange_weak(lock, &seen, seen + 1);); // spin, atomic
}

void ticket(atomic_int *next, atomic_int *serving) {
  int mine = atomic_fetch_add(next, 1); // atomic
  while (*serving != mine) sched_yield(); // spin
}

struct barrier { atomic_int left, sense; } *barrier;

void meet(int sense) {
  if (atomic_fetch_sub(&barrier->left, 1) == 1) (void)0; // atomic
  else while (barrier->sense != sense) atomic_thread_fence(memory_order_acquire); // spin
}

void try_locks(pthread_mutex_t *mutex, pthread_spinlock_t *lock, sem_t *semaphore, void *other) {
  while (pthread_mutex_trylock(mutex)); // spin, atomic
  while (pthread_spin_trylock(lock)) sched_yield(); // spin, atomic
  while (sem_trywait(semaphore)); // spin, atomic
  while (!omp_test_lock(other)); // spin, atomic
}

void locked_count(atomic_int *lock, long *sum, int count) {
  for (int i = 0; i < count; i++) {
    while (atomic_exchange(lock, 1)); // spin, atomic
    ++*sum;
    atomic_store_explicit(lock, 0, memory_order_release);
  }
}

volatile long total, bound;

long none_of_these_waits(atomic_int *stop, volatile char *text, double *values) {
  unsigned long value = 1;
  double sum = 0;
  struct timespec now;
  while (!*stop) sharing_work();
  while (!*stop) value = value * 6364136223846793005UL + 1;
  while (!*stop) value ^= value << 13, value ^= value >> 7;
  while (!*stop) sum = sum * 0.5 + 1;
  while (!*stop) ++*values;
  while (!*stop) usleep(10);
  while (!*stop) clock_gettime(CLOCK_MONOTONIC, &now);
  while (!*stop && __builtin_ia32_rdtsc() < value);
  for (volatile int i = 0; i < 1000; i++);
  for (int i = 0; i < 1000; i++) total += i;
  while (total < 1000) total++;
  for (long i = 0; i < bound; i++);
  for (int i = 0; i < 1000; i++) sched_yield();
  while (*text) text++;
  return (long)value + (long)sum;
}

void counts_with_a_way_out(atomic_int *stop, long *odd, long size) {
  for (long i = 0; i < size && !*stop; i++) if (i & 1) odd[i] = i;
}

int sweeps_once(atomic_int *flags, int size) {
  int sum = 0;
  for (int i = 0; i < size; i++) sum += flags[i];
  return sum;
}
