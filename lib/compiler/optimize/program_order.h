#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler {

/// Removes a loop's mark as parallel wherever LLVM's loop vectoriser could use it to change the order of one
/// iteration's accesses. It must run just before that vectoriser.
bool keep_program_order(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler
