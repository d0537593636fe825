// Just enough of a pass manager for the few LLVM passes that the vectoriser borrows.
#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler::lanes {

void register_analyses(llvm::FunctionAnalysisManager &manager);

template <typename Pass>
void run_pass(Pass pass, llvm::Function &function) {
  llvm::FunctionAnalysisManager manager;
  register_analyses(manager);
  pass.run(function, manager);
}

void remove_dead_code(llvm::Function &function);

} // namespace rvx::compiler::lanes
