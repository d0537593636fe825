#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Makes each conversion of a float give a number, even if the float is out of range.
void freeze_conversions(llvm::Function &function);

/// Keeps the liberties of relaxed math within one part. A NaN or an infinity is a number to the other parts, and not
/// poison. Arithmetic on a loaded value is not regrouped with what an earlier part did to compute it, so that
/// `t = x + 1e8` and then `y = t - 1e8` still rounds `x`.
void confine_relaxed_math(llvm::Function &function);

/// Lets the signed arithmetic that leads to a store wrap, unless an address or a test uses it too. A later part then
/// sees the wrapped bits, as it would have in memory. The variables must be in registers.
void wrap_stored_values(llvm::Function &function);

/// Lets arithmetic on loaded values wrap, unless an index depends on it. The optimiser may learn from an earlier part
/// that a seed is not negative, and would then drop the sign of `(seed * 1103515245 + 12345) >> 16`.
void wrap_loaded_values(llvm::Function &function);

} // namespace rvx::compiler
