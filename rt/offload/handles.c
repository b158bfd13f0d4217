/* A hash table of notes. A forked child inherits it, so each change is one store. */
#include "rt/offload/handles.h"

#include "rt/offload/offload.h"
#include "rt/profile/hash.h"

#include <string.h>

enum { BUCKETS = 4096 };

struct entry {
  struct entry *next;
  uint64_t handle;
  enum pp_handle_kind kind;
  char note[PP_NOTE_SIZE];
};

static struct entry *buckets[BUCKETS], *unused;
static unsigned made;

/* The link that leads to the entry, or the empty one at the end of its chain. */
static struct entry **find(enum pp_handle_kind kind, uint64_t handle) {
  struct entry **link = &buckets[(pp_hash_word(kind, handle) >> 32) % BUCKETS];
  while (*link && ((*link)->handle != handle || (*link)->kind != kind))
    link = &(*link)->next;
  return link;
}

static void put_back(struct entry *entry) {
  entry->next = unused;
  PP_PUBLISH(unused, entry);
}

bool pp_note_put(enum pp_handle_kind kind, uint64_t handle, const void *note, unsigned size) {
  pp_offload_lock();
  if (!unused && made < PP_MOST_NOTES) {
    made++;
    pp_offload_unlock();
    struct entry *fresh = pp_private_alloc(sizeof *fresh);
    pp_offload_lock();
    if (fresh)
      put_back(fresh);
  }
  struct entry **link = find(kind, handle);
  struct entry *entry = *link;
  if (!entry && (entry = unused)) {
    PP_PUBLISH(unused, entry->next);
    entry->next = NULL;
    entry->handle = handle;
    entry->kind = kind;
  }
  if (entry) {
    memcpy(entry->note, note, size);
    PP_PUBLISH(*link, entry);
  }
  pp_offload_unlock();
  return entry != NULL;
}

static bool read_note(enum pp_handle_kind kind, uint64_t handle, void *note, unsigned size,
                      bool forget) {
  pp_offload_lock();
  struct entry **link = find(kind, handle);
  struct entry *entry = *link;
  if (entry && size)
    memcpy(note, entry->note, size);
  if (entry && forget) {
    PP_PUBLISH(*link, entry->next);
    put_back(entry);
  }
  pp_offload_unlock();
  return entry != NULL;
}

bool pp_note_get(enum pp_handle_kind kind, uint64_t handle, void *note, unsigned size) {
  return read_note(kind, handle, note, size, false);
}

bool pp_note_take(enum pp_handle_kind kind, uint64_t handle, void *note, unsigned size) {
  return read_note(kind, handle, note, size, true);
}
