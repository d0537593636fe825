// Loops that repeat an atomic update until no other work-item has got in between, as the atomic add of floats does.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Loop;
}

namespace rvx::compiler {

/// In a loop's `llvm.loop` metadata: it is a retry loop, whatever its form. rvx-c++ sets it, so kernel images store it.
inline constexpr llvm::StringLiteral lock_free_hint = "rvx.loop.lock_free";

/// Whether the loop ends whenever a work-item runs it undisturbed, so that it waits for nobody. A spin lock is not such
/// a loop: it expects a value of its own choice, and repeats until another work-item has stored that.
bool is_retry_loop(const llvm::Loop &loop);

} // namespace rvx::compiler
