// Gives offsets to variables that share a block of memory: `local` variables, or those at program scope.
#pragma once

#include "ir/primitives.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>

namespace rvx::compiler {

/// Variables placed one after another, each at its alignment.
struct VariableLayout {
  llvm::MapVector<llvm::GlobalVariable *, uint64_t> offsets;
  uint64_t bytes = 0;

  void append(llvm::GlobalVariable &variable) {
    const llvm::DataLayout &data = variable.getParent()->getDataLayout();
    const uint64_t offset = llvm::alignTo(bytes, data.getPreferredAlign(&variable));
    offsets[&variable] = offset;
    bytes = llvm::SaturatingAdd(offset, data.getTypeAllocSize(variable.getValueType()).getFixedValue());
  }
};

/// The module's `local` variables in their order. Leaving some out never makes the layout larger.
inline VariableLayout lay_out_locals(
    llvm::Module &module,
    llvm::function_ref<bool(llvm::GlobalVariable &)> wanted = [](llvm::GlobalVariable &) { return true; }) {
  VariableLayout layout;
  for (llvm::GlobalVariable &variable : module.globals())
    if (variable.getAddressSpace() == LocalSpace && wanted(variable))
      layout.append(variable);
  return layout;
}

} // namespace rvx::compiler
