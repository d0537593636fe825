// The work-item vectoriser: from an item function to a chunk function (see workgroup/primitives.h).
#pragma once

#include "attributes.h"
#include "rvx/compiler/types.h"

#include <functional>

namespace llvm {
class Function;
}

namespace rvx::compiler {

/// Turns like operations on neighbouring elements of one work-item into vector operations, as LLVM's SLP pass does.
using CombineScalars = std::function<void(llvm::Function &)>;

struct Vectorized {
  llvm::Function *function = nullptr; ///< new, in the same module; null if the kernel is better left as it is
  Size3 chunk{1, 1, 1};               ///< the box of work-items that one call runs; it need not divide the local size
  std::string remark;                 ///< what was done and why, in one line
};

/// Leaves `item` untouched.
Vectorized vectorize(llvm::Function &item, const Size3 &local_size, const Target &target,
                     const CombineScalars &combine_scalars = {});

/// Readies a chunk function that has been through the optimiser for the code generator's habits.
void finish_chunk_function(llvm::Function &function);

} // namespace rvx::compiler
