/* The thread that a look displaces may hold a spin lock, or be awaited at a flag, and the others
 * are then soon found spinning. Only the displaced one is seen as it was. So while threads spin,
 * the observer displaces each in turn, and believes the others' spins as far as those bear them
 * out. */
#include "rt/core/observer/spins.h"

#include "rt/base/random.h"
#include "rt/core/observer/places.h"

enum { LOOKS_ON_A_CPU = 2, REMEMBERED_LOOKS = 512 };

static bool spins(const struct pp_watched *thread) {
  const struct pp_code_place *place = pp_place_of(thread->said.marks.place);
  return place && pp_has_activity(place, PROFPASS_ACTIVITY_SPIN);
}

static bool runs_beside(const struct pp_watched *thread) {
  return thread->table && thread->state == PP_THREAD_RUNNING;
}

/* Chance gets the benefit of the doubt. */
static bool is_believed(struct pp_spins *all) {
  const double doubt = 2, margin = 1.1;
  return (double)pp_random_below(&all->random, PP_WHOLE) * all->beside <
         PP_WHOLE * (all->displaced * margin + doubt);
}

void pp_undo_spins(struct pp_watch *watch, const struct pp_look *look) {
  struct pp_spins *all = &watch->spins;
  const struct pp_watched *stopped = NULL;
  int64_t running = 0;
  int64_t spinning = 0;
  PP_EACH_WATCHED (watch, thread) {
    if (!thread->table || !pp_is_ready(thread))
      continue;
    bool in_spin = spins(thread);
    if (thread->is_fair && !in_spin)
      thread->unspun = (struct pp_sample){thread->said.marks.place, thread->site, true};
    if (thread->is_fair && thread->state == PP_THREAD_DISPLACED)
      stopped = thread;
    running += runs_beside(thread);
    spinning += runs_beside(thread) && in_spin;
  }
  all->looks_left -= all->looks_left > 0;
  if (!stopped || !running || look->after_gap)
    return;
  if (spinning)
    all->looks_left = REMEMBERED_LOOKS;
  if (!all->takes_turns)
    return;
  all->displaced += spins(stopped) - all->displaced / REMEMBERED_LOOKS;
  all->beside += (double)spinning / (double)running - all->beside / REMEMBERED_LOOKS;
  PP_EACH_WATCHED (watch, thread) {
    if (!runs_beside(thread) || !thread->unspun.is_fair || !spins(thread) || is_believed(all))
      continue;
    thread->said.marks.place = thread->unspun.place;
    thread->site = thread->unspun.site;
  }
}

bool pp_take_turn(struct pp_watch *watch) {
  struct pp_spins *all = &watch->spins;
  if (all->looks_left && watch->looks % LOOKS_ON_A_CPU)
    return false;
  return all->takes_turns = all->looks_left && pp_move_to_next_cpu(&all->cpu);
}
