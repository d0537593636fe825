#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/PassManager.h>

namespace rvx::compiler {

/// Keeps in a register what one iteration of a loop stores and the next one loads.
bool forward_recurrences(llvm::Function &function, llvm::FunctionAnalysisManager &analyses, const Target &target);

} // namespace rvx::compiler
