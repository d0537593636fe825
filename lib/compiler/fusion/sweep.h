// A sweep is a kernel that is nothing but one counting loop, such as
//
//   for (i = get_global_id(0); i < n; i += get_global_size(0)) ...
//
// Sweeps whose counters take the same values can share one loop, and only then can values pass between them in
// registers.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// Uses the simplest form of each value, and leaves the loops and branches as the source has them.
void fold_instructions(llvm::Function &kernel);

/// The counter of a kernel whose calls are inlined and whose variables are in registers; null if it is not a sweep.
llvm::PHINode *find_sweep(llvm::Function &kernel);

/// Replaces a sweep by `i1 (its arguments, i64 n)`, which runs iteration n and tells whether there was one.
/// The counter and its step must not be negative or wrap.
llvm::Error split_sweep(llvm::Function &kernel);

} // namespace rvx::compiler
