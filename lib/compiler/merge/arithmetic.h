#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Gives a result to each division and conversion in the kernel's module that might lack one in LLVM, where its operand
/// may come from an earlier part. The variables must be in registers.
void define_arithmetic(llvm::Function &kernel);

} // namespace rvx::compiler
