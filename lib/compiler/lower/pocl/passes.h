// The passes that are PoCL's own, from its lib/llvmopencl.
#pragma once

#include <llvm/IR/Module.h>

namespace rvx::compiler::pocl_passes {

/// Copies the named functions, those they call and every variable of `from`. It must have no recursion and no alias.
void copy_functions(const llvm::Module &from, llvm::Module &to, llvm::ArrayRef<std::string> names);

/// Inlines the kernels that `kernel` calls. No kernel may be recursive.
void inline_kernels(llvm::Function &kernel);

/// Turns sampler constants into their bits.
void handle_samplers(llvm::Function &function);

void move_allocas_to_entry(llvm::Function &function);

} // namespace rvx::compiler::pocl_passes
