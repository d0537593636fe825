// Weighs the ways to vectorise a kernel against each other, and against not doing it.
//
// Legal when: the work-items of a group may run in lockstep, which OpenCL allows unless one waits for another outside a
// barrier. Every candidate means the same as the item function, so the estimates of cost decide only speed.
#include "vectorize/vectorize.h"

#include "attributes.h"
#include "ir/large_code.h"
#include "vectorize/candidate.h"
#include "vectorize/fallback.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>

#include <cmath>

using namespace llvm;

namespace rvx::compiler {
namespace lanes {
namespace {

/// Each rewrite that is tried takes as long as the first candidate did. A larger kernel gets only those that it needs.
constexpr unsigned max_instructions_for_rewrites = 4000;

std::optional<std::string> obstacle(Function &item, const Size3 &local_size, const Device &device) {
  if (!device.has_vectors())
    return "the device has no vector unit";
  if (local_size == Size3{1, 1, 1})
    return "a work-group has one work-item";
  if (item.hasFnAttribute(takes_locks_attribute))
    return "it takes locks";
  if (has_deep_nest(item))
    return formatv("its loops are over {0} deep", max_loop_depth).str();
  for (Instruction &instruction : instructions(item)) {
    if (const auto *variable = dyn_cast<AllocaInst>(&instruction); variable && !variable->isStaticAlloca())
      return "it allocates private memory at run time";
    if (instruction.isTerminator() && !isa<BranchInst, SwitchInst, ReturnInst, UnreachableInst>(instruction))
      return "it has an indirect jump";
    if (isa<ScalableVectorType>(instruction.getType()))
      return "it has vector code of its own";
  }
  return std::nullopt;
}

Vectorized refuse(const std::string &reason) { return {nullptr, {1, 1, 1}, "no lanes: " + reason}; }

class Search {
public:
  Search(Function &item, const Size3 &local_size, const Device &device, PassRunner &passes)
      : item_(item), local_size_(local_size), device_(device), passes_(passes), best_(make({})) {}

  /// A rewrite that has made invalid IR in any candidate is not to be trusted in the others.
  Vectorized run() {
    Vectorized result = choose();
    if (skipped_rewrites_)
      result.remark += "; to save compile time, fewer rewrites are tried";
    if (result.function && defect_.empty())
      defect_ = defect_of(*result.function);
    if (defect_.empty())
      return result;
    if (result.function)
      result.function->eraseFromParent();
    return refuse("internal error: " + defect_);
  }

private:
  Vectorized choose() {
    if (best_->kept_vectors)
      consider([](Candidate::Options &options) { options.keep_vectors = false; });
    if (!best_->plan)
      return refuse(best_->refusal);
    const bool has_neighbouring_accesses = best_->plan->estimate.has_neighbouring_accesses;
    if (has_neighbouring_accesses) {
      if (best_->plan->estimate.forms.contains(Form::Strided))
        consider([](Candidate::Options &options) { options.delay_stores = true; }, costs::more_code_pays);
      consider([](Candidate::Options &options) { options = {.delay_stores = true, .combine_scalars = true}; },
               costs::more_code_pays);
    }
    try_transposing();
    if (best_->plan->estimate.has_strided_walks)
      consider([](Candidate::Options &options) { options.unroll_walks = true; }, costs::more_code_pays);
    try_rows();
    const double in_lanes = best_->cycles();
    // Tests at run time choose between the copies of such a loop, so they are added whatever the estimate says.
    if (auto scalarized_loops = best_->find_loops_to_scalarize(); !scalarized_loops.empty())
      consider(
          [&](Candidate::Options &options) {
            options.scalarized_loops = scalarized_loops;
            options.chunk = best_->plan->chunk;
          },
          HUGE_VAL);
    Fallback fallback(item_, device_, passes_, has_neighbouring_accesses);
    if (in_lanes <= fallback.cycles())
      return best_->emit(passes_);
    Vectorized result = refuse(formatv("an estimated {0:F0} cycles a work-item against {1:F0} without ({2})", in_lanes,
                                       fallback.cycles(), describe(*best_->plan)));
    result.function = fallback.release();
    return result;
  }

  std::unique_ptr<Candidate> make(Candidate::Options options) {
    auto candidate = std::make_unique<Candidate>(item_, local_size_, device_, passes_, std::move(options));
    if (defect_.empty())
      defect_ = candidate->defect;
    return candidate;
  }

  /// Tries a change to the best candidate so far, and keeps it if it then costs less than `share` of what it did.
  bool consider(function_ref<void(Candidate::Options &)> change, double share = 1) {
    if (share < 1 && item_.getInstructionCount() > max_instructions_for_rewrites) {
      skipped_rewrites_ = true;
      return false;
    }
    Candidate::Options options = best_->options;
    change(options);
    std::unique_ptr<Candidate> other = make(options);
    const bool wins = other->cycles() < share * best_->cycles();
    if (wins)
      best_ = std::move(other);
    return wins;
  }

  void try_transposing() {
    const Chunk chunk = best_->plan->chunk;
    if (best_->plan->estimate.has_strided_locals && chunk.dimension() && chunk.items() >= min_lanes)
      consider([&](Candidate::Options &options) { options.transposed_for = chunk.extent; }, costs::more_code_pays);
  }

  void try_rows() {
    for (unsigned dimension = 0; dimension < 3 && best_->plan->rows.count == 1 && best_->suits_rows(); ++dimension) {
      if (best_->plan->chunk.dimension() == dimension)
        continue;
      for (Rows rows{dimension, 2}; rows.count <= max_rows && local_size_[dimension] % rows.count == 0; rows.count *= 2)
        if (!consider([&](Candidate::Options &options) { options.rows = rows; },
                      rows.count < max_rows ? costs::more_rows_pay : costs::more_code_pays))
          break;
    }
  }

  Function &item_;
  const Size3 local_size_;
  const Device device_;
  PassRunner &passes_;
  std::string defect_;
  std::unique_ptr<Candidate> best_;
  bool skipped_rewrites_ = false;
};

} // namespace
} // namespace lanes

Vectorized vectorize(Function &item, const Size3 &local_size, const Target &target, PassRunner &passes) {
  const auto device = lanes::Device::of(target, item.getDataLayout());
  if (const auto reason = lanes::obstacle(item, local_size, device))
    return lanes::refuse(*reason);
  return lanes::Search(item, local_size, device, passes).run();
}

} // namespace rvx::compiler
