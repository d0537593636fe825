#pragma once

#include "memory/workspace.h"
#include "rvx/kmd.h"

namespace rvx::kmd {

/// What a trap or a stop in a launch of `function` means.
rvxFault decode_fault(const rvx_completion &completion, uint64_t function, const Workspace &workspace,
                      unsigned cores_per_cluster);

/// One line on a launch that did not succeed.
std::string describe_failure(rvxStatus status, const rvxFault &fault);

} // namespace rvx::kmd
