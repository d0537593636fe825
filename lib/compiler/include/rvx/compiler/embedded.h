#pragma once

#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// Whether the device has less memory than OpenCL's full profile demands, and so has the embedded profile.
inline bool is_embedded(const Target &target) {
  constexpr uint64_t least_local_bytes = 32 << 10, least_buffer_bytes = 32 << 20;
  // A target that is made without a description has no size for its local memory.
  return (target.local_memory_bytes != 0 && target.local_memory_bytes < least_local_bytes) ||
         target.max_buffer_bytes < least_buffer_bytes;
}

} // namespace rvx::compiler
