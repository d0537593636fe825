// Rewrites what LLVM's code generator cannot compile for a device.
#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// LLVM would call a library to check a signed product of more than 64 bits. One of twice the width shows the overflow.
void expand_checked_products(llvm::Function &function);

/// LLVM's loop vectoriser masks a loop's tail by 64-bit counts, which it cannot compile without 64-bit elements.
void narrow_tail_masks(llvm::Function &function);

} // namespace rvx::compiler
