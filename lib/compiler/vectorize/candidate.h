#pragma once

#include "vectorize/analysis/unit_stride_loops.h"
#include "vectorize/plan.h"
#include "vectorize/prepare/prepare.h"
#include "vectorize/vectorize.h"

#include <llvm/ADT/SetVector.h>

#include <map>

namespace rvx::compiler::lanes {

/// The first complaint of LLVM's verifier; empty if it has none.
std::string defect_of(const llvm::Function &function);

/// One way to vectorise a kernel: a copy of the item function, made fit for lanes, with the best plan for it.
class Candidate {
public:
  /// By the number of each innermost loop.
  using ScalarizedLoops = std::map<unsigned, Scalarization>;

  struct Options {
    bool keep_vectors = true;
    bool delay_stores = false;
    bool combine_scalars = false;
    bool unroll_walks = false;
    Rows rows;
    std::optional<Size3> transposed_for; ///< the extent of the chunk along which `local` arrays are laid out
    ScalarizedLoops scalarized_loops;
    std::optional<Chunk> chunk; ///< if it is settled, as it is once loops are scalarised for it
  };

  Candidate(llvm::Function &item, const Size3 &local_size, const Device &device, PassRunner &passes, Options options);
  Candidate(const Candidate &) = delete;
  Candidate &operator=(const Candidate &) = delete;
  ~Candidate();

  double cycles() const;
  /// Whether merging rows might pay, and the kernel is small enough to be copied for each.
  bool suits_rows() const;
  /// The loops that are cheaper for one work-item at a time, once they are long or few lanes come to them.
  ScalarizedLoops find_loops_to_scalarize() const;
  /// Call this last.
  Vectorized emit(PassRunner &passes);

  const Options options;
  std::optional<Plan> plan;
  std::string refusal; ///< why there is no plan
  std::string defect;  ///< what LLVM's verifier found wrong with the prepared function
  bool kept_vectors = false;

private:
  void measure_scalar_code();
  bool prepare(PassRunner &passes);

  const Device device_;
  llvm::Function *function_ = nullptr;
  llvm::SetVector<llvm::Function *> helpers_; ///< the loops that were moved out of it
  struct ScalarLoop {
    double cycles; ///< of one iteration
    std::optional<UnitStrideLoop> unit_stride;
  };
  std::map<unsigned, ScalarLoop> scalar_loops_; ///< by their numbers
  std::optional<BlockOrder> order_;
};

} // namespace rvx::compiler::lanes
