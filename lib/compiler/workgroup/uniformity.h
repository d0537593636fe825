#pragma once

#include "ir/flow.h"

#include <llvm/IR/Instructions.h>

namespace llvm {
class PostDominatorTree;
}

namespace rvx::compiler {

/// Whether `instruction` gives the same result whenever it runs with the same operands during a launch.
bool is_pure(const llvm::Instruction &instruction);

/// Finds the values that are the same in all work-items that wait at a barrier.
class GroupUniformity {
public:
  /// Each barrier is alone in its block.
  GroupUniformity(llvm::Function &function, llvm::ArrayRef<llvm::CallInst *> barriers);

  bool is_uniform(const llvm::Value &value) const { return !varying.contains(&value); }

  /// Whether some work-items might return while others go on to a barrier.
  bool may_return_early() const { return returns_early; }

private:
  void mark(llvm::Instruction &instruction);
  void follow_divergence(llvm::BasicBlock &branch, const llvm::PostDominatorTree &tree);

  BlockSet barrier_blocks, before_barrier, before_return;
  llvm::DenseSet<const llvm::Value *> varying;
  llvm::SmallVector<llvm::Instruction *> pending;
  bool returns_early = false;
};

} // namespace rvx::compiler
