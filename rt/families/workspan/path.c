/* The rarer operations on paths. */
#include "rt/families/workspan/path.h"

void pp_shares_clear(struct pp_shares *shares) {
  static const struct pp_shares none;
  pp_shares_copy(shares, &none);
}

void pp_path_start(struct pp_path *path, uint64_t epoch) {
  path->span = path->burdened = 0;
  path->epoch = epoch;
  pp_shares_clear(&path->shares);
}

static unsigned find_share(const struct pp_shares *shares, uint32_t owner) {
#pragma GCC unroll 12
  for (unsigned at = 0; at < PP_PATH_OWNERS; at++)
    if (shares->owners[at] == owner)
      return at;
  return PP_PATH_OWNERS;
}

unsigned pp_share_of(struct pp_shares *shares, uint32_t owner) {
  unsigned at = find_share(shares, owner);
  if (at < PP_PATH_OWNERS)
    return at;
  at = find_share(shares, 0);
  if (at == PP_PATH_OWNERS) {
    at = 0;
    for (unsigned i = 1; i < PP_PATH_OWNERS; i++)
      at = shares->ticks[i] < shares->ticks[at] ? i : at;
  }
  shares->owners[at] = owner;
  shares->ticks[at] = 0;
  return at;
}

void pp_shares_rename(struct pp_shares *shares, uint32_t from, uint32_t to) {
  unsigned at = find_share(shares, from);
  if (at == PP_PATH_OWNERS)
    return;
  int64_t ticks = shares->ticks[at];
  shares->owners[at] = 0;
  shares->ticks[at] = 0;
  shares->ticks[pp_share_of(shares, to)] += ticks;
}

static int64_t divided(int64_t value, int64_t start, int64_t divisor) {
  return value > start ? start + (value - start) / divisor : value;
}

void pp_path_divide(struct pp_path *path, const struct pp_path *start, int64_t divisor) {
  if (divisor <= 1)
    return;
  bool same = path->epoch == start->epoch;
  path->span = divided(path->span, same ? start->span : 0, divisor);
  path->burdened = divided(path->burdened, same ? start->burdened : 0, divisor);
  for (unsigned i = 0; i < PP_PATH_OWNERS; i++) {
    if (!path->shares.owners[i] || (same && path->shares.ticks[i] == start->shares.ticks[i] &&
                                    path->shares.owners[i] == start->shares.owners[i]))
      continue;
    unsigned at = same ? find_share(&start->shares, path->shares.owners[i]) : PP_PATH_OWNERS;
    int64_t before = at < PP_PATH_OWNERS ? start->shares.ticks[at] : 0;
    path->shares.ticks[i] = divided(path->shares.ticks[i], before, divisor);
  }
}
