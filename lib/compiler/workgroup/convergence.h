// Which work-items a sub-group function sees when it is in a loop.
#pragma once

#include <llvm/IR/Module.h>

namespace rvx::compiler {

/// A built-in that does nothing, but that the optimiser must neither copy into the branches before it nor remove.
inline constexpr llvm::StringLiteral iteration_end_builtin = "__rvx_sub_group_round_end";

/// For a module that is as Clang made it, with the names of its blocks: notes what those say about where the source's
/// loops end, and drops the names of all local values.
void note_loop_statements(llvm::Module &module);

/// Keeps each sub-group function in the loops that the source has it in. Call before any inlining or optimisation.
void keep_iterations_apart(llvm::Module &module);

} // namespace rvx::compiler
