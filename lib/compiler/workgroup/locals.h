// Local memory. Until place_locals, each piece of it is an external global, so that LLVM knows that no two overlap, and
// has to assume that a barrier may read and write each.
#pragma once

#include <llvm/IR/Module.h>

namespace rvx::compiler {

/// Makes the kernel's `local` variables external, and notes the offset of each in an attribute.
void declare_local_variables(llvm::Module &module);

/// Stands for the `local` argument number `index`, whose offset is at `offset` in the argument block.
llvm::GlobalVariable *declare_local_argument(llvm::Module &module, unsigned index, uint64_t offset);

/// The number of the argument that `variable` stands for.
std::optional<unsigned> local_argument_index(const llvm::GlobalVariable &variable);

/// Whether it stands for a `local` variable or argument.
bool is_in_local_memory(const llvm::GlobalVariable &variable);

/// An array that the group shares. It lies on the stack, so it takes none of the application's local memory.
llvm::GlobalVariable *group_scratch(llvm::Module &module, llvm::StringRef purpose, llvm::Type *element, uint64_t count);

/// Gives all of these their addresses. No other function may use them.
void place_locals(llvm::Function &work_group);

} // namespace rvx::compiler
