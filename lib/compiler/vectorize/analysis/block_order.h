// The order in which a chunk visits the blocks of a function when its lanes diverge.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace rvx::compiler::lanes {

/// A topological order in which each loop, and all that a block dominates within its loop, is contiguous.
/// The function must be reducible, in loop-simplify form, and without unreachable blocks.
class BlockOrder {
public:
  /// One of three things: a block; the end of a loop, which follows its last block and is where its back edge leads;
  /// or the end of the function, which comes last.
  struct Node {
    llvm::BasicBlock *block = nullptr;
    llvm::Loop *loop = nullptr;
    unsigned parent = 0;         ///< the immediate dominator; for a block after a loop, that loop's preheader
    bool follows_parent = false; ///< every work-item that runs the parent also comes here
    llvm::SmallVector<unsigned, 2> successors;

    bool is_loop_end() const { return !block && loop; }
    bool is_header() const { return block && loop && loop->getHeader() == block; }
  };

  explicit BlockOrder(llvm::Function &function);

  const Node &operator[](unsigned index) const { return nodes_[index]; }
  unsigned size() const { return nodes_.size(); }
  unsigned end() const { return size() - 1; }
  unsigned index_of(const llvm::BasicBlock *block) const { return block_index_.at(block); }
  unsigned end_of_loop(const llvm::Loop *loop) const { return loop_end_index_.at(loop); }

  llvm::Function &function() const { return function_; }
  llvm::LoopInfo &loops() const { return loops_; }
  llvm::DominatorTree &dominators() const { return dominators_; }

private:
  void place_blocks();
  void link();

  llvm::Function &function_;
  mutable llvm::DominatorTree dominators_;
  mutable llvm::LoopInfo loops_;
  std::vector<Node> nodes_;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> block_index_;
  llvm::DenseMap<const llvm::Loop *, unsigned> loop_end_index_;
};

} // namespace rvx::compiler::lanes
