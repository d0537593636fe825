// From program.bc to kernel.so. Runs in the compiler's own process.
//
// program.bc is a spir64 module, the same for every device: address spaces 0 private, 1 global, 2 constant, 3 local
// and 4 generic; images, samplers and events as plain pointers; line tables always. Built-ins are declared under their
// SPIR names and linked from the kernel library when a kernel is built. In an extracted kernel, program-scope variables
// are offsets from `ptr addrspace(1) __rvx_program_globals()`, and printf is calls to the library's __rvx_printf_*.
//
// The library leaves these undefined, for the work-group stage to lower:
// - the work-item and sub-group id and size functions, under their SPIR names;
// - `void __rvx_barrier()`, and the barriers and work-group and sub-group collectives under their SPIR names;
// - `ptr addrspace(1) __rvx_printf_buffer()` and `__rvx_program_globals()`, which read the ArgumentHeader;
// - `void __rvx_abort(i64 x 6)`, which is RVX_ECALL_ABORT, and `i64 __rvx_read_csr(i32 constant)`.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// Reduces `program` to one kernel, with the built-ins it calls linked in and with every call inlined that reaches
/// one of the functions above. The result is the kernel, still for one work-item and still spir64.
llvm::Expected<llvm::Function *> extract_kernel(llvm::Module &program, llvm::StringRef name, const Target &target);

/// Turns an extracted kernel into `_pocl_kernel_<name>_workgroup`, then optimises, generates code and links.
/// Its `local` variables take the first `info.static_local_bytes`, and its arguments are read from where `info` says.
/// An error with the code std::errc::value_too_large means that the kernel is past a limit of the device.
llvm::Expected<KernelArtifacts> generate_kernel(llvm::Function &kernel, const KernelInfo &info, const Target &target,
                                                const Variant &variant, bool with_assembly);

} // namespace rvx::compiler
