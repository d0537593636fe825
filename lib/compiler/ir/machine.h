#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace rvx::compiler {

/// LLVM's model of the device.
struct Machine {
  llvm::TargetMachine *llvm = nullptr; ///< lives as long as the thread
  std::string abi;
  unsigned vlen = 0; ///< 0 if no vector instruction may be used
  bool is_debug = false;
  bool optimizes = true;
  std::string cpu; ///< to tune for; may be empty

  /// Code for debugging is not optimised, whatever `optimize` says.
  static llvm::Expected<Machine> get(const Target &target, const Variant &variant, bool optimize = true);

  /// Makes `module` one for this machine. It may be called again, for functions that were added since.
  void retarget(llvm::Module &module) const;
};

} // namespace rvx::compiler
