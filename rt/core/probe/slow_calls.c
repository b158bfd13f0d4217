/* Tells the families of slow calls.
 *
 * After a system call the caches are cold, and telling costs several times as much as timing. So a
 * thread that is over its budget tells of one call in each stretch of a context's time, which then
 * stands for the stretch. A call that is longer than a stretch stands for itself. The waits that
 * went untold are summed in the thread's `untold_ticks`. */
#include "rt/core/probe/slow_calls.h"

#include "rt/core/events/events.h"
#include "rt/core/probe/budget.h"
#include "rt/core/store/sites.h"
#include "rt/profile/meaning.h"

enum { STRETCH_NS = 400000 };

/* No strand runs through these, so they have nothing to leave out of one. */
static bool is_openmps_own(const struct pp_site_key *site) {
  return site->api == PROFPASS_API_OPENMP &&
         (site->kind == PROFPASS_KIND_SPAWN || site->activity == PROFPASS_ACTIVITY_BARRIER);
}

/* A wait inside another would be summed twice. */
static bool may_go_untold(const struct pp_node *node, const struct pp_site_key *site) {
  if (is_openmps_own(site))
    return true;
  if (site->api != PROFPASS_API_SOCKETS && site->api != PROFPASS_API_FILES &&
      site->kind != PROFPASS_KIND_LOCK)
    return false;
  for (node = node->parent; node->parent; node = node->parent) {
    uint32_t kind = pp_site_key(node->head.id)->kind;
    if (kind != PROFPASS_KIND_FUNCTION && kind != PROFPASS_KIND_REGION &&
        kind != PROFPASS_KIND_SPAWN)
      return false;
  }
  return site->api != PROFPASS_API_NONE;
}

void pp_tell_of_slow_call(struct pp_thread *thread, const struct pp_frame *frame, uint64_t ticks,
                          uint64_t now) {
  struct pp_node *node = frame->node;
  const struct pp_site_key *site = pp_site_key(node->head.id);
  uint64_t stretch = thread->long_ticks * (STRETCH_NS / PP_LONG_CALL_NS);
  uint64_t weight = ticks;
  if (ticks < stretch) {
    /* This call has ended a stretch, and what is left of it begins the next. */
    uint64_t rest = node->until_told ? ticks - (uint64_t)node->until_told : 0;
    bool goes_on = pp_is_over_budget(thread, now) && may_go_untold(node, site);
    weight = !node->until_told ? ticks : goes_on ? stretch : stretch + rest;
    node->until_told = goes_on ? (int64_t)(stretch - rest) : 0;
    node->head.flags |= pp_is_file_io(site->api) || is_openmps_own(site) ? 0 : PP_NODE_WAITS;
  }
  PP_TELL(slow_call, thread, frame, ticks, weight);
}
