// Guesses how often each block runs. LLVM's branch probabilities do most of it; only what they cannot know about
// work-items and about our kernel library is added here.
#include "vectorize/analysis/cost.h"

#include "attributes.h"
#include "ir/primitives.h"
#include "vectorize/analysis/machine_ops.h"
#include "vectorize/prepare/unroll_walks.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

/// The kernel library keeps its slow paths, and printf, in functions that are not inlined.
bool has_rare_call(const BasicBlock &block) {
  return any_of(block, [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call && (call->hasFnAttr(Attribute::NoInline) || call->hasFnAttr(Attribute::Cold) ||
                    call->hasFnAttr(scalarized_loop_attribute));
  });
}

/// If the block's branch compares a local id with something, the share of work-items that take its first edge.
std::optional<double> share_by_local_id(const BasicBlock &block) {
  const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
  const auto *test = branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  for (unsigned side = 0; test && side < 2; ++side) {
    const Value *id = test->getOperand(side);
    if (const auto *extension = dyn_cast<ZExtInst>(id))
      id = extension->getOperand(0);
    if (primitive_of(*id) != Primitive::LocalId)
      continue;
    const ICmpInst::Predicate predicate = side == 0 ? test->getPredicate() : test->getSwappedPredicate();
    const std::optional<ConstantRange> ids = cast<CallInst>(id)->getRange();
    const double size = ids ? ids->getUnsignedMax().getZExtValue() + 1 : costs::unknown_local_size;
    const auto *bound = dyn_cast<ConstantInt>(test->getOperand(1 - side));
    const double below = bound ? std::min<double>(bound->getLimitedValue() / size, 1) : costs::below_unknown_bound;
    const double share = test->isEquality() ? 1 / size : std::max(below, 1 / size);
    return predicate == ICmpInst::ICMP_EQ || ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate) ? share : 1 - share;
  }
  return std::nullopt;
}

/// Whether an edge leads straight to where the other side of its branch ends up too.
bool skips_work(const BlockOrder &order, const BlockOrder::Node &node, unsigned edge) {
  const BlockOrder::Node &target = order[node.successors[edge]];
  return target.follows_parent && !target.block->getSinglePredecessor();
}

/// Whether a branch tests a loaded value for equality, as it would a flag.
bool tests_flag(const Instruction &branch) {
  const auto *test = dyn_cast<CmpInst>(branch.getOperand(0));
  return test && test->isEquality() && any_of(test->operand_values(), [](const Value *operand) {
           return isa<LoadInst>(operand) && !cast<LoadInst>(operand)->hasMetadata(LLVMContext::MD_invariant_load);
         });
}

/// The probability of a two-way branch's first edge, where we know better than LLVM.
std::optional<double> first_edge_probability(const BlockOrder &order, const BlockOrder::Node &node) {
  const Instruction &branch = *node.block->getTerminator();
  const auto if_one_side = [&](auto is_unlikely, double probability) -> std::optional<double> {
    if (is_unlikely(0) == is_unlikely(1))
      return std::nullopt;
    return is_unlikely(0) ? probability : 1 - probability;
  };
  if (const auto rare =
          if_one_side([&](unsigned edge) { return has_rare_call(*branch.getSuccessor(edge)); }, costs::rare_path))
    return rare;
  if (const auto share = share_by_local_id(*node.block))
    return std::clamp(*share, costs::rare_path, 1 - costs::rare_path);
  if (hasBranchWeightMD(branch) || (node.loop && node.loop->isLoopExiting(node.block)))
    return std::nullopt;
  // In a kernel, a branch that only skips work is mostly a bounds check such as `if (i < n)`, and few work-items fail
  // it. Not so a test of a flag, as a graph search makes.
  return if_one_side([&](unsigned edge) { return skips_work(order, node, edge); },
                     1 - (tests_flag(branch) ? costs::passes_flag : costs::passes_bounds_check));
}

/// For each node, the probability that a work-item which ran its parent comes to it.
std::vector<double> probabilities_of(const BlockOrder &order) {
  BranchProbabilityInfo branches(order.function(), order.loops(), nullptr, &order.dominators());
  for (unsigned index = 0; index < order.end(); ++index)
    if (order[index].successors.size() == 2)
      if (const auto share = first_edge_probability(order, order[index])) {
        const auto first = BranchProbability::getRaw(*share * BranchProbability::getDenominator());
        branches.setEdgeProbability(order[index].block, SmallVector<BranchProbability, 2>{first, first.getCompl()});
      }
  const BlockFrequencyInfo blocks(order.function(), branches, order.loops());
  const auto frequency = [&](unsigned index) {
    return std::max<double>(1, blocks.getBlockFreq(order[index].block).getFrequency());
  };
  std::vector<double> probabilities(order.size(), 1);
  for (unsigned index = 1; index < order.end(); ++index)
    if (order[index].block && !order[index].follows_parent)
      probabilities[index] = std::min(1.0, frequency(index) / frequency(order[index].parent));
  return probabilities;
}

} // namespace

