#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Makes each integer division by zero a division by one.
void define_division(llvm::Function &function);

} // namespace rvx::compiler
