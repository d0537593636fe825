#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Whether the function has something for which the back end may find no code: assembly, a type wider than 64 bits, a
/// rare intrinsic and the like. The list errs on the safe side, since a kernel that it names is merely compiled once
/// more.
bool has_unusual_code(const llvm::Function &function);

} // namespace rvx::compiler
