/* Follows the waits that are more than a duration: a condition variable lets go of its mutex, and a
 * barrier has someone who comes last. */
#include "rt/base/lookup.h"
#include "rt/core/process/private.h"
#include "rt/core/process/process.h"
#include "rt/core/store/rows.h"
#include "rt/families/locks/locks.h"
#include "rt/os/clock.h"

#include <string.h>

enum { HELD_FROM, HOLD_FLAGS, INNER, OUTER };

/* `data` is set where the argument is a std::unique_lock, which starts with the mutex's address. */
static const void *mutex_of(const struct pp_hooked_call *hooked) {
  const void *argument = (const void *)hooked->call->args[1];
  return hooked->data ? *(const void *const *)argument : argument;
}

static void before_condition(const struct pp_hooked_call *hooked) {
  struct pp_thread_locks *locks =
      hooked->thread ? hooked->thread->family[PROFPASS_FAMILY_LOCKS] : NULL;
  const struct pp_hold *hold = locks ? pp_find_hold(locks, mutex_of(hooked)) : NULL;
  hooked->scratch[HOLD_FLAGS] = hold ? pp_hold_flags(hold) : 0;
  hooked->scratch[INNER] = hold ? hold->origin.inner : 0;
  hooked->scratch[OUTER] = hold ? hold->origin.outer : 0;
  hooked->scratch[HELD_FROM] = hold ? pp_end_hold(hooked->thread, mutex_of(hooked), 0, 0) : 0;
}

/* The hold goes on, as part of the acquisition that it began with. */
static void after_condition(const struct pp_hooked_call *hooked) {
  struct pp_thread *thread = hooked->thread;
  uint32_t id = (uint32_t)hooked->scratch[HELD_FROM];
  if (!id || !thread || !thread->family[PROFPASS_FAMILY_LOCKS])
    return;
  struct pp_hold *hold = pp_push_hold(thread, mutex_of(hooked), id, false);
  if (!hold)
    return;
  hold->origin = (struct pp_origin){hooked->scratch[INNER], hooked->scratch[OUTER]};
  hold->stamp = hooked->scratch[HOLD_FLAGS] & PP_HOLD_WATCHED;
  struct pp_lock_use *use =
      pp_timing() && pp_recording() ? pp_use_of(thread, id, mutex_of(hooked), false) : NULL;
  if (!use)
    return;
  hold->stamp |= PP_HOLD_TIMED;
  hold->timed = (struct pp_timed_hold){.use = use, .start = pp_now()};
}

enum { BARRIER, TICKET, ARRIVED_AT, MOST_BARRIERS = 256, ROUND_SHIFT = 32 };

static uint64_t hash_of(const void *barrier) {
  return pp_hash_word(0, (uintptr_t)((const struct pp_barrier *)barrier)->address);
}

static struct pp_barrier *find_barrier(const struct pp_index *barriers, const void *address) {
  struct pp_barrier *barrier = NULL;
  PP_EACH_CANDIDATE (barriers, pp_hash_word(0, (uintptr_t)address), barrier)
    if (barrier->address == address)
      break;
  return barrier;
}

static struct pp_barrier *barrier_at(const void *address) {
  struct pp_index **all = &pp_locks_process->barriers;
  const struct pp_index *barriers = __atomic_load_n(all, __ATOMIC_ACQUIRE);
  struct pp_barrier *barrier = find_barrier(barriers, address);
  if (barrier || (barriers && barriers->count >= MOST_BARRIERS))
    return barrier;
  pp_lock();
  if (!(barrier = find_barrier(*all, address)) &&
      (barrier = pp_private_alloc(sizeof *barrier + PP_CACHE_LINE))) {
    barrier->address = address;
    pp_private_index_add(all, barrier, hash_of);
  }
  pp_unlock();
  return barrier;
}

static void before_barrier(const struct pp_hooked_call *hooked) {
  struct pp_barrier *barrier = barrier_at((const void *)hooked->call->args[0]);
  hooked->scratch[BARRIER] = (uintptr_t)barrier;
  if (!barrier)
    return;
  uint64_t ticket = __atomic_fetch_add(&barrier->arrivals, 1, __ATOMIC_ACQ_REL);
  hooked->scratch[TICKET] = ticket;
  hooked->scratch[ARRIVED_AT] = pp_now_if_timing();
  if ((uint32_t)ticket == 0)
    PP_PUBLISH(barrier->first_at[ticket >> ROUND_SHIFT & 1], hooked->scratch[ARRIVED_AT]);
}

/* The first to leave closes the round. Its figures last until the next round is over, which cannot
 * be before every thread has left this one. */
static void after_barrier(const struct pp_hooked_call *hooked) {
  struct pp_barrier *barrier = (struct pp_barrier *)hooked->scratch[BARRIER];
  if (!barrier)
    return;
  uint64_t ticket = hooked->scratch[TICKET];
  uint64_t round = ticket >> ROUND_SHIFT;
  uint64_t arrivals = __atomic_load_n(&barrier->arrivals, __ATOMIC_ACQUIRE);
  while (arrivals >> ROUND_SHIFT == round) {
    PP_PUBLISH(barrier->size[round & 1], (uint32_t)arrivals);
    if (__atomic_compare_exchange_n(&barrier->arrivals, &arrivals, (round + 1) << ROUND_SHIFT,
                                    false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      break;
  }
  uint32_t size = __atomic_load_n(&barrier->size[round & 1], __ATOMIC_ACQUIRE);
  /* A round of one says nothing: the others are in another process, or have no probes. */
  if (size < 2 || (uint32_t)ticket + 1 != size || !hooked->thread || !hooked->id)
    return;
  int64_t late = (int64_t)(hooked->scratch[ARRIVED_AT] -
                           __atomic_load_n(&barrier->first_at[round & 1], __ATOMIC_ACQUIRE));
  struct pp_barrier_arrivals_row *row =
      PP_LIVE_ROW(hooked->thread, barrier_arrivals, hooked->id, 0, 0, 0);
  pp_add(&row->came_last, 1);
  pp_add(&row->imbalance_ns, late > 0 ? late : 0);
}

bool pp_bind_wait(const struct profpass_site *site, struct pp_hook *hook) {
  static const struct wait {
    const char *op_prefix;
    struct pp_hook hook;
  } waits[] = {
      {"pthread_cond_", {before_condition, after_condition, NULL}},
      {"cnd_", {before_condition, after_condition, NULL}},
      {"std::condition_variable::", {before_condition, after_condition, "unique_lock"}},
      {"pthread_barrier_wait", {before_barrier, after_barrier, NULL}},
      {"std::barrier::arrive_and_wait", {before_barrier, after_barrier, NULL}},
  };
  /* By its first template argument. A mutex of the program's own is followed in its own code. */
  static const struct wait waits_on_any[] = {
      {"ISt11unique_lockISt", {before_condition, after_condition, "unique_lock"}},
      {"ISt11shared_lockISt", {before_condition, after_condition, "shared_lock"}},
      {"INS_11unique_lockINS_", {before_condition, after_condition, "unique_lock"}},
      {"INS_11shared_lockINS_", {before_condition, after_condition, "shared_lock"}},
      {"ISt", {before_condition, after_condition, NULL}},
      {"INS_", {before_condition, after_condition, NULL}},
  };
  const struct wait *wait = strstr(site->op, "condition_variable_any")
                                ? PP_LOOK_UP_PREFIX(waits_on_any, strchrnul(site->symbol, 'I'))
                                : PP_LOOK_UP_PREFIX(waits, site->op);
  if (wait)
    *hook = wait->hook;
  return wait != NULL;
}
