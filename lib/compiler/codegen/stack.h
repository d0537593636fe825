// Whether a work-group's private memory fits a hart's stack. An error has the code std::errc::value_too_large.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

llvm::Error check_stack(uint64_t bytes, const Target &target, const Variant &variant);

/// Refuses a variable that cannot fit, before the code generator spends time on it.
llvm::Error check_private_memory(const llvm::Module &module, const Target &target, const Variant &variant);

} // namespace rvx::compiler
