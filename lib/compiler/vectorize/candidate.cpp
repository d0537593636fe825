#include "vectorize/candidate.h"

#include "attributes.h"
#include "ir/primitives.h"
#include "ir/waiting.h"
#include "vectorize/analysis/barriers.h"
#include "vectorize/analysis/machine_ops.h"
#include "vectorize/emit/chunk_function.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/InstIterator.h>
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
constexpr unsigned least_stencil_accesses = 5;

// An iteration in lanes that costs less than this many scalar ones loses little when few lanes are left.
constexpr unsigned fewest_lanes_worth_counting = 4;

/// LLVM's vector loop pays if `gain * (trips - rest) > set_up + loss * rest`, where `gain` is what an iteration saves
/// against one in lanes, and `loss` is what a scalar one costs more.
Scalarization::Length length_that_pays(const UnitStrideLoop &loop, double in_lanes, double scalar,
                                       const Device &device) {
  const double gain = in_lanes - loop.cycles, loss = std::max(0.0, scalar - in_lanes);
  const double set_up = cycles_of(bookkeeping(costs::vector_loop_set_up), *device.costs);
  const auto weight = [](double trips) { return unsigned(std::min<double>(Scalarization::max_weight, trips)); };
  return {loop.iterations, weight(set_up / gain), weight(loss / gain + 1)};
}

/// With more active lanes than this, the rest of a loop is faster in lanes than for one of them after the other. For
/// that, their values must first be stored, and each lane's loop ends in a branch that is hard to foresee.
unsigned lanes_that_pay(const Estimate::Iteration &iteration, double scalar, const Chunk &chunk, const Device &device) {
  const double trips = iteration.has_varying_trips ? costs::trips_left : costs::unknown_trips;
  const double values = iteration.vector_values + 1;
  const double set_up =
      cycles_of(MachineOp{InstructionClass::VectorStore, values, int_bits, chunk.lanes}, *device.costs);
  const double each =
      cycles_of({{InstructionClass::Load, values}, bookkeeping(costs::across_lanes_set_up)}, *device.costs) +
      device.costs->mispredict_penalty;
  const double lanes = (trips * chunk.items() * iteration.cycles - set_up) / (trips * scalar + each);
  const unsigned half_of_chunk = chunk.items() / 2;
  return std::clamp<double>(lanes, 0, half_of_chunk);
}

std::string as_parameters(const Size3 &extent) {
  return formatv("<x={0};y={1};z={2}>", extent[0], extent[1], extent[2]);
}

} // namespace

std::string defect_of(const Function &function) {
  std::string log;
  raw_string_ostream stream(log);
  verifyFunction(function, &stream);
  return log.substr(0, log.find('\n'));
}

Candidate::Candidate(Function &item, const Size3 &local_size, const Device &device, PassRunner &passes, Options chosen)
    : options(std::move(chosen)), device_(device) {
  ValueToValueMapTy map;
  function_ = CloneFunction(&item, map);
  if (!prepare(passes))
    return;
  order_.emplace(*function_);
  const Frequencies frequencies(*order_, device);
  plan = options.chunk ? plan_for(*options.chunk, *order_, frequencies, options.rows, device)
                       : choose_plan(*order_, frequencies, local_size, options.rows, device);
  if (!plan) {
    refusal = "the private memory of several lanes would not fit the stack";
  } else if (may_reach_barrier_out_of_step(Shapes(*order_, plan->chunk, device))) {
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

/// What the innermost loops would cost if they were left to LLVM.
void Candidate::measure_scalar_code() {
  const BlockOrder order(*function_);
  const Frequencies frequencies(order, device_);
  for (const Loop *loop : order.loops().getLoopsInPreorder()) {
    const std::optional<unsigned> number = number_of(*loop);
    if (!number)
      continue;
    ScalarLoop &scalar = scalar_loops_[*number] = {frequencies.scalar_cycles(*loop)};
    if (frequencies.unit_stride(loop) && !frequencies.has_constant_trips(loop))
      scalar.unit_stride = *frequencies.unit_stride(loop);
  }
}

// pipeline/pipeline.cpp has the passes of each step. Once one has failed, so has the build, and no refusal is needed.
bool Candidate::prepare(PassRunner &passes) {
  Function &function = *function_;
  passes.run(function, Twine("prepare-control-flow<") + (options.delay_stores ? "delay-stores;" : "") +
                           (options.combine_scalars ? "combine-scalars>" : ">"));
  if (may_wait(function)) {
    refusal = "a loop may wait for another work-item";
    return false;
  }
  passes.run(function, "prepare-loops");
  if (passes.has_failed())
    return false;
  measure_scalar_code();
  for (const auto &[number, when] : options.scalarized_loops)
    if (passes.run(function, when.pass_for(number)))
      passes.run(function, "simplify-control-flow");
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction);
        call && (call->hasFnAttr(retry_loop_attribute) || call->hasFnAttr(scalarized_loop_attribute)))
      helpers_.insert(call->getCalledFunction());
  if (options.unroll_walks) {
    if (!passes.run(function, "unroll-walks"))
      return false;
    passes.run(function, "simplify-control-flow");
  }
  if (options.rows.count > 1 &&
      !passes.run(function, formatv("merge-rows<dimension={0};rows={1}>", options.rows.dimension, options.rows.count)))
    return false;
  if (options.rows.count > 1)
    passes.run(function, "share-row-loads");
  passes.run(function, options.keep_vectors ? "prepare-values<keep-vectors>" : "prepare-values");
  if (options.transposed_for && !passes.run(function, "transpose-locals" + as_parameters(*options.transposed_for)))
    return false;
  kept_vectors = options.keep_vectors && has_elementwise_vectors(function);
  if (function.getInstructionCount() > max_instructions)
    refusal = formatv("it has over {0} instructions", max_instructions);
  defect = defect_of(function);
  return !passes.has_failed() && refusal.empty() && defect.empty();
}

