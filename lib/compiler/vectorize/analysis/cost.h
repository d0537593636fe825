// Estimates, in cycles, of what a kernel costs with and without lanes.
#pragma once

#include "vectorize/analysis/cost_table.h"
#include "vectorize/analysis/operations.h"
#include "vectorize/analysis/unit_stride_loops.h"

#include <map>

namespace rvx::compiler::lanes {

/// How often each part of a function runs for one work-item, which is a guess unless a loop's count is constant.
class Frequencies {
public:
  Frequencies(const BlockOrder &order, const Device &device);

  /// The probability that a work-item which ran a node's parent comes to the node.
  double probability(unsigned node) const { return probabilities_[node]; }
  /// How often one work-item runs the node.
  double runs(unsigned node) const { return runs_[node]; }
  /// Whether the node's branch compares a local id itself, as those of reductions and scans do.
  bool tests_local_id(unsigned node) const { return tests_local_id_[node]; }
  double trips(const llvm::Loop *loop) const { return trips_.lookup(loop); }
  bool has_constant_trips(const llvm::Loop *loop) const { return constant_trips_.contains(loop); }
  /// Null if LLVM's loop vectoriser would not take the loop, or would not make it faster.
  const UnitStrideLoop *unit_stride(const llvm::Loop *loop) const {
    return unit_stride_loops_.contains(loop) ? &unit_stride_loops_.at(loop) : nullptr;
  }

  /// Whether LLVM will compute it once for the group, before the loops over work-items.
  bool is_hoisted(const llvm::Instruction &instruction) const { return hoisted_.contains(&instruction); }

  /// Of one iteration of an innermost loop, and of one work-item, when the kernel has no lanes.
  double scalar_cycles(const llvm::Loop &loop) const;
  double cycles_without_lanes() const;

private:
  double scalar_cycles(const llvm::BasicBlock &block) const;

  const BlockOrder &order_;
  const Device device_;
  std::vector<double> probabilities_, runs_;
  llvm::SmallPtrSet<const llvm::Value *, 16> hoisted_;
  std::vector<bool> tests_local_id_;
  llvm::DenseMap<const llvm::Loop *, double> trips_;
  llvm::SmallPtrSet<const llvm::Loop *, 4> constant_trips_;
  llvm::DenseMap<const llvm::Loop *, UnitStrideLoop> unit_stride_loops_;
};

struct Estimate {
  double cycles = 0;      ///< for one work-item
  unsigned registers = 0; ///< the most that are live at once where it matters
  std::map<Form, unsigned> forms;
  unsigned divergent_branches = 0;
  unsigned field_accesses = 0;            ///< strided ones that move with others, and are not among the forms
  bool has_neighbouring_accesses = false; ///< a block has several strided accesses of one kind
  bool has_strided_locals = false;
  bool has_strided_walks = false; ///< a loop has a strided load
  struct Iteration {
    double cycles = 0;               ///< for one work-item, with all lanes busy
    bool may_have_few_lanes = false; ///< the loop may be entered with most lanes inactive
    bool has_varying_trips = false;  ///< lanes leave the loop at times that depend on their data
    double vector_values = 0;        ///< that a scalar copy of the loop would take or give
    bool gains_from_unrolling = false;
  };
  llvm::DenseMap<const llvm::Loop *, Iteration> iterations; ///< of the innermost loops
};

Estimate estimate(const Shapes &shapes, const Frequencies &frequencies);

} // namespace rvx::compiler::lanes
