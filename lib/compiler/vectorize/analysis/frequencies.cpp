// Guesses how often each block runs. LLVM's branch probabilities do most of it; only what they cannot know about
// work-items and about our kernel library is added here.
#include "vectorize/analysis/cost.h"

#include "attributes.h"
#include "ir/primitives.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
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
  // it.
  return if_one_side([&](unsigned edge) { return skips_work(order, node, edge); }, 1 - costs::passes_bounds_check);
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

double scalar_cost(const Instruction &instruction) {
  if (isa<PHINode, TruncInst, FreezeInst, AllocaInst, ExtractValueInst, InsertValueInst, AddrSpaceCastInst,
          PtrToIntInst, PtrToAddrInst, IntToPtrInst, ReturnInst>(instruction))
    return 0;
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return address->hasAllConstantIndices() ? 0 : costs::address;
  if (const auto *branch = dyn_cast<BranchInst>(&instruction))
    return branch->isConditional() ? costs::often_folded : 0;
  if (isa<ICmpInst, ZExtInst, SExtInst>(instruction))
    return costs::often_folded;
  if (const auto primitive = primitive_of(instruction))
    return primitive == Primitive::LocalId   ? 0
           : primitive == Primitive::Barrier ? costs::barrier
                                             : costs::sub_group_function;
  if (is_call_of(LaneQuery::Index, instruction) || is_call_of(LaneQuery::Active, instruction) ||
      is_call_of(LaneQuery::Count, instruction))
    return 0;
  if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))
    return costs::call;
  return isa<SelectInst, MinMaxIntrinsic>(instruction) ? costs::select : 1;
}

Frequencies::Frequencies(const BlockOrder &order, const Device &device)
    : order_(order), probabilities_(probabilities_of(order)), tests_local_id_(order.size()) {
  for (unsigned index = 0; index < order.end(); ++index)
    tests_local_id_[index] = order[index].block && share_by_local_id(*order[index].block);

  const TargetLibraryInfoImpl library(order.function().getParent()->getTargetTriple());
  TargetLibraryInfo library_info(library);
  AssumptionCache assumptions(order.function());
  ScalarEvolution evolution(order.function(), library_info, assumptions, order.dominators(), order.loops());
  for (Loop *loop : order.loops().getLoopsInPreorder()) {
    const unsigned exact = evolution.getSmallConstantTripCount(loop);
    const unsigned most = evolution.getSmallConstantMaxTripCount(loop);
    trips_[loop] = exact ? exact : most ? std::min<double>(most, costs::unknown_trips) : costs::unknown_trips;
    if (exact)
      constant_trips_.insert(loop);
    if (const auto vectorized = as_unit_stride_loop(*loop, evolution, device);
        vectorized && (!most || most >= vectorized->iterations))
      unit_stride_loops_[loop] = *vectorized;
  }
}

double Frequencies::cost_without_lanes() const {

  std::vector<double> frequency(order_.size(), 1);
  double cost = costs::next_work_item;
  for (unsigned index = 0; index < order_.end(); ++index) {
    const BlockOrder::Node &node = order_[index];
    if (!node.block)
      continue;
    double runs = frequency[node.parent] * probability(index);
    if (node.is_header()) {
      double scalar_trips = trips(node.loop);
      // Only a constant trip count earns the gain of LLVM's vector loop. With an unknown one, a chunk would switch to
      // that same loop when it is long, so the two differ only when it is short.
      if (const UnitStrideLoop *vectorized = unit_stride(node.loop); vectorized && has_constant_trips(node.loop)) {
        scalar_trips = unsigned(trips(node.loop)) % vectorized->iterations;
        cost += runs * (trips(node.loop) - scalar_trips) * vectorized->slots;
      }
      runs *= scalar_trips;
    }
    frequency[index] = std::min(costs::max_frequency, runs);
    for (const Instruction &instruction : *node.block)
      cost += frequency[index] * scalar_cost(instruction);
  }
  return cost;
}

} // namespace rvx::compiler::lanes
