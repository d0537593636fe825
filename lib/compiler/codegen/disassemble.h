#pragma once

#include "rvx/compiler/types.h"

#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// Every instruction of a kernel.so. One that LLVM does not know, such as a vendor's, is shown as its bits.
llvm::Expected<Disassembly> disassemble_elf(llvm::StringRef elf);

} // namespace rvx::compiler
