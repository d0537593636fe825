// Calls and what they lead to.
#pragma once

#include "ir/reach.h"

namespace rvx::compiler {

inline bool is_kernel(const llvm::Function &function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

/// A function's name and the code of its parameter types: `sin` and `f` for `_Z3sinf`. A symbol that is not mangled, or
/// not at global scope, is all name.
std::pair<llvm::StringRef, llvm::StringRef> split_symbol(llvm::StringRef symbol);

/// `sin` of `_Z3sinf`; empty unless the symbol is mangled and at global scope.
llvm::StringRef overloaded_name(llvm::StringRef symbol);

/// The name in quotes as the user wrote it, for a log.
std::string quoted_name(const llvm::GlobalValue &value);

/// `file:line: ` of the first use of `value` that has one, or nothing.
std::string place_of_use(const llvm::Value &value);

/// Makes each direct call agree with its callee, where they differ in the kinds of pointers or in calling convention.
llvm::Error adapt_calls(llvm::Module &module);

/// An error that names a function of `to_inline` that calls itself.
llvm::Error refuse_recursion(llvm::Module &module, const FunctionSet &to_inline);

} // namespace rvx::compiler
