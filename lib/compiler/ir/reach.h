// What a kernel can reach: by calls, by addresses and through initialisers.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

using GlobalSet = llvm::SetVector<llvm::GlobalValue *>;
using FunctionSet = llvm::SetVector<llvm::Function *>;

/// OpenCL lets a kernel call another, but LLVM allows no call with a kernel's convention. Such calls are inlined before
/// any optimiser could treat the mismatch as undefined behaviour.
inline llvm::CallingConv::ID convention_for_calls(llvm::CallingConv::ID callee) {
  return callee == llvm::CallingConv::SPIR_KERNEL ? llvm::CallingConv::SPIR_FUNC : callee;
}

/// `roots` and all that they refer to. In a lazily loaded module, it reads the bodies that it meets.
llvm::Expected<GlobalSet> reachable_from(llvm::ArrayRef<llvm::GlobalValue *> roots);

/// Reads the rest of a lazily loaded module. Use this in place of LLVM's materializeAll, which ends the process on
/// calls of kernels as LLVM 19 and the SPIR-V translator write them.
llvm::Error finish_loading(llvm::Module &module);

/// Deletes all that `roots` do not reach, and finishes the loading of a lazy module.
llvm::Error keep_only_reachable(llvm::Module &module, llvm::ArrayRef<llvm::GlobalValue *> roots);

/// Gives every other definition of the module internal linkage.
void internalize_others(llvm::Function &kernel);

/// The functions, variables and aliases that `constant` is made of, without looking into those.
GlobalSet globals_in(llvm::Constant &constant);

/// The defined functions that use a value that `wanted` accepts, themselves or through those they call.
FunctionSet functions_reaching(llvm::Module &module, llvm::function_ref<bool(llvm::GlobalValue &)> wanted);

FunctionSet recursive_functions(llvm::Module &module);

} // namespace rvx::compiler
