#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler {

/// Unrolls each short innermost loop whose counter is compared with a constant, as in a reduction's `local_id < 16`.
/// Most of its copies then fold away.
bool unroll_decided_loops(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Tests before an innermost loop whether its likely branches will be taken in every iteration. If so, a copy without
/// those branches runs.
bool hoist_guards(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Has LLVM unroll each short loop of vector code without branches, so that one iteration's loads can be scheduled
/// among the arithmetic of the one before.
bool overlap_iterations(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler
