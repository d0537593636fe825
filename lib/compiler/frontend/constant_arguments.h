#pragma once

#include "ir/reach.h"
#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// Sets ArgumentInfo::pays_as_constant for each argument. `reached` is all that the kernel can reach.
void find_constants_that_pay(llvm::Function &kernel, const GlobalSet &reached, KernelInfo &info);

} // namespace rvx::compiler
