// Loops that repeat an atomic update until no other work-item has got in between, as the atomic add of floats does.
#pragma once

namespace llvm {
class Loop;
}

namespace rvx::compiler {

/// Whether the loop ends whenever a work-item runs it undisturbed, so that it waits for nobody. A spin lock is not such
/// a loop: it expects a value of its own choice, and repeats until another work-item has stored that.
bool is_retry_loop(const llvm::Loop &loop);

} // namespace rvx::compiler
