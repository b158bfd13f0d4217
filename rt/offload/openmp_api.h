/* What we use of OMPT, as OpenMP 5.1 has it. See vendor.h. */
#ifndef PP_OFFLOAD_OPENMP_API_H
#define PP_OFFLOAD_OPENMP_API_H

#include "rt/offload/vendor.h"

#define PP_OPENMP_CONSTANTS(X)                                                                     \
  X(ompt_callback_device_initialize, 12)                                                           \
  X(ompt_callback_device_load, 14)                                                                 \
  X(ompt_callback_target_emi, 33)                                                                  \
  X(ompt_callback_target_data_op_emi, 34)                                                          \
  X(ompt_callback_target_submit_emi, 35)                                                           \
  X(ompt_scope_begin, 1)                                                                           \
  X(ompt_scope_end, 2)                                                                             \
  X(ompt_target_data_alloc, 1)                                                                     \
  X(ompt_target_data_transfer_to_device, 2)                                                        \
  X(ompt_target_data_transfer_from_device, 3)                                                      \
  X(ompt_target_data_delete, 4)                                                                    \
  X(ompt_target_data_alloc_async, 17)

enum { PP_OPENMP_CONSTANTS(PP_VENDOR_CONSTANT) };

#endif
