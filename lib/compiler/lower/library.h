// The kernel library: the bitcode files in share/pocl-rvx/kernel. Only the functions that are asked for are read.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// An error if the library is missing or unreadable.
llvm::Error open_library();

bool library_defines(llvm::StringRef name);

/// The symbols of the library that start with `prefix`.
std::vector<llvm::StringRef> library_symbols(llvm::StringRef prefix);

/// Defines every function that `module` declares and the library has, with all that those need, and the functions named
/// in `also`. What is linked in keeps external linkage. It may be called again, also after `module` is retargeted.
llvm::Error link_library(llvm::Module &module, llvm::ArrayRef<llvm::StringRef> also = {});

} // namespace rvx::compiler
