/* Notices data that goes to a device although it has not changed since it last crossed.
 *
 * Reading a whole buffer would cost as much as copying it, so a few words stand for it. */
#include "rt/offload/offload.h"
#include "rt/profile/hash.h"

#include <string.h>

enum { SMALLEST = 4096, SAMPLES = 16, REMEMBERED = 1024 };

static struct crossing { uint64_t buffer, contents; } * crossings;

bool pp_repeats_start(void) {
  crossings = pp_map_wiped(REMEMBERED * sizeof *crossings);
  return crossings != NULL;
}

bool pp_repeats_watch(int64_t size) {
  return size >= SMALLEST;
}

/* The first and last words, and some between. The odd step keeps clear of any one column or field.
 */
static uint64_t fingerprint(const char *bytes, int64_t size) {
  size_t words = (size_t)size / sizeof(uint64_t);
  size_t step = (words / (SAMPLES - 1)) | 1;
  uint64_t hash = 0;
  for (size_t i = 0; i < SAMPLES; i++) {
    uint64_t word = 0;
    size_t at = i + 1 < SAMPLES ? i * step * sizeof word : (size_t)size - sizeof word;
    memcpy(&word, bytes + at, sizeof word);
    hash = pp_hash_word(hash, word);
  }
  return hash | 1;
}

/* Returns whether the buffer had these contents when it last crossed. */
static bool remember(const struct pp_offload *offload, const void *host, int64_t size,
                     uint64_t target, uint64_t contents) {
  const int64_t identity[] = {(intptr_t)host, size, (int64_t)target, (intptr_t)offload->device};
  uint64_t buffer = pp_hash_words(offload->epoch, identity, sizeof identity / sizeof *identity);
  struct crossing *crossing = &crossings[(buffer >> 32) % REMEMBERED];
  pp_offload_lock();
  bool same = crossing->buffer == buffer && crossing->contents == contents;
  *crossing = (struct crossing){buffer, contents};
  pp_offload_unlock();
  return same;
}

void pp_note_upload(struct pp_offload *offload, const void *host, int64_t size, uint64_t target) {
  if (!host || !pp_repeats_watch(size) ||
      !remember(offload, host, size, target, fingerprint(host, size)))
    return;
  pp_add(&offload->figures.repeats, 1);
  pp_add(&offload->figures.repeated_bytes, size);
}

void pp_note_download(const struct pp_offload *offload, const void *host, int64_t size,
                      uint64_t target, bool arrived) {
  if (host && pp_repeats_watch(size))
    remember(offload, host, size, target, arrived ? fingerprint(host, size) : 0);
}
