// The order in which a chunk visits the blocks of a function when its lanes part ways.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace rvx::compiler::lanes {

/// A topological order in which each loop, and all that a block dominates within its loop, is contiguous.
/// The function must be reducible, in loop-simplify form, and without unreachable blocks.
class BlockOrder {
public:
  /// A block; or the point after a loop's last block, where back edges lead; or, last of all, the function's end.
  struct Node {
    llvm::BasicBlock *block = nullptr;
    llvm::Loop *loop = nullptr;
    unsigned parent = 0;         ///< the nearest dominator that is not inside a loop which this node is outside of
    bool follows_parent = false; ///< every work-item that runs the parent comes here next or later
    llvm::SmallVector<unsigned, 2> successors;

    bool is_loop_end() const { return !block && loop; }
    bool is_header() const { return block && loop && loop->getHeader() == block; }
  };

  explicit BlockOrder(llvm::Function &function);

  const Node &operator[](unsigned index) const { return nodes_[index]; }
  unsigned size() const { return nodes_.size(); }
  unsigned end() const { return size() - 1; }
  unsigned index_of(const llvm::BasicBlock *block) const { return block_index_.lookup(block); }
  unsigned end_of_loop(const llvm::Loop *loop) const { return loop_end_index_.lookup(loop); }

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
