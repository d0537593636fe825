#include "vectorize/analysis/cost.h"

#include "ir/primitives.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr double unknown_trips = 24;
constexpr double max_frequency = 1e12;
constexpr double rare = 1.0 / 1024;

bool is_rare(const BasicBlock &block) {
  // The kernel library keeps its slow paths, and printf, in functions that are not inlined.
  return isa<UnreachableInst>(block.getTerminator()) || any_of(block, [](const Instruction &instruction) {
           const auto *call = dyn_cast<CallInst>(&instruction);
           const Function *callee = call ? call->getCalledFunction() : nullptr;
           return callee && (callee->hasFnAttribute(Attribute::NoInline) || callee->hasFnAttribute(Attribute::Cold) ||
                             callee->hasFnAttribute(scalarized_loop_attribute));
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
    const double size = ids ? ids->getUnsignedMax().getZExtValue() + 1 : 256;
    const auto *bound = dyn_cast<ConstantInt>(test->getOperand(1 - side));
    const double below = bound ? std::min<double>(bound->getLimitedValue() / size, 1) : 0.25;
    const double share = test->isEquality() ? 1 / size : std::max(below, 1 / size);
    return predicate == ICmpInst::ICMP_EQ || ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate) ? share : 1 - share;
  }
  return std::nullopt;
}

double chance_of(const BlockOrder &order, unsigned index) {
  const BlockOrder::Node &node = order[index], &parent = order[node.parent];
  if (node.follows_parent || !node.block)
    return 1;
  if (is_rare(*node.block))
    return rare;
  const Instruction *branch = parent.block->getTerminator();
  if (const auto share = share_by_local_id(*parent.block); share && node.block->getSinglePredecessor() == parent.block)
    return std::max(rare, branch->getSuccessor(0) == node.block ? *share : 1 - *share);
  SmallVector<uint32_t, 2> weights;
  if (node.block->getSinglePredecessor() == parent.block && extractBranchWeights(*branch, weights))
    return (weights[branch->getSuccessor(0) == node.block ? 0 : 1] + 1.0) / (weights[0] + 2.0 + weights[1]);
  // A branch that only skips work, or leaves a loop, mostly does not.
  const auto skips = [&](unsigned other) {
    return other != index && (other == order.end() || (order[other].block && is_rare(*order[other].block)) ||
                              order[other].follows_parent || order[other].loop != node.loop);
  };
  return any_of(parent.successors, skips) ? 0.9 : 0.5;
}

} // namespace

double scalar_cost(const Instruction &instruction) {
  if (isa<PHINode, TruncInst, FreezeInst, AllocaInst, ExtractValueInst, InsertValueInst, AddrSpaceCastInst,
          PtrToIntInst, IntToPtrInst, ReturnInst>(instruction))
    return 0;
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return address->hasAllConstantIndices() ? 0 : 1.5;
  if (const auto *branch = dyn_cast<BranchInst>(&instruction))
    return branch->isConditional() ? 0.5 : 0;
  if (isa<ICmpInst, ZExtInst, SExtInst>(instruction))
    return 0.5;
  if (const auto primitive = primitive_of(instruction))
    return primitive == Primitive::LocalId ? 0 : primitive == Primitive::Barrier ? 4 : 20;
  if (is_call_of(LaneQuery::Index, instruction) || is_call_of(LaneQuery::Active, instruction) ||
      is_call_of(LaneQuery::Count, instruction))
    return 0;
  if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))
    return 40;
  return isa<SelectInst, MinMaxIntrinsic>(instruction) ? 2 : 1;
}

Frequencies::Frequencies(const BlockOrder &order, const Machine &machine)
    : order_(order), probabilities_(order.size(), 1), tests_local_id_(order.size()) {
  for (unsigned index = 0; index < order.end(); ++index)
    tests_local_id_[index] = order[index].block && share_by_local_id(*order[index].block);
  for (unsigned index = 1; index < order.end(); ++index)
    probabilities_[index] = chance_of(order, index);
  Evolution evolution(order.function(), order.dominators(), order.loops());
  for (Loop *loop : order.loops().getLoopsInPreorder()) {
    const unsigned exact = evolution.scalars.getSmallConstantTripCount(loop);
    const unsigned most = evolution.scalars.getSmallConstantMaxTripCount(loop);
    trips_[loop] = exact ? exact : most ? std::min<double>(most, unknown_trips) : unknown_trips;
    if (exact)
      constant_trips_.insert(loop);
    if (const auto walk = as_unit_stride_loop(*loop, evolution.scalars, machine); walk && (!most || most >= walk->iterations))
      unit_stride_loops_[loop] = *walk;
  }
}

double Frequencies::cost_without_lanes() const {
  constexpr double next_work_item = 2;
  std::vector<double> frequency(order_.size(), 1);
  double cost = next_work_item;
  for (unsigned index = 0; index < order_.end(); ++index) {
    const BlockOrder::Node &node = order_[index];
    if (!node.block)
      continue;
    double runs = frequency[node.parent] * probability(index);
    if (node.is_header()) {
      double scalar_trips = trips(node.loop);
      // A walk of unknown length gets both forms, so only its short runs have a say in this.
      if (const UnitStrideLoop *along = walk(node.loop); along && has_constant_trips(node.loop)) {
        scalar_trips = unsigned(trips(node.loop)) % along->iterations;
        cost += runs * (trips(node.loop) - scalar_trips) * along->slots;
      }
      runs *= scalar_trips;
    }
    frequency[index] = std::min(max_frequency, runs);
    for (const Instruction &instruction : *node.block)
      cost += frequency[index] * scalar_cost(instruction);
  }
  return cost;
}

} // namespace rvx::compiler::lanes
