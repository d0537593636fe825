#pragma once

#include <llvm/IR/DebugInfo.h>

namespace rvx::compiler {

/// The functions and blocks in a module's debug information that have a file. An instruction's file is its scope's.
inline std::vector<llvm::DIScope *> scopes_with_files(const llvm::Module &module) {
  llvm::DebugInfoFinder finder;
  finder.processModule(module);
  std::vector<llvm::DIScope *> scopes;
  llvm::append_range(scopes, finder.subprograms());
  llvm::append_range(scopes, finder.scopes());
  llvm::erase_if(scopes,
                 [](llvm::DIScope *scope) { return !llvm::isa<llvm::DILocalScope>(scope) || !scope->getFile(); });
  return scopes;
}

/// LLVM has no setter for this. The file is the first operand of every scope.
inline void set_file(llvm::DIScope &scope, llvm::DIFile *file) { scope.replaceOperandWith(0, file); }

} // namespace rvx::compiler
