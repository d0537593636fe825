// Estimates, in slots, of what a kernel costs with and without lanes.
#pragma once

#include "vectorize/analysis/operations.h"

#include <map>

namespace rvx::compiler::lanes {

double scalar_cost(const llvm::Instruction &instruction);

/// How often each part of a function runs for one work-item, which is a guess unless a loop's count is constant.
class Frequencies {
public:
  explicit Frequencies(const BlockOrder &order);

  /// The chance that a work-item which ran a node's parent comes to the node.
  double chance(unsigned node) const { return chances_[node]; }
  double trips(const llvm::Loop *loop) const { return trips_.lookup(loop); }

  /// Slots for one work-item when the kernel is left to LLVM's loop vectoriser.
  double cost_without_lanes(const Machine &machine) const;

private:
  const BlockOrder &order_;
  std::vector<double> chances_;
  llvm::DenseMap<const llvm::Loop *, double> trips_;
  llvm::DenseMap<const llvm::Loop *, unsigned> vectorizable_bits_; ///< the widest element, of loops that LLVM takes
};

struct Estimate {
  double slots = 0;       ///< for one work-item
  unsigned registers = 0; ///< the most that are live at once where it matters
  std::map<Form, unsigned> forms;
  unsigned divergent_branches = 0;
};

Estimate estimate(const Shapes &shapes, const Frequencies &frequencies);

} // namespace rvx::compiler::lanes
