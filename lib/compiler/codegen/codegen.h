#pragma once

#include "codegen/machine.h"

namespace rvx::compiler {

struct MachineCode {
  std::string bytes;
  uint64_t stack_bytes = 0; ///< all frames together, which is enough for any calls but recursive ones
};

/// An object file, or its assembly text. It changes `module`.
llvm::Expected<MachineCode> generate_code(llvm::Module &module, const Machine &machine, llvm::CodeGenFileType type);

/// The object file of the run-time helpers, such as memcpy, that `object` calls; empty if it calls none.
llvm::Expected<MachineCode> generate_helpers(llvm::StringRef object, llvm::LLVMContext &context,
                                             const Machine &machine);

} // namespace rvx::compiler
