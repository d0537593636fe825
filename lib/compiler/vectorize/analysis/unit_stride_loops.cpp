#include "vectorize/analysis/unit_stride_loops.h"

#include "vectorize/analysis/cost.h"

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

bool is_slow(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.getOpcode() == Instruction::FDiv || (call && call->getIntrinsicID() == Intrinsic::sqrt) ||
         (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)));
}

} // namespace

std::optional<UnitStrideLoop> as_unit_stride_loop(Loop &loop, ScalarEvolution &evolution, const Device &device) {
  if (!loop.isInnermost() || loop.getExitingBlock() != loop.getLoopLatch() ||
      isa<SCEVCouldNotCompute>(evolution.getBackedgeTakenCount(&loop)))
    return std::nullopt;
  double per_element = 0; // operations that cost a slot for each element
  double bits = 0;        // of the other operations' results, which cost a slot for each register
  unsigned widest = 8;    // of the accesses and the reductions, which is what LLVM goes by
  for (PHINode &phi : loop.getHeader()->phis()) {
    if (evolution.isSCEVable(phi.getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(&phi)))
      continue;
    RecurrenceDescriptor reduction;
    if (!RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction) ||
        (reduction.hasExactFPMath() && !reduction.isOrdered()))
      return std::nullopt;
    per_element += reduction.isOrdered();
    widest = std::max(widest, phi.getType()->getScalarSizeInBits());
  }

  const DataLayout &layout = loop.getHeader()->getDataLayout();
  bool has_unit_stride = false;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      if (instruction.getType()->isVectorTy() || instruction.isAtomic() || instruction.isVolatile() ||
          (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction)))
        return std::nullopt;
      const bool is_access = isa<LoadInst, StoreInst>(instruction);
      Type *type = is_access ? getLoadStoreType(&instruction) : instruction.getType();
      if (is_access) {
        const SCEV *address = evolution.getSCEV(getLoadStorePointerOperand(&instruction));
        const bool contiguous = is_contiguous(address, layout.getTypeStoreSize(type), loop, evolution);
        has_unit_stride |= contiguous;
        per_element += !contiguous && !evolution.isLoopInvariant(address, &loop);
        widest = std::max<unsigned>(widest, layout.getTypeSizeInBits(type));
        bits += contiguous ? layout.getTypeSizeInBits(type).getFixedValue() : 0;
      } else if (is_slow(instruction)) {
        ++per_element;
      } else if (type->isSized() && !type->isIntegerTy(1) && !isa<PHINode>(instruction)) {
        SmallVector<const SCEVPredicate *> assumed;
        if (!evolution.isSCEVable(type) ||
            !evolution.convertSCEVToAddRecWithPredicates(evolution.getSCEV(&instruction), &loop, assumed))
          bits += layout.getTypeSizeInBits(type);
      }
    }
  const unsigned iterations = llvm_group * device.vlen / widest;
  return has_unit_stride
             ? std::optional(UnitStrideLoop{
                   per_element + bits / device.vlen + costs::next_vector_iteration / iterations, iterations})
             : std::nullopt;
}

} // namespace rvx::compiler::lanes
