// What a kernel can reach: by calls, by addresses and through initialisers.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

using GlobalSet = llvm::SetVector<llvm::GlobalValue *>;
using FunctionSet = llvm::SetVector<llvm::Function *>;

/// `roots` and all that they refer to. In a lazily loaded module, it reads the bodies that it meets.
llvm::Expected<GlobalSet> reachable_from(llvm::ArrayRef<llvm::GlobalValue *> roots);

/// Deletes all that `roots` do not reach, and finishes the loading of a lazy module.
llvm::Error keep_only_reachable(llvm::Module &module, llvm::ArrayRef<llvm::GlobalValue *> roots);

/// The functions, variables and aliases that `constant` is made of, without looking into those.
GlobalSet globals_in(llvm::Constant &constant);

/// The defined functions that use a value for which `wanted` holds, themselves or through those they call.
FunctionSet functions_reaching(llvm::Module &module, llvm::function_ref<bool(llvm::GlobalValue &)> wanted);

FunctionSet recursive_functions(llvm::Module &module);

} // namespace rvx::compiler
