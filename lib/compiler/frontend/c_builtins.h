#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// For Clang's output for a device's C file: sets the attributes of ir/device_builtins.h, and ties each function with
/// RVX_VECTOR_FORM to its built-in. Fails on a form that does not fit.
llvm::Error mark_device_builtins(llvm::Module &module);

} // namespace rvx::compiler
