// Weighs the ways to vectorise a kernel against each other, and against not doing it.
//
// Legal when: the work-items of a group may run in lockstep, which OpenCL allows unless one waits for another outside a
// barrier. Every candidate means the same as the item function, so the estimates of cost decide only speed.
#include "vectorize/vectorize.h"

#include "vectorize/candidate.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

using namespace llvm;

namespace rvx::compiler {
namespace lanes {
namespace {

constexpr unsigned max_rows = 8;

std::optional<std::string> obstacle(Function &item, const Size3 &local_size, const Machine &machine) {
  if (machine.vlen == 0 || machine.integer_bits == 0)
    return "the device has no vector unit";
  if (local_size == Size3{1, 1, 1})
    return "a work-group has one work-item";
  if (item.hasFnAttribute("rvx-takes-locks"))
    return "it takes locks";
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
  Search(Function &item, const Size3 &local_size, const Machine &machine)
      : item_(item), local_size_(local_size), machine_(machine), best_(make({})),
        without_lanes_(best_->slots_without_lanes) {}

  /// A rewrite that has made invalid IR in any candidate is not to be trusted in the others.
  Vectorized run(const CombineScalars &combine_scalars) {
    const Vectorized result = choose(combine_scalars);
    if (result.function && defect_.empty())
      defect_ = defect_of(*result.function);
    if (defect_.empty())
      return result;
    if (result.function)
      result.function->eraseFromParent();
    return refuse("internal error: " + defect_);
  }

private:
  Vectorized choose(const CombineScalars &combine_scalars) {
    if (best_->kept_vectors)
      consider([](Candidate::Options &options) { options.keep_vectors = false; });
    if (!best_->plan)
      return refuse(best_->refusal);
    if (best_->plan->estimate.has_neighbouring_accesses) {
      if (best_->plan->estimate.forms.contains(Form::Strided))
        consider([](Candidate::Options &options) { options.delay_stores = true; }, costs::more_code_pays);
      if (combine_scalars)
        consider([&](Candidate::Options &options) { options = {true, true, combine_scalars}; }, costs::more_code_pays);
    }
    try_rows();
    if (auto scalarized_loops = best_->find_loops_to_scalarize(); !scalarized_loops.empty())
      consider([&](Candidate::Options &options) { options.scalarized_loops = scalarized_loops; }, HUGE_VAL);
    if (best_->slots() <= without_lanes_)
      return best_->emit();
    Vectorized result = refuse(formatv("an estimated {0:F0} slots a work-item against {1:F0} without ({2})",
                                       best_->slots(), without_lanes_, describe(*best_->plan)));
    if (combines_without_lanes_) {
      ValueToValueMapTy map;
      result.function = CloneFunction(&item_, map);
      delay_stores(*result.function);
      combine_scalars(*result.function);
    }
    return result;
  }

  std::unique_ptr<Candidate> make(Candidate::Options options) {
    auto candidate = std::make_unique<Candidate>(item_, local_size_, machine_, std::move(options));
    if (defect_.empty())
      defect_ = candidate->defect;
    return candidate;
  }

  /// Tries a change to the best candidate so far, and keeps it if it then costs less than `share` of what it did.
  bool consider(function_ref<void(Candidate::Options &)> change, double share = 1) {
    Candidate::Options options = best_->options;
    change(options);
    std::unique_ptr<Candidate> other = make(options);
    if (other->plan &&
        other->slots_without_lanes < (options.combine_scalars ? costs::more_code_pays : 1) * without_lanes_) {
      without_lanes_ = other->slots_without_lanes;
      combines_without_lanes_ = bool(options.combine_scalars);
    }
    const bool wins = other->slots() < share * best_->slots();
    if (wins)
      best_ = std::move(other);
    return wins;
  }

  void try_rows() {
    for (unsigned dimension = 0; dimension < 3 && best_->plan->rows.count == 1 && best_->suits_rows(); ++dimension) {
      if (best_->plan->chunk.dimension() == dimension)
        continue;
      for (Rows rows{dimension, 2}; rows.count <= max_rows && local_size_[dimension] % rows.count == 0; rows.count *= 2)
        if (!consider([&](Candidate::Options &options) { options.rows = rows; }, costs::more_code_pays))
          break;
    }
  }

  Function &item_;
  const Size3 local_size_;
  const Machine machine_;
  std::string defect_;
  std::unique_ptr<Candidate> best_;
  double without_lanes_;
  bool combines_without_lanes_ = false; ///< `without_lanes_` counts on delayed stores and combined scalars
};

} // namespace
} // namespace lanes

Vectorized vectorize(Function &item, const Size3 &local_size, const Target &target,
                     const CombineScalars &combine_scalars) {
  const auto machine = lanes::Machine::of(target, item.getDataLayout());
  if (const auto reason = lanes::obstacle(item, local_size, machine))
    return lanes::refuse(*reason);
  return lanes::Search(item, local_size, machine).run(combine_scalars);
}

} // namespace rvx::compiler
