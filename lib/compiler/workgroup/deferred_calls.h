#pragma once

#include <llvm/IR/Module.h>

namespace rvx::compiler {

/// Whether the module has any of the kernel library's deferred functions, which inline-all leaves as calls.
bool has_deferred_functions(const llvm::Module &module);

/// Which of the calls that access an image of unknown format are inlined.
enum class UnknownFormats { Few, All };

/// Inlines the calls of deferred functions. False if there were none.
bool inline_deferred(llvm::Module &module, UnknownFormats unknown_formats);

} // namespace rvx::compiler
