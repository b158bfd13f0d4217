/* A thread that polls inside MPI or OpenMP is somewhere else at each look. So threads are compared
 * from their innermost frame outside such runtimes, outwards. */
#include "utils/profpass/stacks/groups.h"

#include "rt/base/buffer.h"
#include "rt/base/hash.h"
#include "utils/profpass/cli/cli.h"

#include <stdlib.h>
#include <string.h>

/* The call's name without the P of the profiling interface; null for any other frame. */
static const char *mpi_call(const struct pp_frame *frame) {
  const char *name = frame->function + (*frame->function == 'P' || *frame->function == 'p');
  /* Programs do name functions of their own mpi_exchange. */
  bool own = frame->whose == PP_RECORD_FRAME && !pp_starts_with(name, "MPI_");
  return !own && strncasecmp(name, "MPI_", strlen("MPI_")) == 0 ? name : NULL;
}

static bool is_mpi(const struct pp_frame *frame) {
  return mpi_call(frame) ||
         (frame->whose == PP_RECORD_RUNTIME && pp_starts_with(frame->module, "libmpi"));
}

static bool is_openmp(const struct pp_frame *frame) {
  return pp_starts_with(frame->module, "libomp.") || pp_starts_with(frame->module, "libiomp") ||
         pp_starts_with(frame->module, "libgomp") || pp_starts_with(frame->function, "__kmp");
}

/* MPI calls libraries of its own, such as UCX. The result is past the end if all is runtime. */
static size_t find_anchor(const struct pp_stacked_thread *thread) {
  size_t anchor = thread->frame_count;
  for (size_t i = thread->frame_count; i-- > 0 && !is_mpi(&thread->frames[i]);)
    if (thread->frames[i].whose != PP_RECORD_RUNTIME)
      anchor = i;
  return anchor;
}

static uint64_t hash_frame(uint64_t hash, const struct pp_frame *frame, bool with_place) {
  hash = pp_hash_string(pp_hash_string(hash, frame->function), frame->module);
  return !with_place   ? hash
         : frame->line ? pp_hash_word(pp_hash_string(hash, frame->file), (uint64_t)frame->line)
                       : pp_hash_word(hash, frame->offset);
}

bool pp_same_frame(const struct pp_frame *a, const struct pp_frame *b) {
  return hash_frame(0, a, true) == hash_frame(0, b, true);
}

/* Threads that compute in one function are together, whatever their lines. So are the threads of an
 * OpenMP region, though the first came to it by another way. */
static uint64_t key_of(const struct pp_stacked_thread *thread, size_t anchor) {
  enum { STARTING_FRAMES = 3 };
  const struct pp_frame *frames = thread->frames;
  size_t count = thread->frame_count;
  uint64_t key = pp_hash_word(thread->seen.ending, thread->from_live_file);
  if (anchor == count) {
    for (size_t i = count; i-- > 0 && count - i <= STARTING_FRAMES;)
      key = hash_frame(key, &frames[i], false);
    return key;
  }
  if (anchor && mpi_call(&frames[anchor - 1]))
    key = pp_hash_string(key, mpi_call(&frames[anchor - 1]));
  for (size_t i = anchor; i < count && !is_openmp(&frames[i]); i++)
    key = hash_frame(key, &frames[i], i > 0);
  return key;
}

static bool is_background(const struct pp_stacked_thread *thread) {
  for (size_t i = 0; i < thread->frame_count; i++) {
    const struct pp_frame *frame = &thread->frames[i];
    if (frame->whose == PP_RECORD_FRAME && (frame->line || !strstr(frame->module, ".so")))
      return false;
  }
  return thread->seen.tid != thread->process->pid && thread->seen.ending == PP_ENDS_WHOLE;
}

