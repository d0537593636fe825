// LLVM drops the line of a load that it hoists out of a loop, but a fault there should still name it.
#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

void remember_lines(llvm::Function &function);
void restore_lines(llvm::Function &function);

} // namespace rvx::compiler
