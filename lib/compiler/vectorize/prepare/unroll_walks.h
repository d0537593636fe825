#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler::lanes {

/// Hints for the cost model, on a loop that was unrolled and on the loop for the iterations left over. The value of
/// each is the number of copies.
inline constexpr llvm::StringLiteral unrolled_hint = "rvx.loop.unrolled", remainder_hint = "rvx.loop.remainder";

/// Unrolls the loops in which each work-item walks along its own row, so that one strided load can bring several
/// steps' elements as one word. Tells whether there was such a loop.
bool unroll_walks(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler::lanes
