// How a chunk moves through a function, given which branches its lanes may disagree on.
#pragma once

#include "vectorize/analysis/block_order.h"

#include <llvm/ADT/BitVector.h>

namespace rvx::compiler::lanes {

/// After a divergent branch, lanes wait at its successors, and the chunk always goes on to the first node in the block
/// order at which lanes may be waiting. So a uniform branch stays a branch, and no block runs without an active lane.
class Divergence {
public:
  struct Exit {
    unsigned next = 0;   ///< where the chunk goes when lanes leave for this successor
    bool merges = false; ///< other lanes may be waiting at the successor already
  };

  struct Step {
    unsigned mask_owner = 0;          ///< the node whose mask this node uses; itself if it needs one of its own
    bool may_be_empty = false;        ///< the chunk may come here with no lane waiting, and must then skip the node
    unsigned next_if_empty = 0;       ///< where it skips to
    bool joins = false;               ///< lanes may arrive by different edges or in different iterations
    bool accumulates = false;         ///< it is an exit of a divergent loop, where lanes gather over the iterations
    bool diverges = false;            ///< its branch is divergent
    llvm::SmallVector<Exit, 2> exits; ///< one for each successor
  };

  Divergence(const BlockOrder &order, llvm::function_ref<bool(const llvm::Value *)> is_uniform);

  const Step &operator[](unsigned node) const { return steps_[node]; }

  /// Whether lanes may leave the loop in different iterations or by different exits.
  bool is_divergent(const llvm::Loop *loop) const { return divergent_loops_.contains(loop); }

private:
  using Nodes = llvm::BitVector;

  void visit(unsigned index, llvm::function_ref<bool(const llvm::Value *)> is_uniform);
  void choose_mask(unsigned index);
  /// The node to run next, out of those at which lanes may be `waiting`. Lanes are known to wait at `certain`.
  unsigned advance(Nodes waiting, std::optional<unsigned> certain);

  const BlockOrder *order_;
  std::vector<Step> steps_;
  std::vector<Nodes> waiting_; ///< for each node, the later ones that may hold lanes while it runs
  std::vector<llvm::SmallVector<const llvm::Loop *, 0>> loops_left_; ///< on the way to each node
  llvm::SmallPtrSet<const llvm::Loop *, 8> divergent_loops_;
};

} // namespace rvx::compiler::lanes
