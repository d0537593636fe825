#pragma once

#include "memory/workspace.h"
#include "rvx/kmd.h"

namespace rvx::kmd::ring {

/// What a trap or a stop in a launch of `function` means.
rvxFault decode_fault(const rvx_completion &completion, uint64_t function, const Workspace &workspace,
                      unsigned cores_per_cluster);

} // namespace rvx::kmd::ring
