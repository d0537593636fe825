#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Gives a value to each integer division by zero, and to each that overflows.
void define_division(llvm::Function &function);

} // namespace rvx::compiler
