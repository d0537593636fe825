// A sweep is a kernel that is nothing but one counting loop, such as
//
//   for (i = get_global_id(0); i < n; i += get_global_size(0)) ...
//
// Sweeps that count alike can share one loop, and only then can values pass between them in registers.
#pragma once

#include "codegen/machine.h"

#include <llvm/IR/Instructions.h>

namespace rvx::compiler {

/// Inlines calls and puts variables in registers, leaving the loops and branches as the source has them.
void expose_structure(llvm::Function &kernel, const Machine &machine);

/// The counter of a kernel whose structure is exposed; null if it is not a sweep.
llvm::PHINode *find_sweep(llvm::Function &kernel);

/// Replaces a sweep by `i1 (its arguments, i64 n)`, which runs iteration n and tells whether there was one.
/// The counter and its step must not be negative or wrap.
llvm::Function *make_iteration(llvm::Function &kernel, llvm::PHINode &counter);

} // namespace rvx::compiler
