#pragma once

#include "ir/machine.h"
#include "ir/pass_runner.h"

namespace rvx::compiler {

/// Makes kernel.so.o and kernel.so, with its line table and stack size. It changes `module`.
llvm::Error compile_and_link(llvm::Module &module, const Machine &machine, PassRunner &passes, bool with_assembly,
                             KernelArtifacts &artifacts);

} // namespace rvx::compiler
