#pragma once

namespace llvm {
class Module;
}

namespace rvx::compiler {

/// Replaces each call of printf in a spir64 module with code that writes a record (rvx/kernel/printf_record.h) to
/// `__rvx_printf_buffer()`, through the kernel library's `__rvx_printf_*`. Returns whether there was any.
bool lower_printf(llvm::Module &module);

} // namespace rvx::compiler
