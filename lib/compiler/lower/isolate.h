// The steps that make one kernel of a program stand alone.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// Leaves the kernel as the only visible function. A program may have its own `memcpy` or `logf`, which the library
/// and the code generator must not take for theirs.
void hide_definitions(llvm::Function &kernel);

/// Fails on an array of variable size. Private memory is laid out before the kernel runs, and every later stage relies
/// on that.
llvm::Error refuse_variable_arrays(llvm::Module &module);

/// Defines the built-ins that the kernel's module calls.
llvm::Error link_library_into(llvm::Function &kernel);

/// Inlines the functions that reach a work-item built-in or a `local` variable.
llvm::Error inline_group_calls(llvm::Function &kernel);

} // namespace rvx::compiler
