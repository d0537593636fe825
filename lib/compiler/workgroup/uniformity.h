// Uniformity across a whole work-group, at its barriers.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Instructions.h>

namespace rvx::compiler {

/// Whether `instruction` gives the same result whenever it runs with the same operands during a launch.
bool is_pure(const llvm::Instruction &instruction);

/// Finds the values that are the same in all work-items that wait at a barrier.
class GroupUniformity {
public:
  /// Each barrier is alone in its block.
  GroupUniformity(llvm::Function &function, llvm::ArrayRef<llvm::CallInst *> barriers);

  bool is_uniform(const llvm::Value &value) const { return !divergent_.contains(&value); }

  /// Whether some work-items might return while others go on to a barrier.
  bool may_return_early() const { return returns_early_; }

private:
  llvm::DenseSet<const llvm::Value *> divergent_;
  bool returns_early_ = false;
};

/// Splits the function's blocks at its barriers first.
void print_group_uniformity(llvm::raw_ostream &out, llvm::Function &function);

} // namespace rvx::compiler
