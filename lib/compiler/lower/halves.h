#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// On a device that cannot convert halves, does their arithmetic in floats and integers, which vector lanes can hold.
/// LLVM would call a function before and after each operation. Tells whether there was any.
bool lower_halves(llvm::Function &function, const Target &target);

} // namespace rvx::compiler
