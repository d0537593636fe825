// Rewrites what LLVM's code generator cannot compile for a device.
#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// LLVM would call a library to check a signed product of more than 64 bits. This multiplies at twice the width
/// instead, and tests whether the result fits.
void expand_checked_products(llvm::Function &function);

/// LLVM's loop vectoriser masks a loop's last iterations by comparing 64-bit counts, which cannot be compiled for a
/// vector unit without 64-bit elements. This compares 32-bit counts instead.
void narrow_tail_masks(llvm::Function &function);

} // namespace rvx::compiler
