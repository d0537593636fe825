// Program-scope variables. Each kernel is a module of its own on the device, so they live in one buffer that all share.
#pragma once

#include "ir/variable_layout.h"

#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// The variables in the buffer: all that can change, and the constants that point to them or that they point to.
/// It looks at no function, so every kernel of a program gets the same answer.
VariableLayout lay_out_globals(llvm::Module &program);

/// Adds the kernel named globals_initializer, which gives the variables their first values.
llvm::Function &add_globals_initializer(llvm::Module &program, const VariableLayout &layout);

/// Replaces the variables with offsets from `__rvx_program_globals()` in all that `kernel` reaches.
llvm::Error lower_globals(llvm::Function &kernel, const VariableLayout &layout);

} // namespace rvx::compiler
