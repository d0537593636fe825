// The sizes past which a loop or a block costs too much time to optimise.
#pragma once

namespace llvm {
class Function;
}

namespace rvx::compiler {

/// Hoisting from a larger loop makes so many long-lived values that allocating registers takes quadratic time, and most
/// of them are spilled. LLVM's loop vectoriser takes quadratic time over such a loop's masks.
inline constexpr unsigned max_optimized_blocks = 400;

/// Passes that go through all loops of a function take quadratic time over a nest that is deeper than this.
inline constexpr unsigned max_loop_depth = 64;

bool has_deep_nest(const llvm::Function &function);

/// Whether it has such a nest, or an innermost loop of too many blocks.
bool has_large_loop(const llvm::Function &function);

/// Whether a block is too long for the machine scheduler, whose time grows with the square of its length.
bool has_long_block(const llvm::Function &function);

} // namespace rvx::compiler
