// The work-item vectoriser: from an item function to a chunk function (see ir/primitives.h).
#pragma once

#include "ir/pass_runner.h"
#include "rvx/compiler/types.h"

namespace rvx::compiler {

struct Vectorized {
  llvm::Function *function = nullptr; ///< new, in the same module; null if the kernel is better left as it is
  Size3 chunk{1, 1, 1};               ///< the box of work-items that one call runs; it need not divide the local size
  std::string remark;                 ///< what was done and why, in one line
};

/// Leaves `item` untouched, and runs passes only on copies of it.
Vectorized vectorize(llvm::Function &item, const Size3 &local_size, const Target &target, PassRunner &passes);

} // namespace rvx::compiler
