#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler::lanes {

/// In straight code after merge-rows, such as a stencil's, loads once what several rows load. skew-rows does that for
/// loops.
void share_row_loads(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler::lanes
