// Emits the code that finds which buffer, allocation or variable a pointer belongs to.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/IRBuilder.h>

namespace rvx::compiler {

class Objects {
public:
  /// The fields of a CheckRange, and the name as in a CheckFailure.
  using Bounds = std::array<llvm::Value *, 4>;

  Objects(llvm::Function &function, const KernelInfo &info, llvm::IRBuilderBase &builder);

  /// The object that `pointer` is derived from or, where that is not known, the one that begins nearest below it.
  Bounds around(llvm::Value *pointer);

private:
  llvm::Value *table_entry(uint64_t offset);
  llvm::Value *argument_range(unsigned index);
  llvm::Value *read(llvm::Value *record, uint64_t offset);
  Bounds read_range(llvm::Value *range, llvm::Value *name);
  llvm::Value *address(llvm::Value *pointer);
  llvm::Value *name(const llvm::Twine &text);
  llvm::Value *argument_name(unsigned index);
  Bounds variable_bounds(llvm::GlobalVariable &variable);
  Bounds object_bounds(llvm::Value &object);
  Bounds bounds_of(llvm::Value *pointer);
  Bounds nearest_object(llvm::Value *pointer, llvm::Value *start);

  llvm::Function &function;
  llvm::Module &module;
  const KernelInfo &info;
  llvm::IRBuilderBase &builder;
  llvm::SmallVector<llvm::GlobalVariable *> variables;
  llvm::DenseMap<llvm::Value *, Bounds> known;
  llvm::Function *search = nullptr;
};

} // namespace rvx::compiler
