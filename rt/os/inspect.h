/* How the bare thread looks at the process's other threads, with no signal and none of their help.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On one of glibc's threads, first. Returns false if this system cannot be inspected. */
bool pp_inspect_prepare(void);
/* On the bare thread, before the rest. */
bool pp_inspect_open(void);

/* Copies up to 4 KiB from memory that may have been unmapped. */
bool pp_copy_if_mapped(void *to, uintptr_t from, size_t size);

/* 0 for a thread that is not glibc's, has only just started, or has ended. */
uintptr_t pp_thread_pointer_of(int64_t tid);

/* With the bare thread and any that have ended but are not yet reaped. */
int64_t pp_count_threads(void);
/* All but the bare thread. */
void pp_list_threads(void (*visit)(void *context, int64_t tid), void *context);

/* A thread that is displaced waits for the bare thread's own CPU, and may be the one that had it.
 */
enum pp_thread_state {
  PP_THREAD_RUNNING,
  PP_THREAD_DISPLACED,
  PP_THREAD_QUEUED,
  PP_THREAD_BLOCKED,
  PP_THREAD_ENDED
};

/* Descriptors plus one each, which these keep open while there are few. */
struct pp_thread_files {
  int state, schedule, call;
};

/* `cpu_ns` is its CPU time of a moment ago. */
enum pp_thread_state pp_state_of(int64_t tid, int64_t cpu_ns, struct pp_thread_files *files);
int64_t pp_queued_ns_of(int64_t tid, struct pp_thread_files *files);

/* What a blocked thread waits for, by its system call. */
struct pp_blockage {
  enum {
    PP_ON_UNKNOWN,
    PP_ON_NOTHING, /* it runs again */
    PP_ON_LOCK,    /* one of glibc's, at `address` */
    PP_ON_THREAD,  /* any other futex */
    PP_ON_DISK,    /* or a page, or room to write */
    PP_ON_PIPE,    /* to read; or a child's end */
    PP_ON_REQUEST, /* a socket, a terminal, a poll or a signal */
    PP_ON_CLOCK
  } what;
  uintptr_t address;
};
struct pp_blockage pp_blockage_of(int64_t tid, struct pp_thread_files *files);
void pp_close_thread_files(struct pp_thread_files *files);

/* What the first thread gave to the system call that ended it alone. */
int pp_exit_code_of_first_thread(void);

/* Takes that thread's user and group. Returns false if it still has fewer rights. */
bool pp_follow_rights_of(int64_t tid);

/* Moves the caller to the CPU after `cpu` among those that it may use, and leaves it free to use
 * them all. False if it cannot. */
bool pp_move_to_next_cpu(unsigned *cpu);

/* Asks for punctual wake-ups and a short slice, so that where the cores are busy it need not wait
 * for a thread to block: it would then see too many blocked. */
void pp_ask_for_punctuality(void);
