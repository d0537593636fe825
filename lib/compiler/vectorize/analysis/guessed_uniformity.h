#pragma once

#include "ir/uniformity.h"

namespace rvx::compiler::lanes {

/// Uniformity before a chunk is chosen: whatever is computed from a work-item's id or private memory is divergent. This
/// ignores control flow, so it may only guide choices that are right either way.
Uniformity guess_uniformity(llvm::Function &function);

} // namespace rvx::compiler::lanes
