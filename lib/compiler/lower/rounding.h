#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Module.h>

namespace rvx::compiler {

/// Replaces each operation whose rounding LLVM leaves open with one whose result is defined.
/// It may add calls of built-ins, so the kernel library is linked after it.
void fix_rounding(llvm::Module &module, const Target &target);

} // namespace rvx::compiler
