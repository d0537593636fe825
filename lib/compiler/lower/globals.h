// Program-scope variables. Each kernel is a module of its own on the device, so they live in one buffer that all share.
#pragma once

#include "ir/variable_layout.h"

#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// The variables in the buffer: all that can change, and the constants that point to them or that they point to.
/// It looks at no function, so every kernel of a program gets the same answer.
VariableLayout lay_out_globals(llvm::Module &program);

/// Replaces the variables with offsets from `__rvx_program_globals()` in all that the named kernel reaches. If the name
/// is globals_initializer, it first adds that kernel, which gives the variables their initial values.
llvm::Error lower_globals(llvm::Module &program, llvm::StringRef kernel_name);

} // namespace rvx::compiler
