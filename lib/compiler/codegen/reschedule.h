#pragma once

namespace llvm {
class Pass;
}

namespace rvx::compiler {

enum class Registers { Virtual, Allocated };

/// A machine pass to follow each of LLVM's two schedulers. On a core that issues in order, it reorders the code that
/// runs often. The second time it also sees the spills, the copies and the `vsetvli`s.
llvm::Pass *create_rescheduler(Registers registers);

} // namespace rvx::compiler
