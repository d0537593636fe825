// How a chunk moves through a function, given which branches its lanes may disagree on.
#pragma once

#include "vectorize/analysis/block_order.h"

#include <set>

namespace rvx::compiler::lanes {

/// The chunk always goes to the first node in the block order that lanes may be waiting at. So a branch that all its
/// lanes agree on stays a branch, and no block runs unless at least one lane is active in it.
class Divergence {
public:
  struct Exit {
    unsigned next = 0;   ///< where the chunk goes when lanes leave for this successor
    bool merges = false; ///< other lanes may be waiting at the successor already
  };

  struct Step {
    unsigned mask_owner = 0; ///< the node whose active lanes are also this node's
    bool may_be_empty = false;
    unsigned next_if_empty = 0;
    bool joins = false;       ///< lanes may arrive by different edges or in different iterations
    bool accumulates = false; ///< it is an exit of a divergent loop
    bool diverges = false;      ///< its branch is divergent
    llvm::SmallVector<Exit, 2> exits;
  };

  Divergence(const BlockOrder &order, llvm::function_ref<bool(const llvm::Value *)> is_uniform);

  const Step &operator[](unsigned node) const { return steps_[node]; }

  /// Whether lanes may leave the loop in different iterations or by different exits.
  bool is_divergent(const llvm::Loop *loop) const { return divergent_loops_.contains(loop); }

private:
  using Nodes = std::set<unsigned>;

  void visit(unsigned index, llvm::function_ref<bool(const llvm::Value *)> is_uniform);
  void choose_mask(unsigned index);
  unsigned advance(Nodes waiting, std::optional<unsigned> certain);

  const BlockOrder *order_;
  std::vector<Step> steps_;
  std::vector<Nodes> waiting_; ///< for each node, the later ones that may hold lanes while it runs
  llvm::SmallPtrSet<const llvm::Loop *, 8> divergent_loops_;
};

} // namespace rvx::compiler::lanes
