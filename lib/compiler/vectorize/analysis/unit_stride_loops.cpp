#include "vectorize/analysis/unit_stride_loops.h"

#include "vectorize/analysis/cost_table.h"
#include "vectorize/analysis/machine_ops.h"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned llvm_group = 2; // the register group that LLVM's loop vectoriser aims for

bool is_contiguous(const SCEV *address, uint64_t size, const Loop &loop, ScalarEvolution &evolution) {
  // LLVM checks at run time that a 32-bit index does not wrap.
  SmallVector<const SCEVPredicate *> assumed;
  const SCEVAddRecExpr *recurrence = evolution.convertSCEVToAddRecWithPredicates(address, &loop, assumed);
  return recurrence && recurrence->getStepRecurrence(evolution) ==
                           evolution.getConstant(evolution.getEffectiveSCEVType(address->getType()), size);
}

/// Whether an iteration may load what an earlier one has stored, as a recurrence along a row does.
bool may_load_earlier_stores(const Loop &loop, ScalarEvolution &evolution) {
  SmallVector<const SCEV *> loaded, stored;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block)
      if (Value *address = getLoadStorePointerOperand(&instruction))
        (isa<StoreInst>(instruction) ? stored : loaded).push_back(evolution.getSCEV(address));
  return any_of(stored, [&](const SCEV *store) {
    return any_of(loaded, [&](const SCEV *load) {
      return evolution.getPointerBase(load) == evolution.getPointerBase(store) &&
             !evolution.isKnownNonNegative(evolution.getMinusSCEV(load, store));
    });
  });
}

} // namespace

std::optional<UnitStrideLoop> as_unit_stride_loop(Loop &loop, ScalarEvolution &evolution, const Device &device) {
  if (!loop.isInnermost() || loop.getExitingBlock() != loop.getLoopLatch() ||
      isa<SCEVCouldNotCompute>(evolution.getBackedgeTakenCount(&loop)))
    return std::nullopt;
  unsigned ordered_sums = 0;
  unsigned widest = 8; // of the accesses and the reductions, which is what LLVM goes by
  for (PHINode &phi : loop.getHeader()->phis()) {
    if (evolution.isSCEVable(phi.getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(&phi)))
      continue;
    RecurrenceDescriptor reduction;
    if (!RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction) ||
        (reduction.hasExactFPMath() && !reduction.isOrdered()))
      return std::nullopt;
    ordered_sums += reduction.isOrdered();
    widest = std::max(widest, phi.getType()->getScalarSizeInBits());
  }

  const DataLayout &layout = loop.getHeader()->getDataLayout();
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      if (instruction.getType()->isVectorTy() || instruction.isAtomic() || instruction.isVolatile() ||
          (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction)))
        return std::nullopt;
      if (isa<LoadInst, StoreInst>(instruction))
        widest = std::max<unsigned>(widest, layout.getTypeSizeInBits(getLoadStoreType(&instruction)));
    }

  const unsigned iterations = std::max(llvm_group * device.vlen / widest, 1U);
  Schedule schedule(*device.costs);
  bool has_unit_stride = false;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      MachineOps ops;
      SmallVector<const SCEVPredicate *> assumed;
      if (Value *pointer = getLoadStorePointerOperand(&instruction)) {
        const SCEV *address = evolution.getSCEV(pointer);
        const uint64_t bytes = layout.getTypeStoreSize(getLoadStoreType(&instruction));
        const bool contiguous = is_contiguous(address, bytes, loop, evolution);
        has_unit_stride |= contiguous;
        if (!evolution.isLoopInvariant(address, &loop))
          ops = {access_op(contiguous ? Addressing::Contiguous : Addressing::Indexed, isa<StoreInst>(instruction),
                           8 * bytes, iterations)};
      } else if (instruction.getType()->isSized() && !instruction.getType()->isIntegerTy(1) &&
                 !(evolution.isSCEVable(instruction.getType()) &&
                   evolution.convertSCEVToAddRecWithPredicates(evolution.getSCEV(&instruction), &loop, assumed))) {
        ops = vector_ops(instruction, iterations, device);
      }
      schedule.add(&instruction, to_vector(instruction.operand_values()), ops);
    }
  if (!has_unit_stride || may_load_earlier_stores(loop, evolution))
    return std::nullopt;
  if (ordered_sums != 0)
    schedule.add({{InstructionClass::VectorOrderedReduce, double(ordered_sums), widest, iterations}});
  schedule.add(bookkeeping(costs::next_vector_iteration));
  return UnitStrideLoop{schedule.cycles() / iterations, iterations};
}

} // namespace rvx::compiler::lanes
