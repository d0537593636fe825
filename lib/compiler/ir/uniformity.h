// Uniformity analysis: which values are the same for all of a set of work-items, and which are divergent.
//
// Divergence starts at sources, such as a local id, and spreads to whatever uses a divergent value. The set of
// work-items differs from one client to the next (a work-group, the lanes of a chunk, neighbouring rows), so each
// client gives its own Rules. LLVM's UniformityInfo cannot serve here: it takes its sources from the target, and knows
// nothing of barriers.
#pragma once

#include "ir/flow.h"

#include <llvm/ADT/DenseSet.h>

#include <functional>

namespace rvx::compiler {

class Uniformity {
public:
  struct Rules {
    /// Whether an instruction may differ between the work-items although its operands do not.
    std::function<bool(const llvm::Instruction &)> is_source;

    /// Optional: whether divergence stops at an instruction, because the client knows better what to make of it. Such
    /// an instruction stays uniform until the client calls mark_divergent.
    std::function<bool(const llvm::Instruction &)> is_exempt = nullptr;

    /// Optional: for a block whose branch is divergent, the blocks that work-items may then enter by different edges
    /// or in different iterations. Their phis become divergent. Without it, control flow spreads nothing.
    std::function<BlockSet(llvm::BasicBlock &)> joins_after = nullptr;
  };

  Uniformity(llvm::Function &function, Rules rules);

  bool is_uniform(const llvm::Value *value) const { return !divergent_.contains(value); }
  bool is_divergent(const llvm::Value *value) const { return divergent_.contains(value); }

  /// The exempt instructions that would otherwise be divergent, in the order in which they were found.
  const llvm::SetVector<llvm::Instruction *> &exempted() const { return exempted_; }

  /// Makes an instruction divergent, exempt or not, together with all that depends on it.
  void mark_divergent(llvm::Instruction &instruction);

  /// Call this before erasing an instruction, or a new one at its address would inherit its result.
  void forget(llvm::Instruction &instruction);

private:
  void reach(llvm::Instruction &instruction);
  void propagate();

  Rules rules_;
  llvm::DenseSet<const llvm::Value *> divergent_;
  llvm::SetVector<llvm::Instruction *> exempted_;
  llvm::SmallVector<llvm::Instruction *> pending_; ///< divergent, but their users have not been visited
};

} // namespace rvx::compiler
