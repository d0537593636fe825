#pragma once

namespace llvm {
class Function;
}

namespace rvx::compiler {

/// Writes on each access which of the others it cannot overlap, for the passes that do not know the kernel's arguments.
void scope_accesses(llvm::Function &work_group);

} // namespace rvx::compiler