double Candidate::cycles() const { return plan ? plan->estimate.cycles : HUGE_VAL; }

bool Candidate::suits_rows() const {
  if (!plan || function_->getInstructionCount() > max_instructions_for_rows ||
      !calls_of(*function_, {Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle}).empty())
    return false;
  // Merging pays in the kernel's own loops. Elsewhere, LLVM hoists what the rows share out of the loop over chunks.
  // A loop with a barrier does not count, as the loop over chunks will be inside it.
  const SmallVector<CallInst *> barriers = calls_of(*function_, {Primitive::Barrier});
  const auto has_no_barrier = [&](const Loop *loop) {
    return none_of(barriers, [&](const CallInst *barrier) { return loop->contains(barrier); });
  };
  // Short rows are different: an instruction is over before its result is ready, and other rows can fill the wait.
  const Chunk &chunk = plan->chunk;
  const auto contiguous = plan->estimate.forms.find(Form::Contiguous);
  const bool may_be_stencil =
      barriers.empty() && contiguous != plan->estimate.forms.end() && contiguous->second >= least_stencil_accesses;
  return any_of(order_->loops().getLoopsInPreorder(), has_no_barrier) || may_be_stencil ||
         (device_.is_short_row(chunk.lanes) &&
          (plan->estimate.divergent_branches != 0 || chunk.count_along(chunk.dimension().value_or(0)) == 1));
}

Candidate::ScalarizedLoops Candidate::find_loops_to_scalarize() const {
  ScalarizedLoops found;
  if (plan->rows.count > 1)
    return found;
  for (const auto &[loop, iteration] : plan->estimate.iterations)
    if (const std::optional<unsigned> number = number_of(*loop)) {
      const auto &[scalar_cycles, unit_stride] = scalar_loops_.at(*number);
      Scalarization when;
      if (unit_stride && iteration.cycles > unit_stride->cycles)
        when.length = length_that_pays(*unit_stride, iteration.cycles, scalar_cycles, device_);
      const unsigned break_even = lanes_that_pay(iteration, scalar_cycles, plan->chunk, device_);
      when.in_every_iteration = iteration.has_varying_trips && break_even >= fewest_lanes_worth_counting;
      if (iteration.may_have_few_lanes || when.in_every_iteration)
        when.up_to_active_lanes = break_even;
      if (when.length || when.up_to_active_lanes > 1)
        found[*number] = when;
    }
  return found;
}

Vectorized Candidate::emit(PassRunner &passes) {
  Constant *copies = ConstantInt::get(Type::getInt32Ty(function_->getContext()), costs::unrolling);
  for (const auto &[loop, iteration] : plan->estimate.iterations)
    if (iteration.gains_from_unrolling)
      add_loop_hint(*loop->getLoopLatch()->getTerminator(), "llvm.loop.unroll.count", copies);
  if (plan->estimate.divergent_branches != 0 && plan->chunk.items() >= min_lanes &&
      passes.run(*function_, "unmask-full-chunks" + as_parameters(plan->chunk.extent)))
    order_.emplace(*function_);
  Size3 extent = plan->chunk.extent;
  extent[plan->rows.dimension] *= plan->rows.count;
  const auto is_scalarized_loop = [](const Function *helper) {
    return helper->hasFnAttribute(scalarized_loop_attribute);
  };
  const bool has_scalarized_loops = any_of(helpers_, is_scalarized_loop);
  const Shapes shapes(*order_, plan->chunk, device_);
  const bool has_scalar_loops =
      has_scalarized_loops ||
      any_of(order_->loops().getLoopsInPreorder(), [&](const Loop *loop) { return shapes.is_scalar(*loop); });
  Function *chunk = emit_chunk_function(shapes);
  // The helpers are inlined again, as they may name `local` variables, which only the work-group function can.
  for (Function *helper : helpers_)
    for (User *user : to_vector(helper->users()))
      if (InlineFunctionInfo unused; cast<CallInst>(user)->getFunction() == chunk)
        InlineFunction(*cast<CallInst>(user), unused);
  chunk->addFnAttr(lanes_attribute, has_scalar_loops ? wants_loop_vectorizer : "");
  return {chunk, extent, describe(*plan) + (has_scalarized_loops ? "; a loop may run lane by lane" : "")};
}

} // namespace rvx::compiler::lanes
