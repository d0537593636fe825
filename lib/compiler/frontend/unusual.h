#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Whether the function has something for which the back end may find no code: assembly, a type wider than 64 bits, a
/// rare intrinsic and the like. Such a kernel gets a trial compilation when its program is built, so that the build
/// fails and not a launch. A false alarm costs only that time.
bool has_unusual_code(const llvm::Function &function);

} // namespace rvx::compiler
