// LLVM's pass pipelines.
#pragma once

#include "codegen/machine.h"

namespace rvx::compiler {

/// Puts variables in registers and does nothing else, so that every access that the source has is still there.
void promote_variables(llvm::Module &module, const Machine &machine);

/// Simplifies the item function. It makes no vector code, and unrolls only loops that then vanish.
void optimize_item(llvm::Module &module, const Machine &machine);

/// Runs LLVM's SLP vectoriser on one function.
void combine_scalars(llvm::Function &function, const Machine &machine);

/// Moves loads of `constant` arguments out of the loops of a work-group function, and moves no load later.
/// Legal when reads_constants_first held for the item function: a write that such a load then passes is another
/// work-item's, with no barrier in between, so it would be a race if it were to the same place.
void hoist_constant_loads(llvm::Function &work_group, const Machine &machine);

/// Optimises the work-group function in full, with or without LLVM's own vectorisers.
void optimize_work_group(llvm::Module &module, const Machine &machine, bool with_llvm_vectorizers);

} // namespace rvx::compiler
