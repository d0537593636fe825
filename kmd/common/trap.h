#pragma once

#include "rvx/kmd.h"
#include "rvx_protocol.h"

namespace rvx::kmd {

/// What only a backend knows of a trap's addresses.
struct TrapPlace {
  bool is_below_stack;   ///< `mtval` is
  bool is_in_buffer;     ///< `mtval` is in memory that the kernel may read, other than a readable guard
  bool is_in_dispatcher; ///< `pc` is
};

/// What a trap or a stop in a launch of `function` means.
rvxFault decode_trap(const rvx_trap &trap, bool was_stopped, TrapPlace place, uint64_t function,
                     unsigned cores_per_cluster);

} // namespace rvx::kmd
