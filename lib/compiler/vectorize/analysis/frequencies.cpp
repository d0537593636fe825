#include "vectorize/analysis/cost.h"

#include "workgroup/primitives.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/TargetParser/Triple.h>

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
           return callee && (callee->hasFnAttribute(Attribute::NoInline) || callee->hasFnAttribute(Attribute::Cold));
         });
}

double chance_of(const BlockOrder &order, unsigned index) {
  const BlockOrder::Node &node = order[index], &parent = order[node.parent];
  if (node.follows_parent || !node.block)
    return 1;
  if (is_rare(*node.block))
    return rare;
  const Instruction *branch = parent.block->getTerminator();
  SmallVector<uint32_t, 2> weights;
  if (node.block->getSinglePredecessor() == parent.block && extractBranchWeights(*branch, weights))
    return (weights[branch->getSuccessor(0) == node.block ? 0 : 1] + 1.0) / (weights[0] + 2.0 + weights[1]);
  // A branch that only skips work, or leaves a loop, mostly does not.
  const auto skips = [&](unsigned other) {
    return other != index && (other == order.end() || order[other].follows_parent || order[other].loop != node.loop);
  };
  return any_of(parent.successors, skips) ? 0.9 : 0.5;
}

/// The widest element of a loop that LLVM's loop vectoriser would turn into contiguous accesses, else 0.
unsigned vectorizable_bits(Loop &loop, ScalarEvolution &evolution) {
  if (!loop.isInnermost() || isa<SCEVCouldNotCompute>(evolution.getBackedgeTakenCount(&loop)))
    return 0;
  for (PHINode &phi : loop.getHeader()->phis()) {
    RecurrenceDescriptor reduction;
    if (!(evolution.isSCEVable(phi.getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(&phi))) &&
        (!RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction) || reduction.hasExactFPMath()))
      return 0;
  }
  unsigned bits = 8;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      if (instruction.getType()->isVectorTy() || instruction.isAtomic() || instruction.isVolatile() ||
          (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction)))
        return 0;
      if (!isa<LoadInst, StoreInst>(instruction))
        continue;
      const uint64_t size = instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
      const SCEV *address = evolution.getSCEV(getLoadStorePointerOperand(&instruction));
      const auto *walk = dyn_cast<SCEVAddRecExpr>(address);
      if (!evolution.isLoopInvariant(address, &loop) &&
          !(walk && walk->getStepRecurrence(evolution) == evolution.getConstant(APInt(64, size))))
        return 0;
      bits = std::max<unsigned>({bits, 32, unsigned(8 * size)});
    }
  return bits;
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
  if (is_call_of(LaneQuery::Index, instruction) || is_call_of(LaneQuery::Count, instruction))
    return 0;
  if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))
    return 40;
  return isa<SelectInst, MinMaxIntrinsic>(instruction) ? 2 : 1;
}

Frequencies::Frequencies(const BlockOrder &order) : order_(order), chances_(order.size(), 1) {
  for (unsigned index = 1; index < order.end(); ++index)
    chances_[index] = chance_of(order, index);
  Function &function = order.function();
  const TargetLibraryInfoImpl library(Triple(function.getParent()->getTargetTriple()));
  TargetLibraryInfo library_info(library);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library_info, assumptions, order.dominators(), order.loops());
  for (Loop *loop : order.loops().getLoopsInPreorder()) {
    const unsigned exact = evolution.getSmallConstantTripCount(loop),
                   most = evolution.getSmallConstantMaxTripCount(loop);
    trips_[loop] = exact ? exact : most ? std::min<double>(most, unknown_trips) : unknown_trips;
    if (const unsigned bits = vectorizable_bits(*loop, evolution); bits != 0 && trips_[loop] >= 16)
      vectorizable_bits_[loop] = bits;
  }
}

double Frequencies::cost_without_lanes(const Machine &machine) const {
  constexpr double next_work_item = 2;
  std::vector<double> frequency(order_.size(), 1);
  double cost = next_work_item;
  for (unsigned index = 0; index < order_.end(); ++index) {
    const BlockOrder::Node &node = order_[index];
    if (!node.block)
      continue;
    frequency[index] =
        std::min(max_frequency, frequency[node.parent] * chance(index) * (node.is_header() ? trips(node.loop) : 1));
    const unsigned bits = vectorizable_bits_.lookup(node.loop);
    const double share = bits != 0 ? std::min(1.0, 1.5 * bits / machine.vlen) : 1;
    for (const Instruction &instruction : *node.block)
      cost += frequency[index] * share * scalar_cost(instruction);
  }
  return cost;
}

} // namespace rvx::compiler::lanes
