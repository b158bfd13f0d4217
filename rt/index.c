/* A thread's sets of nodes, timings and rows. */
#include "rt/core.h"

enum { FIRST_SLOTS = 32 };

static void put(struct pp_index *index, void *entry, uint64_t hash) {
  while (index->slots[hash & index->mask])
    hash++;
  index->count++;
  PP_FENCE();
  index->slots[hash & index->mask] = entry;
}

bool pp_index_add(struct pp_thread *thread, struct pp_index **index, void *entry,
                  uint64_t (*hash_of)(const void *)) {
  const struct pp_index *old = *index;
  if (!old || old->count > old->mask / 2) {
    uint32_t slots = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
    struct pp_index *larger = pp_thread_alloc(thread, sizeof *larger + slots * sizeof(void *));
    if (!larger)
      return false;
    larger->mask = slots - 1;
    for (uint32_t i = 0; old && i <= old->mask; i++)
      if (old->slots[i])
        put(larger, old->slots[i], hash_of(old->slots[i]));
    PP_PUBLISH(*index, larger);
  }
  put(*index, entry, hash_of(entry));
  return true;
}
