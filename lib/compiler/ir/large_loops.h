// The size past which a loop costs too much time to optimise.
#pragma once

namespace llvm {
class Function;
}

namespace rvx::compiler {

/// Hoisting from a larger loop makes so many long-lived values that allocating registers takes quadratic time, and most
/// of them are spilled. LLVM's loop vectoriser takes quadratic time over such a loop's masks.
inline constexpr unsigned max_optimized_blocks = 400;

/// Whether an innermost loop has more blocks than that.
bool has_large_loop(const llvm::Function &function);

} // namespace rvx::compiler