Frequencies::Frequencies(const BlockOrder &order, const Device &device)
    : order_(order), device_(device), probabilities_(probabilities_of(order)), runs_(order.size(), 1),
      tests_local_id_(order.size()) {
  const auto is_ready = [&](const Value *operand) { return !isa<Instruction>(operand) || hoisted_.contains(operand); };
  for (unsigned index = 0; index < order.end(); ++index) {
    if (!order[index].block)
      continue;
    tests_local_id_[index] = share_by_local_id(*order[index].block).has_value();
    for (const Instruction &instruction : *order[index].block)
      if ((instruction.hasMetadata(LLVMContext::MD_invariant_load) ||
           (!instruction.mayReadFromMemory() && isSafeToSpeculativelyExecute(&instruction))) &&
          !primitive_of(instruction) && all_of(instruction.operand_values(), is_ready))
        hoisted_.insert(&instruction);
  }

  const TargetLibraryInfoImpl library(order.function().getParent()->getTargetTriple());
  TargetLibraryInfo library_info(library);
  AssumptionCache assumptions(order.function());
  ScalarEvolution evolution(order.function(), library_info, assumptions, order.dominators(), order.loops());
  for (Loop *loop : order.loops().getLoopsInPreorder()) {
    const unsigned exact = evolution.getSmallConstantTripCount(loop);
    const unsigned most = evolution.getSmallConstantMaxTripCount(loop);
    trips_[loop] = exact ? exact : most ? std::min<double>(most, costs::unknown_trips) : costs::unknown_trips;
    if (!exact && getIntLoopAttribute(loop, remainder_hint) != 0)
      trips_[loop] = 1;
    else if (!exact)
      trips_[loop] /= getIntLoopAttribute(loop, unrolled_hint, 1);
    if (exact)
      constant_trips_.insert(loop);
    if (const auto vectorized = as_unit_stride_loop(*loop, evolution, device);
        vectorized && (!most || most >= vectorized->iterations) &&
        vectorized->cycles < costs::more_code_pays * scalar_cycles(*loop))
      unit_stride_loops_[loop] = *vectorized;
  }
  for (unsigned index = 1; index < order.end(); ++index) {
    const BlockOrder::Node &node = order[index];
    runs_[index] = std::min(costs::max_frequency,
                            runs_[node.parent] * probability(index) * (node.is_header() ? trips(node.loop) : 1));
  }
}

double Frequencies::scalar_cycles(const BasicBlock &block) const {
  Schedule schedule(*device_.costs);
  for (const Instruction &instruction : block)
    if (!is_hoisted(instruction))
      schedule.add(&instruction, to_vector(instruction.operand_values()), scalar_ops(instruction, device_));
  carry_phis(schedule, block);
  // LLVM unrolls a short loop, and the copies then fill each other's stalls.
  return schedule.cycles(is_contained(successors(&block), &block) ? costs::overlapped_scalar_iterations : 1);
}

double Frequencies::scalar_cycles(const Loop &loop) const {
  double cycles = 0;
  for (const BasicBlock *block : loop.blocks())
    cycles += scalar_cycles(*block) * (block == loop.getHeader() ? 1 : probability(order_.index_of(block)));
  return std::max(cycles, 1.0);
}

double Frequencies::cycles_without_lanes() const {
  double cycles = cycles_of(bookkeeping(costs::next_work_item), *device_.costs);
  for (unsigned index = 0; index < order_.end(); ++index) {
    const BlockOrder::Node &node = order_[index];
    if (!node.block)
      continue;
    // Only a constant trip count earns the gain of LLVM's vector loop. With an unknown one, a chunk would switch to
    // that same loop when it is long, so the two differ only when it is short.
    double share = 1;
    if (const UnitStrideLoop *vectorized = unit_stride(node.loop); vectorized && has_constant_trips(node.loop)) {
      share = unsigned(trips(node.loop)) % vectorized->iterations / trips(node.loop);
      cycles += node.is_header() ? runs(index) * (1 - share) * vectorized->cycles : 0;
    }
    cycles += runs(index) * share * scalar_cycles(*node.block);
  }
  return cycles;
}

} // namespace rvx::compiler::lanes
