/* Hears when a part of an untied task returns.
 *
 * Each part queues the next and then returns, so the last part may return before an earlier one
 * has. libomp then reports the task's completion on the earlier part's thread, and nothing on the
 * last part's. So the task's routine is replaced with one that ends the strand itself. A stand-in
 * needs nothing but its own number to find the real routine: it works whatever else has failed. */
#include "rt/workspan/openmp.h"

typedef int32_t routine(int32_t thread, void *record);

/* The start of kmp_task_t, which compiled code shares with libomp. */
struct record {
  void *shareds;
  routine *run;
};

/* The numbers are octal. */
// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define STAND_INS(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) \
                     EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
// clang-format on
enum { ROUTINES = 64 };

static routine *routines[ROUTINES];

static struct pp_task *present_task(void) {
  const struct pp_thread *thread = pp_link->table;
  const struct pp_worker *worker = thread ? thread->family[PROFPASS_FAMILY_WORKSPAN] : NULL;
  return worker ? worker->task : NULL;
}

static __attribute__((noinline)) int32_t run_part(int32_t thread, void *record, unsigned number) {
  const struct pp_task *task = present_task();
  int32_t result = __atomic_load_n(&routines[number], __ATOMIC_RELAXED)(thread, record);
  struct pp_worker *worker = task && task == present_task() ? pp_worker_claim() : NULL;
  if (worker) {
    if ((task->flags & PP_TASK_UNTIED) && !task->held) {
      pp_task_leave(worker);
      pp_task_return(worker);
    }
    pp_worker_release(worker);
  }
  return result;
}

#define DEFINE_STAND_IN(number)                                                                    \
  static int32_t stand_in_##number(int32_t thread, void *record) {                                 \
    return run_part(thread, record, number);                                                       \
  }
STAND_INS(DEFINE_STAND_IN)

void pp_watch_untied(void *record) {
#define NAME_STAND_IN(number) stand_in_##number,
  static routine *const stand_ins[ROUTINES] = {STAND_INS(NAME_STAND_IN)};
  struct record *task = record;
  for (unsigned i = 0; i < ROUTINES; i++) {
    routine *known = __atomic_load_n(&routines[i], __ATOMIC_RELAXED);
    if (known == task->run ||
        (!known && (__atomic_compare_exchange_n(&routines[i], &known, task->run, false,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
                    known == task->run))) {
      task->run = stand_ins[i];
      return;
    }
  }
}
