/* Finds a thread's launch by its handle, or by the state of its std::async future. */
#include "rt/profile/hash.h"
#include "rt/workspan/threads.h"

enum { CHAINS = 256 };

static uint32_t lock;
static struct pp_launch *chains[PP_LAUNCH_KEYS][CHAINS];

static struct pp_launch **place_of(unsigned key, uintptr_t value) {
  struct pp_launch **place = &chains[key][pp_hash_word(0, value) % CHAINS];
  while (*place && (*place)->keys[key] != value)
    place = &(*place)->next[key];
  return place;
}

void pp_launch_drop(struct pp_worker *worker, struct pp_launch *launch) {
  if (__atomic_sub_fetch(&launch->end.references, 1, __ATOMIC_ACQ_REL) == 0)
    PP_GIVE(worker, launch);
}

/* Each chain that holds a launch has a reference to it. */
static void unlink_at(struct pp_worker *worker, struct pp_launch **place, unsigned key) {
  struct pp_launch *launch = *place;
  *place = launch->next[key];
  pp_launch_drop(worker, launch);
}

void pp_launch_list(struct pp_worker *worker, struct pp_launch *launch, const uintptr_t *handle) {
  pp_spin_lock(&lock);
  if (!launch->listed)
    launch->keys[PP_BY_HANDLE] = *handle;
  for (unsigned key = 0; !launch->listed && key < PP_LAUNCH_KEYS; key++) {
    if (!launch->keys[key])
      continue;
    struct pp_launch **place = place_of(key, launch->keys[key]);
    if (*place)
      unlink_at(worker, place, key);
    __atomic_fetch_add(&launch->end.references, 1, __ATOMIC_RELAXED);
    launch->next[key] = *place;
    *place = launch;
  }
  launch->listed = true;
  pp_spin_unlock(&lock);
}

struct pp_launch *pp_launch_find(enum pp_launch_key key, uintptr_t value) {
  pp_spin_lock(&lock);
  struct pp_launch *launch = *place_of(key, value);
  if (launch)
    __atomic_fetch_add(&launch->end.references, 1, __ATOMIC_RELAXED);
  pp_spin_unlock(&lock);
  return launch;
}

void pp_launch_unlist(struct pp_worker *worker, struct pp_launch *launch) {
  pp_spin_lock(&lock);
  for (unsigned key = 0; key < PP_LAUNCH_KEYS; key++) {
    struct pp_launch **place = place_of(key, launch->keys[key]);
    if (*place == launch)
      unlink_at(worker, place, key);
  }
  pp_spin_unlock(&lock);
}

void pp_launches_forked(void) {
  lock = 0;
  for (unsigned key = 0; key < PP_LAUNCH_KEYS; key++)
    for (unsigned i = 0; i < CHAINS; i++)
      chains[key][i] = NULL;
}
