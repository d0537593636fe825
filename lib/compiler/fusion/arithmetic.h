#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Makes each conversion of a float give a number, even if the float is out of range.
void freeze_conversions(llvm::Function &function);

/// Lets the signed arithmetic that leads to a store wrap, unless an address or a test uses it too. A later part then
/// sees the wrapped bits, as it would have in memory. The variables must be in registers.
void wrap_stored_values(llvm::Function &function);

/// Lets arithmetic on loaded values wrap, unless an index depends on it. The optimiser may learn from an earlier part
/// that a seed is not negative, and would then drop the sign of `(seed * 1103515245 + 12345) >> 16`.
void wrap_loaded_values(llvm::Function &function);

} // namespace rvx::compiler
