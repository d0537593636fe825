#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Gives each conversion of a float to an integer one value, however the kernel is optimised, even out of range.
void define_conversions(llvm::Function &function);

} // namespace rvx::compiler
