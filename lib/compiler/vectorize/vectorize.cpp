#include "vectorize/vectorize.h"

#include "vectorize/emit/chunk_function.h"
#include "vectorize/plan.h"
#include "vectorize/prepare/prepare.h"
#include "workgroup/primitives.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

using namespace llvm;

namespace rvx::compiler {
namespace lanes {
namespace {

// Beyond this, compiling the vector code would take minutes.
constexpr unsigned max_instructions = 60000;
constexpr unsigned max_instructions_for_rows = 600;
constexpr unsigned max_rows = 8;
// More rows mean more code, so they must save this much.
constexpr double rows_pay = 0.93;

/// A copy of the item function, made fit for lanes, with the best plan for it.
class Candidate {
public:
  Candidate(Function &item, const Size3 &local_size, const Machine &machine, bool keep_vectors, Rows rows = {})
      : machine_(machine) {
    ValueToValueMapTy map;
    function_ = CloneFunction(&item, map);
    simplify_control_flow(*function_);
    helpers_ = outline_retry_loops(*function_);
    if (may_wait_for_work_item(*function_)) {
      refusal = "a loop may wait for another work-item";
      return;
    }
    simplify_control_flow(*function_);
    if (rows.count == 1) {
      const BlockOrder original(*function_);
      cost_without_lanes = Frequencies(original).cost_without_lanes(machine);
    } else if (!merge_rows(*function_, rows.dimension, rows.count)) {
      return;
    }

    unmerge_accesses(*function_);
    kept_vectors = split_vectors(*function_, keep_vectors, machine.integer_bits);
    expand_block_moves(*function_);
    lay_out_private_memory(*function_);
    simplify_control_flow(*function_);
    expose_indices(*function_);
    if (function_->getInstructionCount() > max_instructions) {
      refusal = formatv("it has over {0} instructions", max_instructions);
      return;
    }
    order_.emplace(*function_);
    plan = choose_plan(*order_, Frequencies(*order_), local_size, rows, machine);
    if (!plan)
      refusal = "the private memory of several lanes would not fit the stack";
  }

  Candidate(const Candidate &) = delete;
  Candidate &operator=(const Candidate &) = delete;

  ~Candidate() {
    order_.reset();
    function_->eraseFromParent();
    for (Function *helper : helpers_)
      if (helper->use_empty())
        helper->eraseFromParent();
  }

  double slots() const { return plan ? plan->estimate.slots : HUGE_VAL; }

  /// Whether it spends its time in loops, and is small enough to be copied for each of several rows.
  bool suits_rows() const {
    return plan && !order_->loops().empty() && function_->getInstructionCount() <= max_instructions_for_rows &&
           calls_of(*function_, {Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle}).empty();
  }

  Vectorized emit() const {
    Size3 extent = plan->chunk.extent;
    extent[plan->rows.dimension] *= plan->rows.count;
    return {emit_chunk_function(Shapes(*order_, plan->chunk, machine_)), extent, describe(*plan)};
  }

  std::optional<Plan> plan;
  std::string refusal;
  double cost_without_lanes = 0;
  bool kept_vectors = false;

private:
  const Machine machine_;
  Function *function_ = nullptr;
  SmallVector<Function *> helpers_;
  std::optional<BlockOrder> order_;
};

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

Vectorized vectorize_with(Function &item, const Size3 &local_size, const Machine &machine) {
  if (const auto reason = obstacle(item, local_size, machine))
    return refuse(*reason);
  auto best = std::make_unique<Candidate>(item, local_size, machine, true);
  const double without_lanes = best->cost_without_lanes;
  const auto consider = [&](bool keep_vectors, Rows rows, double gain) {
    auto other = std::make_unique<Candidate>(item, local_size, machine, keep_vectors, rows);
    const bool wins = other->slots() < gain * best->slots();
    if (wins)
      best = std::move(other);
    return wins;
  };
  if (best->kept_vectors)
    consider(false, {}, 1);
  if (!best->plan)
    return refuse(best->refusal);
  for (unsigned dimension = 0; dimension < 3 && best->plan->rows.count == 1 && best->suits_rows(); ++dimension)
    for (Rows rows{dimension, 2}; rows.count <= max_rows && local_size[dimension] % rows.count == 0; rows.count *= 2)
      if (best->plan->chunk.dimension() == dimension || !consider(best->kept_vectors, rows, rows_pay))
        break;
  if (best->slots() > without_lanes)
    return refuse(formatv("an estimated {0:F0} slots a work-item against {1:F0} without ({2})", best->slots(),
                          without_lanes, describe(*best->plan)));
  return best->emit();
}

} // namespace
} // namespace lanes

Vectorized vectorize(Function &item, const Size3 &local_size, const Target &target) {
  return lanes::vectorize_with(item, local_size, lanes::Machine::of(target));
}

} // namespace rvx::compiler
