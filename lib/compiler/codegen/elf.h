// Reading and linking the files that code generation writes.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// The symbols that an object file needs and the linker does not itself provide.
llvm::Expected<std::vector<std::string>> undefined_symbols(llvm::StringRef object);

/// Links kernel.so. Empty objects are left out.
llvm::Expected<std::string> link_objects(llvm::ArrayRef<llvm::StringRef> objects);

/// Fills in `files` and `lines` from the DWARF in `elf`.
llvm::Error read_line_table(KernelCode &code);

} // namespace rvx::compiler
