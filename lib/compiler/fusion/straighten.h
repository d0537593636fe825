#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// For a part none of whose loops goes round a second time. Those that are not nested become straight code.
void straighten_loops(llvm::Function &kernel);

} // namespace rvx::compiler
