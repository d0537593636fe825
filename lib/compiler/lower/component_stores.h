#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Makes an assignment to some components of a vector in memory store those components and no others.
void narrow_component_stores(llvm::Function &function);

} // namespace rvx::compiler
