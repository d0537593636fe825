// Estimates, in slots, of what a kernel costs with and without lanes.
#pragma once

#include "vectorize/analysis/cost_table.h"
#include "vectorize/analysis/operations.h"
#include "vectorize/analysis/unit_stride_loops.h"

#include <map>

namespace rvx::compiler::lanes {

double scalar_cost(const llvm::Instruction &instruction);

/// How often each part of a function runs for one work-item, which is a guess unless a loop's count is constant.
class Frequencies {
public:
  Frequencies(const BlockOrder &order, const Device &device);

  /// The probability that a work-item which ran a node's parent comes to the node.
  double probability(unsigned node) const { return probabilities_[node]; }
  /// Whether the node's branch compares a local id itself, as those of reductions and scans do.
  bool tests_local_id(unsigned node) const { return tests_local_id_[node]; }
  double trips(const llvm::Loop *loop) const { return trips_.lookup(loop); }
  bool has_constant_trips(const llvm::Loop *loop) const { return constant_trips_.contains(loop); }
  /// Null if LLVM's loop vectoriser would not take the loop.
  const UnitStrideLoop *unit_stride(const llvm::Loop *loop) const {
    return unit_stride_loops_.contains(loop) ? &unit_stride_loops_.at(loop) : nullptr;
  }

  /// Slots for one work-item when the kernel is left to LLVM's loop vectoriser.
  double cost_without_lanes() const;

private:
  const BlockOrder &order_;
  std::vector<double> probabilities_;
  std::vector<bool> tests_local_id_;
  llvm::DenseMap<const llvm::Loop *, double> trips_;
  llvm::SmallPtrSet<const llvm::Loop *, 4> constant_trips_;
  llvm::DenseMap<const llvm::Loop *, UnitStrideLoop> unit_stride_loops_;
};

struct Estimate {
  double slots = 0;       ///< for one work-item
  unsigned registers = 0; ///< the most that are live at once where it matters
  std::map<Form, unsigned> forms;
  unsigned divergent_branches = 0;
  unsigned field_accesses = 0;            ///< strided ones that move with others, and are not among the forms
  bool has_neighbouring_accesses = false; ///< a block has several strided accesses of one kind
  struct Iteration {
    double slots = 0;                ///< for one work-item, with all lanes busy
    bool may_have_few_lanes = false; ///< the loop may be entered with most lanes inactive
    bool has_varying_trips = false;  ///< lanes leave the loop at times that depend on their data
  };
  llvm::DenseMap<const llvm::Loop *, Iteration> iterations; ///< of the innermost loops
};

Estimate estimate(const Shapes &shapes, const Frequencies &frequencies);

} // namespace rvx::compiler::lanes
