#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler::lanes {

/// In a loop over a list that is stored by columns, such as `j = neighbours[k * stride + i]`, loads each index one
/// iteration before it is used.
bool load_ahead(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler::lanes
