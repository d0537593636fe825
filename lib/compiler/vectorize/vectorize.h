// The work-item vectoriser: from an item function to a chunk function (see workgroup/primitives.h).
#pragma once

#include "rvx/compiler/types.h"

namespace llvm {
class Function;
}

namespace rvx::compiler {

struct Vectorized {
  llvm::Function *function = nullptr; ///< new, in the same module; null if the kernel is better left as it is
  Size3 chunk{1, 1, 1};               ///< the box of work-items that one call runs; it need not divide the local size
  std::string remark;                 ///< what was done and why, in one line
};

/// Leaves `item` untouched.
Vectorized vectorize(llvm::Function &item, const Size3 &local_size, const Target &target);

/// For after the optimiser, which turns "any lane" into a test of the mask as an integer. That takes RVV several
/// instructions where the reduction takes one.
void restore_mask_tests(llvm::Function &function);

} // namespace rvx::compiler
