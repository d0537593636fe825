#pragma once

#include <llvm/IR/Module.h>

namespace rvx::compiler {

/// Replaces the target extension types that Clang gives to images, samplers and events with plain pointers, in the
/// address spaces that SPIR 1.2 has for them.
void lower_opaque_types(llvm::Module &module);

} // namespace rvx::compiler
