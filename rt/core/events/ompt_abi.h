/* The part of the OpenMP 5.2 tools interface that is used here, so that building needs no
 * omp-tools.h. test/workspan/other-tool.c holds these numbers to that header. */
#pragma once

#define PP_OMPT_EVENTS(X)                                                                          \
  X(callback_parallel_begin, 3)                                                                    \
  X(callback_parallel_end, 4)                                                                      \
  X(callback_task_create, 5)                                                                       \
  X(callback_task_schedule, 6)                                                                     \
  X(callback_implicit_task, 7)                                                                     \
  X(callback_sync_region_wait, 16)                                                                 \
  X(callback_dependences, 18)                                                                      \
  X(callback_work, 20)                                                                             \
  X(callback_masked, 21)                                                                           \
  X(callback_sync_region, 23)                                                                      \
  X(callback_device_initialize, 12)                                                                \
  X(callback_device_load, 14)                                                                      \
  X(callback_target_emi, 33)                                                                       \
  X(callback_target_data_op_emi, 34)                                                               \
  X(callback_target_submit_emi, 35)

#define PP_OMPT_CONSTANTS(X)                                                                       \
  PP_OMPT_EVENTS(X)                                                                                \
  X(set_always, 5)                                                                                 \
  X(scope_begin, 1)                                                                                \
  X(sync_region_taskwait, 5)                                                                       \
  X(sync_region_taskgroup, 6)                                                                      \
  X(sync_region_reduction, 7)                                                                      \
  X(work_loop, 1)                                                                                  \
  X(work_single_executor, 3)                                                                       \
  X(work_single_other, 4)                                                                          \
  X(work_workshare, 5)                                                                             \
  X(work_distribute, 6)                                                                            \
  X(work_taskloop, 7)                                                                              \
  X(work_scope, 8)                                                                                 \
  X(work_loop_static, 10)                                                                          \
  X(task_initial, 0x1)                                                                             \
  X(task_taskwait, 0x10)                                                                           \
  X(task_undeferred, 0x08000000)                                                                   \
  X(task_untied, 0x10000000)                                                                       \
  X(task_final, 0x20000000)                                                                        \
  X(task_complete, 1)                                                                              \
  X(task_yield, 2)                                                                                 \
  X(task_cancel, 3)                                                                                \
  X(task_detach, 4)                                                                                \
  X(task_early_fulfill, 5)                                                                         \
  X(task_late_fulfill, 6)                                                                          \
  X(task_switch, 7)                                                                                \
  X(taskwait_complete, 8)                                                                          \
  X(dependence_type_in, 1)                                                                         \
  X(dependence_type_mutexinoutset, 4)                                                              \
  X(dependence_type_source, 5)                                                                     \
  X(dependence_type_sink, 6)                                                                       \
  X(dependence_type_inoutset, 7)                                                                   \
  X(dependence_type_out_all_memory, 34)                                                            \
  X(dependence_type_inout_all_memory, 35)

enum {
#define PP_OMPT_CONSTANT(name, value) pp_ompt_##name = (value),
  PP_OMPT_CONSTANTS(PP_OMPT_CONSTANT)
#undef PP_OMPT_CONSTANT
};

/* ompt_data_t: a word that OpenMP keeps for the tool, null at first. */
struct pp_ompt_data {
  void *pointer;
};

struct pp_ompt_dependence {
  struct pp_ompt_data variable;
  int type;
};
