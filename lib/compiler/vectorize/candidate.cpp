#include "vectorize/candidate.h"

#include "ir/primitives.h"
#include "ir/waiting.h"
#include "vectorize/analysis/barriers.h"
#include "vectorize/emit/chunk_function.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

// Beyond this, compiling the vector code would take minutes.
constexpr unsigned max_instructions = 60000;
constexpr unsigned max_instructions_for_rows = 600;

// An iteration in lanes that costs less than this many scalar ones loses little when few lanes are left.
constexpr unsigned fewest_lanes_worth_counting = 4;
constexpr StringLiteral loop_number = "rvx.loop";

} // namespace

std::string defect_of(const Function &function) {
  std::string log;
  raw_string_ostream stream(log);
  verifyFunction(function, &stream);
  return log.substr(0, log.find('\n'));
}

Candidate::Candidate(Function &item, const Size3 &local_size, const Machine &machine, Options chosen)
    : options(std::move(chosen)), machine_(machine) {
  ValueToValueMapTy map;
  function_ = CloneFunction(&item, map);
  if (!prepare())
    return;
  order_.emplace(*function_);
  plan = choose_plan(*order_, Frequencies(*order_, machine), local_size, options.rows, machine);
  if (!plan) {
    refusal = "the private memory of several lanes would not fit the stack";
  } else if (may_reach_barrier_out_of_step(Shapes(*order_, plan->chunk, machine))) {
    refusal = "work-items may come to a barrier in different iterations of a loop";
    plan.reset();
  }
}

Candidate::~Candidate() {
  order_.reset();
  function_->eraseFromParent();
  for (Function *helper : helpers_)
    if (helper->use_empty())
      helper->eraseFromParent();
}

/// Looks at the kernel as LLVM's own vectorisers would.
void Candidate::measure_scalar_code() {
  SmallVector<BasicBlock *> headers;
  {
    const BlockOrder order(*function_);
    const Frequencies frequencies(order, machine_);
    slots_without_lanes = frequencies.cost_without_lanes();
    for (Loop *loop : order.loops().getLoopsInPreorder()) {
      if (!loop->isInnermost())
        continue;
      Constant *number = ConstantInt::get(Type::getInt32Ty(function_->getContext()), headers.size());
      loop->getLoopLatch()->getTerminator()->setMetadata(
          loop_number, MDNode::get(function_->getContext(), ConstantAsMetadata::get(number)));
      headers.push_back(loop->getHeader());
      ScalarLoop &scalar = scalar_loops_.emplace_back(ScalarLoop{1});
      for (BasicBlock *block : loop->blocks())
        for (Instruction &instruction : *block)
          scalar.slots += scalar_cost(instruction);
      if (frequencies.unit_stride(loop) && !frequencies.has_constant_trips(loop))
        scalar.unit_stride = *frequencies.unit_stride(loop);
    }
  }
  for (const auto &[number, when] : options.scalarized_loops)
    if (const auto copies = scalarize_loop(*headers[number], when); !copies.empty()) {
      append_range(helpers_, copies);
      simplify_control_flow(*function_);
    }
}

bool Candidate::prepare() {
  Function &function = *function_;
  if (options.delay_stores)
    delay_stores(function);
  if (options.combine_scalars)
    options.combine_scalars(function);
  simplify_control_flow(function);
  if (may_wait(function)) {
    refusal = "a loop may wait for another work-item";
    return false;
  }
  helpers_ = outline_retry_loops(function);
  simplify_control_flow(function);
  measure_scalar_code();
  if (options.rows.count > 1 && !merge_rows(function, options.rows.dimension, options.rows.count))
    return false;
  unmerge_accesses(function);
  fold_equal_phis(function);
  kept_vectors = split_vectors(function, options.keep_vectors, machine_.integer_bits);
  expand_memory_intrinsics(function);
  lay_out_private_memory(function);
  simplify_control_flow(function);
  expose_indices(function);
  if (function.getInstructionCount() > max_instructions)
    refusal = formatv("it has over {0} instructions", max_instructions);
  defect = defect_of(function);
  return refusal.empty() && defect.empty();
}

double Candidate::slots() const { return plan ? plan->estimate.slots : HUGE_VAL; }

bool Candidate::suits_rows() const {
  if (!plan || function_->getInstructionCount() > max_instructions_for_rows ||
      !calls_of(*function_, {Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle}).empty())
    return false;
  // What is not in a loop between two barriers is shared anyway, once it is hoisted from the loop over chunks.
  const SmallVector<CallInst *> barriers = calls_of(*function_, {Primitive::Barrier});
  const auto has_no_barrier = [&](const Loop *loop) {
    return none_of(barriers, [&](const CallInst *barrier) { return loop->contains(barrier); });
  };
  const bool guards_short_rows = machine_.is_short_row(plan->chunk.lanes) && plan->estimate.divergent_branches != 0;
  return any_of(order_->loops().getLoopsInPreorder(), has_no_barrier) || (guards_short_rows && barriers.empty());
}

Candidate::ScalarizedLoops Candidate::find_loops_to_scalarize() const {
  ScalarizedLoops found;
  if (plan->rows.count > 1)
    return found;
  for (const auto &[loop, iteration] : plan->estimate.iterations)
    if (const MDNode *tag = loop->getLoopLatch()->getTerminator()->getMetadata(loop_number)) {
      const unsigned number = mdconst::extract<ConstantInt>(tag->getOperand(0))->getZExtValue();
      const auto &[scalar_slots, unit_stride] = scalar_loops_[number];
      Scalarization when;
      if (unit_stride && iteration.slots > unit_stride->slots)
        when.length = {unit_stride->iterations, (iteration.slots - unit_stride->slots) * unit_stride->iterations,
                       std::max(0.0, scalar_slots - iteration.slots), costs::vector_loop_set_up};
      const unsigned break_even =
          std::min<unsigned>(plan->chunk.items() * iteration.slots / scalar_slots, plan->chunk.items() / 2);
      when.in_every_iteration = iteration.has_varying_trips && break_even >= fewest_lanes_worth_counting;
      if (iteration.may_have_few_lanes || when.in_every_iteration)
        when.up_to_active_lanes = break_even;
      if (when.length || when.up_to_active_lanes > 1)
        found[number] = when;
    }
  return found;
}

Vectorized Candidate::emit() const {
  Size3 extent = plan->chunk.extent;
  extent[plan->rows.dimension] *= plan->rows.count;
  const auto is_scalarized_loop = [](const Function *helper) {
    return helper->hasFnAttribute(scalarized_loop_attribute);
  };
  const bool has_scalarized_loops = any_of(helpers_, is_scalarized_loop);
  const Shapes shapes(*order_, plan->chunk, machine_);
  const bool has_scalar_loops =
      has_scalarized_loops ||
      any_of(order_->loops().getLoopsInPreorder(), [&](const Loop *loop) { return shapes.is_scalar(*loop); });
  Function *chunk = emit_chunk_function(shapes, plan->rows.count > 1);
  // They may name `local` variables, which only the work-group function can.
  for (Function *helper : helpers_)
    for (User *user : to_vector(helper->users()))
      if (InlineFunctionInfo unused; cast<CallInst>(user)->getFunction() == chunk)
        InlineFunction(*cast<CallInst>(user), unused);
  chunk->addFnAttr(lanes_attribute, has_scalar_loops ? wants_loop_vectorizer : "");
  return {chunk, extent, describe(*plan) + (has_scalarized_loops ? "; a loop may run lane by lane" : "")};
}

} // namespace rvx::compiler::lanes
