// The stages from a producer's module to the code generator. Each is a pass itself, under the name in passes.def.
//
// program.bc is a spir64 module: address spaces 0 private, 1 global, 2 constant, 3 local and 4 generic; images,
// samplers and events as plain pointers; line tables always. A device's macros and extensions may have shaped it.
// Built-ins are declared under their SPIR names, and are linked from the kernel library when a kernel is built.
//
// In a lowered kernel, program-scope variables are offsets from `ptr addrspace(1) __rvx_program_globals()`, and printf
// is calls to the library's __rvx_printf_*. These are still undefined, and all that reaches one has been inlined:
// - the work-item and sub-group id and size functions, under their SPIR names;
// - `void __rvx_barrier()`, and the barriers and work-group and sub-group collectives under their SPIR names;
// - `ptr addrspace(1) __rvx_printf_buffer()` and `__rvx_program_globals()`, which read the ArgumentHeader;
// - `void __rvx_abort(i64 x 6)`, which is RVX_ECALL_ABORT, and `i64 __rvx_read_csr(i32 constant)`.
//
// ir/primitives.h describes the item function.
#pragma once

#include "pipeline/compilation.h"

namespace rvx::compiler {

void import_opencl(Compilation &passes, llvm::Module &module);
void import_c(Compilation &passes, llvm::Module &module);
void import_foreign(Compilation &passes, llvm::Module &module);

void lower(Compilation &passes, llvm::Module &module);
void make_item(Compilation &passes, llvm::Module &module);
void make_work_group(Compilation &passes, llvm::Module &module);
void prepare_codegen(Compilation &passes, llvm::Module &module);
void prepare_helpers(Compilation &passes, llvm::Module &module);

void prepare_control_flow(Compilation &passes, llvm::Function &function, llvm::StringRef parameters);
void prepare_loops(Compilation &passes, llvm::Function &function);
void prepare_values(Compilation &passes, llvm::Function &function, llvm::StringRef parameters);
void combine_scalars(Compilation &passes, llvm::Function &function);
void simplify_control_flow(Compilation &passes, llvm::Function &function);
void finish_chunk_function(Compilation &passes, llvm::Function &function);

void prepare_summary(Compilation &passes, llvm::Module &module);
void prepare_part(Compilation &passes, llvm::Module &module, llvm::StringRef parameters);

} // namespace rvx::compiler
