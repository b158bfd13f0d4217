/* Why a core does no useful work: the `cause` of lost_time, and of `efficiency` in JSON.
 *
 * X(name, key, words). Keys are stored in profiles. Those from `small_regions` on are never stored:
 * a report tells them from the others. */
#pragma once

#define PP_CAUSES(X)                                                                               \
  X(serial, "serial", "serial code")                                                               \
  X(uneven_loop, "uneven-loop", "uneven loop")                                                     \
  X(uneven_threads, "uneven-threads", "uneven threads")                                            \
  X(stage, "slow-stage", "slow stage or job")                                                      \
  X(scheduling, "scheduling", "scheduling")                                                        \
  X(lock, "lock", "lock")                                                                          \
  X(spin, "spinning", "spinning")                                                                  \
  X(atomic, "contended-atomic", "contended atomic")                                                \
  X(false_sharing, "false-sharing", "false sharing")                                               \
  X(library, "library-contention", "lock in a library")                                            \
  X(io, "io", "blocking I/O")                                                                      \
  X(mpi, "mpi", "MPI")                                                                             \
  X(mpi_startup, "mpi-startup", "MPI's start and end")                                             \
  X(message, "messages", "messages")                                                               \
  X(device, "device", "waiting for a device")                                                      \
  X(binding, "binding", "threads on one core")                                                     \
  X(no_cpu, "no-cpu", "no CPU to be had")                                                          \
  X(idle, "idle", "sleep, or no input")                                                            \
  X(unseen, "unseen", "code without the flag")                                                     \
  X(profiler, "profiler", "profpass itself")                                                       \
  X(unexplained, "unexplained", "unexplained")                                                     \
  X(small_regions, "small-regions", "small regions")                                               \
  X(small_tasks, "small-tasks", "small tasks")                                                     \
  X(uneven_ranks, "uneven-ranks", "uneven ranks")                                                  \
  X(late_sender, "late-sender", "late sender")                                                     \
  X(transfer, "mpi-transfer", "MPI transfer")                                                      \
  X(polling, "mpi-polling", "MPI polling")                                                         \
  X(tiny_messages, "tiny-messages", "tiny messages")                                               \
  X(unsampled, "unsampled", "not sampled")

enum pp_cause {
#define PP_CAUSE(name, key, words) PP_LOST_##name,
  PP_CAUSES(PP_CAUSE)
#undef PP_CAUSE
      PP_CAUSE_COUNT,
  PP_USEFUL = PP_CAUSE_COUNT /* stands beside them in the table `intervals` */
};

#define PP_USEFUL_KEY "useful"

#define PP_CAUSE_KEY(name, key, words) key,

/* Has the divisors 2, 3, 4 and 6: the collectives in a turn of a program's main loop. */
enum { PP_STEP_PHASES = 12 };
