// Where a kernel's `local` variables lie in the hart's local memory.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>

namespace rvx::compiler {

namespace address_space {
inline constexpr unsigned own = 0, global = 1, constant = 2, local = 3, generic = 4;
} // namespace address_space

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
    if (variable.getAddressSpace() == address_space::local && wanted(variable))
      layout.append(variable);
  return layout;
}

} // namespace rvx::compiler
