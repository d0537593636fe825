#pragma once

#include "vectorize/analysis/walks.h"
#include "vectorize/plan.h"
#include "vectorize/vectorize.h"

#include <map>

namespace rvx::compiler::lanes {

/// One way to vectorise a kernel: a copy of the item function, made fit for lanes, with the best plan for it.
class Candidate {
public:
  /// For each loop, by its number, the count of iterations from which work-items run it alone.
  using LongLoops = std::map<unsigned, unsigned>;

  struct Options {
    bool keep_vectors = true;
    CombineScalars combine_scalars; ///< may be null
    Rows rows;
    LongLoops long_loops;
  };

  Candidate(llvm::Function &item, const Size3 &local_size, const Machine &machine, Options options);
  Candidate(const Candidate &) = delete;
  Candidate &operator=(const Candidate &) = delete;
  ~Candidate();

  double slots() const;
  /// Whether merging rows might pay, and the kernel is small enough to be copied for each.
  bool suits_rows() const;
  /// The loops that are cheaper along their iterations than across lanes, once they are long enough.
  LongLoops find_long_loops() const;
  Vectorized emit() const;

  const Options options;
  std::optional<Plan> plan;
  std::string refusal; ///< why there is no plan
  double slots_without_lanes = 0;
  bool kept_vectors = false;

private:
  void survey();
  bool prepare();

  const Machine machine_;
  llvm::Function *function_ = nullptr;
  llvm::SmallVector<llvm::Function *> helpers_;
  std::vector<Walk> walks_;
  std::optional<BlockOrder> order_;
};

} // namespace rvx::compiler::lanes
