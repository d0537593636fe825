// What the host and the firmware share. All fields are little-endian.
#ifndef RVX_PROTOCOL_H
#define RVX_PROTOCOL_H

#include <stdint.h>

/// What a work-group function may read about its launch. Each hart has its own; it is constant during a launch.
struct rvx_group_context {
  uint64_t num_groups[3];
  uint64_t local_size[3];
  uint64_t global_offset[3];
  uint64_t work_dim;
  uint64_t local_memory; ///< this hart's local memory, aligned to 128 bytes at least
};

/// `_pocl_kernel_<name>_workgroup`: runs one work-group. `arguments` is read-only and aligned to 128 bytes.
typedef void (*rvx_workgroup_function)(const void *arguments, const struct rvx_group_context *context, uint64_t group_x,
                                       uint64_t group_y, uint64_t group_z);

/// A kernel ends its launch with `ecall`: this number in a7, and six words of detail in a0 to a5.
#define RVX_ECALL_ABORT 1

#endif
