/* Blocks of a few sizes that any thread may take and any other give back, so that memory follows
 * the tasks that are alive. A block is never unmapped. */
#ifndef PP_WORKSPAN_POOL_H
#define PP_WORKSPAN_POOL_H

#include "rt/workspan/path.h"

enum { PP_SMALL_BLOCK = 64, PP_MEDIUM_BLOCK = 192, PP_LARGE_BLOCK = 704, PP_BLOCK_SIZES = 3 };
enum { PP_POOL_BATCH = 64 };

struct pp_block {
  struct pp_block *next, *next_batch;
};

/* One thread's free blocks. */
struct pp_pool {
  struct pp_block *free[PP_BLOCK_SIZES];
  uint32_t count[PP_BLOCK_SIZES];
};

static inline unsigned pp_size_class(size_t size) {
  return size <= PP_SMALL_BLOCK ? 0 : size <= PP_MEDIUM_BLOCK ? 1 : 2;
}

PP_RARE bool pp_pool_fill(struct pp_pool *pool, unsigned size_class);
PP_RARE void pp_pool_drain(struct pp_pool *pool, unsigned size_class);
void pp_pool_forked(void);

/* Not zeroed. Null when memory runs out. */
static inline void *pp_take(struct pp_pool *pool, size_t size) {
  unsigned size_class = pp_size_class(size);
  if (PP_UNLIKELY(!pool->free[size_class]) && !pp_pool_fill(pool, size_class))
    return NULL;
  struct pp_block *block = pool->free[size_class];
  pool->free[size_class] = block->next;
  pool->count[size_class]--;
  return block;
}

static inline void pp_give(struct pp_pool *pool, void *memory, size_t size) {
  unsigned size_class = pp_size_class(size);
  struct pp_block *block = memory;
  block->next = pool->free[size_class];
  pool->free[size_class] = block;
  if (PP_UNLIKELY(++pool->count[size_class] >= 2 * PP_POOL_BATCH))
    pp_pool_drain(pool, size_class);
}

#define PP_TAKE(worker, type)                                                                      \
  ((type *)pp_take(&(worker)->pool,                                                                \
                   sizeof(char[sizeof(type) <= PP_LARGE_BLOCK ? (int)sizeof(type) : -1])))
#define PP_GIVE(worker, object) pp_give(&(worker)->pool, object, sizeof *(object))

#endif
