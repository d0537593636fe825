// The rows of passes.def, as a table.
#pragma once

#include <llvm/IR/PassManager.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

class Compilation;

enum class Unit { Module, Kernel, Item, Function };

struct PassInput {
  Compilation &compilation;
  llvm::Module &module;
  llvm::Function *function = nullptr;                ///< for all but Unit::Module
  llvm::FunctionAnalysisManager *analyses = nullptr; ///< for Unit::Function
  llvm::StringRef parameters;
};

struct PassEntry {
  Unit unit;
  llvm::StringRef name, summary;
  /// Tells whether the IR may have changed.
  llvm::Expected<bool> (*run)(const PassInput &input);

  /// Without the mark of a pass that takes parameters.
  llvm::StringRef plain_name() const { return name.rsplit("<...>").first; }
};

llvm::ArrayRef<PassEntry> all_passes();

/// A pass as a pipeline names it.
struct PassCall {
  const PassEntry *entry;
  std::string parameters;
};

/// Nothing if `text` is none of ours.
std::optional<PassCall> find_pass(llvm::StringRef text);

} // namespace rvx::compiler
