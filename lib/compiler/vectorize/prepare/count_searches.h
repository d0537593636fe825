#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler::lanes {

/// Gives a counter to each loop that takes the same few steps whatever its data are, as a binary search in a table of
/// 16 entries does, and asks for it to be unrolled. Tells whether there was such a loop.
bool count_searches(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler::lanes
