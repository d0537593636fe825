// Innermost loops in which one work-item steps through consecutive elements of memory. LLVM's loop vectoriser makes
// contiguous accesses of those, where lanes of work-items would need strided or indexed ones.
#pragma once

#include "vectorize/chunk.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace rvx::compiler::lanes {

struct UnitStrideLoop {
  double cycles = 0;       ///< for each iteration of the source loop, once LLVM has vectorised it
  unsigned iterations = 0; ///< that one vector iteration covers; those left over run in scalar code
};

/// Nothing if LLVM would not vectorise the loop.
std::optional<UnitStrideLoop> as_unit_stride_loop(llvm::Loop &loop, llvm::ScalarEvolution &evolution,
                                                  const Device &device);

} // namespace rvx::compiler::lanes
