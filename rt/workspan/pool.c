/* Moves batches of blocks between threads, and makes new ones. */
#include "rt/workspan/pool.h"

enum { CACHE_LINE = 64 };

static uint32_t lock;
static struct pp_block *batches[PP_BLOCK_SIZES];

static struct pp_block *new_batch(size_t size) {
  char *memory = pp_private_alloc(PP_POOL_BATCH * size + CACHE_LINE);
  if (!memory)
    return NULL;
  memory += -(uintptr_t)memory % CACHE_LINE;
  for (unsigned i = 1; i < PP_POOL_BATCH; i++)
    ((struct pp_block *)(memory + (i - 1) * size))->next = (struct pp_block *)(memory + i * size);
  return (struct pp_block *)memory;
}

bool pp_pool_fill(struct pp_pool *pool, unsigned size_class) {
  static const size_t sizes[] = {PP_SMALL_BLOCK, PP_MEDIUM_BLOCK, PP_LARGE_BLOCK};
  pp_spin_lock(&lock);
  struct pp_block *batch = batches[size_class];
  if (batch)
    batches[size_class] = batch->next_batch;
  pp_spin_unlock(&lock);
  if (!batch && !(batch = new_batch(sizes[size_class]))) {
    pp_lose(PP_LOSS_LIMIT);
    return false;
  }
  pool->free[size_class] = batch;
  pool->count[size_class] = PP_POOL_BATCH;
  return true;
}

void pp_pool_drain(struct pp_pool *pool, unsigned size_class) {
  struct pp_block *batch = pool->free[size_class];
  struct pp_block *last = batch;
  for (unsigned i = 1; i < PP_POOL_BATCH; i++)
    last = last->next;
  pool->free[size_class] = last->next;
  pool->count[size_class] -= PP_POOL_BATCH;
  last->next = NULL;
  pp_spin_lock(&lock);
  batch->next_batch = batches[size_class];
  batches[size_class] = batch;
  pp_spin_unlock(&lock);
}

void pp_pool_forked(void) {
  lock = 0;
  for (unsigned i = 0; i < PP_BLOCK_SIZES; i++)
    batches[i] = NULL;
}