static void find_shared(struct pp_group *group, const struct pp_member *other) {
  const struct pp_member *first = group->members;
  const struct pp_frame *own = first->thread->frames;
  const struct pp_frame *theirs = other->thread->frames;
  size_t in = 0;
  size_t out = 0;
  while (in < first->anchor && in < other->anchor &&
         pp_same_frame(&own[first->anchor - in - 1], &theirs[other->anchor - in - 1]))
    in++;
  /* The anchor itself may differ, if it is the innermost frame. */
  size_t differs = first->anchor < first->thread->frame_count &&
                   other->anchor < other->thread->frame_count &&
                   !pp_same_frame(&own[first->anchor], &theirs[other->anchor]);
  for (out = differs; first->anchor + out < first->thread->frame_count &&
                      other->anchor + out < other->thread->frame_count &&
                      pp_same_frame(&own[first->anchor + out], &theirs[other->anchor + out]);)
    out++;
  if (first->anchor - in + differs > group->shared_first)
    group->shared_first = first->anchor - in + differs;
  if (first->anchor + out < group->shared_end)
    group->shared_end = first->anchor + out;
}

static bool waits_for_others(const struct pp_member *member) {
  const struct pp_frame *frames = member->thread->frames;
  for (size_t i = 0; i < member->anchor; i++)
    if (is_mpi(&frames[i]) || strcasestr(frames[i].function, "barrier"))
      return true;
  return member->thread->wait;
}

static struct pp_group make_group(const struct pp_member *members, size_t count) {
  struct pp_group group = {members, count, .shared_end = members->thread->frame_count,
                           .background = true, .awaited = true};
  for (const struct pp_member *member = members; member < members + count; member++) {
    const struct pp_stacked_thread *thread = member->thread;
    find_shared(&group, member);
    group.background &= is_background(thread);
    group.deadlocked |= thread->deadlocked;
    group.awaited &= thread->is_awaited;
    group.waiting |= waits_for_others(member);
  }
  return group;
}

#define ORDER(a, b)                                                                                \
  if ((a) != (b))                                                                                  \
  return (a) < (b) ? -1 : 1

static int by_thread(const struct pp_stacked_thread *a, const struct pp_stacked_thread *b) {
  ORDER(a->process, b->process);
  ORDER((uint64_t)a->number, (uint64_t)b->number);
  ORDER(a->seen.tid, b->seen.tid);
  return 0;
}

static int by_key(const void *first, const void *second) {
  const struct pp_member *a = first;
  const struct pp_member *b = second;
  ORDER(a->key, b->key);
  return by_thread(a->thread, b->thread);
}

static int odd_first(const void *first, const void *second) {
  const struct pp_group *a = first;
  const struct pp_group *b = second;
  ORDER(!a->deadlocked, !b->deadlocked);
  ORDER(a->background, b->background);
  ORDER(a->waiting, b->waiting);
  ORDER(!a->awaited, !b->awaited);
  ORDER(a->count, b->count);
  return by_thread(a->members->thread, b->members->thread);
}

size_t pp_group_threads(const struct pp_stacks *stacks, bool each, struct pp_group **groups) {
  size_t total = 0;
  PP_EACH_PROCESS (stacks, process)
    total += process->count;
  struct pp_member *members = pp_need(calloc(total + 1, sizeof *members));
  *groups = pp_need(calloc(total + 1, sizeof **groups));
  struct pp_member *member = members;
  PP_EACH_PROCESS (stacks, process) {
    PP_EACH_THREAD (process, thread) {
      size_t anchor = find_anchor(thread);
      *member++ = (struct pp_member){thread, anchor, key_of(thread, anchor)};
    }
  }
  qsort(members, total, sizeof *members, by_key);
  size_t count = 0;
  for (size_t first = 0, end = 0; first < total; first = end) {
    for (end = first + 1; !each && end < total && members[end].key == members[first].key;)
      end++;
    (*groups)[count++] = make_group(members + first, end - first);
  }
  qsort(*groups, count, sizeof **groups, odd_first);
  return count;
}
