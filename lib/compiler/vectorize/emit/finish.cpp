// Last touches to an optimised chunk function, which steer the code generator.
//
// Legal when: always. They add `freeze`, put zeros in place of undefined values, and replace an idiom with another
// that means the same.
#include "vectorize/emit/finish.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rvx::compiler::lanes {

/// The code generator repeats a comparison in every block that uses it. That is cheap for scalars but not for vectors,
/// and a `freeze` prevents it.
void keep_comparisons_in_place(Function &function) {
  for (Instruction &comparison : instructions(function))
    if (isa<CmpInst>(comparison) && comparison.getType()->isVectorTy() &&
        comparison.isUsedOutsideOfBlock(comparison.getParent())) {
      auto *kept = new FreezeInst(&comparison, "", std::next(comparison.getIterator()));
      comparison.replaceUsesWithIf(kept, [&](Use &use) { return use.getUser() != kept; });
    }
}

/// Loop strength reduction would recompute the last address of an inner loop from the kernel's arguments, with all the
/// multiplications that its base address took. A `freeze` makes it start from the base instead.
void hide_loop_bases(Function &function, FunctionAnalysisManager &analyses) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  DenseMap<Value *, Value *> hidden;
  for (Instruction &instruction : instructions(function)) {
    const Loop *loop = loops.getLoopFor(instruction.getParent());
    auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    auto *start = address ? dyn_cast<GetElementPtrInst>(address->getPointerOperand()) : nullptr;
    if (!start || !loop || !loop->isInnermost() || loop->contains(start) || start->hasAllConstantIndices() ||
        start->getType()->isVectorTy())
      continue;
    Value *&opaque = hidden[start];
    if (!opaque)
      opaque = new FreezeInst(start, "", std::next(start->getIterator()));
    address->setOperand(0, opaque);
  }
}

/// A vector access has no offset, so the optimiser computes each address of an unrolled tile before the loop around it.
/// If they outnumber the registers, each is then reloaded from the stack, and the access waits for that. This adds the
/// offsets near the accesses instead, to a few bases from which one `addi` reaches them.
void sink_tile_addresses(Function &function, FunctionAnalysisManager &analyses) {
  constexpr size_t most_kept = 24;
  constexpr int64_t reach = 2048;
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  for (BasicBlock &block : function) {
    const Loop *loop = loops.getLoopFor(&block);
    if (!loop || !loop->getLoopPredecessor())
      continue;
    SmallVector<Use *> uses;
    SmallPtrSet<const Value *, most_kept> addresses;
    for (Instruction &access : block)
      if (auto *address = dyn_cast_or_null<GetElementPtrInst>(getLoadStorePointerOperand(&access));
          address && getLoadStoreType(&access)->isVectorTy() && address->hasAllConstantIndices() &&
          !loop->contains(address)) {
        uses.push_back(&access.getOperandUse(isa<StoreInst>(access) ? 1 : 0));
        addresses.insert(address);
      }
    if (addresses.size() <= most_kept)
      continue;
    IRBuilder<> before(loop->getLoopPredecessor()->getTerminator());
    DenseMap<std::pair<Value *, int64_t>, Value *> bases;
    Instruction *previous = nullptr;
    for (Use *use : uses) {
      auto *address = cast<GetElementPtrInst>(use->get());
      APInt bytes(function.getDataLayout().getIndexTypeSizeInBits(address->getType()), 0);
      if (!address->accumulateConstantOffset(function.getDataLayout(), bytes))
        continue;
      const int64_t rest = mod(bytes.getSExtValue(), reach), start = bytes.getSExtValue() - rest;
      Value *&base = bases[{address->getPointerOperand(), start}];
      if (!base)
        base = before.CreateFreeze(before.CreatePtrAdd(address->getPointerOperand(), before.getInt64(start)));
      // Straight after the access before, an in-order core does the sum while it waits for that.
      auto *access = cast<Instruction>(use->getUser());
      IRBuilder<> here(previous ? previous->getNextNode() : access);
      previous = access;
      use->set(here.CreatePtrAdd(base, here.getInt64(rest)));
    }
  }
}

/// The optimiser turns "any lane" into a test of the mask as an integer, which takes RVV several instructions.
void restore_mask_reductions(Function &function) {
  using namespace PatternMatch;
  for (Instruction &test : make_early_inc_range(instructions(function))) {
    CmpPredicate predicate;
    Value *mask = nullptr;
    const APInt *bits = nullptr;
    if (!match(&test, m_ICmp(predicate, m_BitCast(m_Value(mask)), m_APInt(bits))) || !ICmpInst::isEquality(predicate) ||
        test.getType()->isVectorTy() || !mask->getType()->getScalarType()->isIntegerTy(1) ||
        !(bits->isZero() || bits->isAllOnes()))
      continue;
    IRBuilder<> builder(&test);
    Value *outcome = bits->isZero() ? builder.CreateOrReduce(mask) : builder.CreateAndReduce(mask);
    test.replaceAllUsesWith(bits->isZero() == (predicate == ICmpInst::ICMP_NE) ? outcome : builder.CreateNot(outcome));
    RecursivelyDeleteTriviallyDeadInstructions(&test);
  }
}

/// The optimiser turns `if (c) ++n` into `n += zext(c)`, for which RVV must first build a vector of zeros and ones. An
/// addition under the mask is one instruction, and needs no further register.
void mask_increments(Function &function) {
  using namespace PatternMatch;
  for (Instruction &sum : make_early_inc_range(instructions(function))) {
    Value *count = nullptr, *mask = nullptr;
    Instruction *extension = nullptr;
    const auto step = m_OneUse(m_CombineAnd(m_ZExtOrSExt(m_Value(mask)), m_Instruction(extension)));
    if (!sum.getType()->isVectorTy() || !match(&sum, m_c_Add(step, m_Value(count))) ||
        !mask->getType()->isIntOrIntVectorTy(1))
      continue;
    IRBuilder<> builder(&sum);
    Constant *one = ConstantInt::getSigned(sum.getType(), isa<ZExtInst>(extension) ? 1 : -1);
    sum.replaceAllUsesWith(builder.CreateSelect(mask, builder.CreateAdd(count, one), count));
    sum.eraseFromParent();
    extension->eraseFromParent();
  }
}

/// An undefined operand, such as the padding of a three-component vector, may get the register of the instruction's
/// offsets or mask. RVV forbids reading one register with two element widths, so that instruction would be illegal.
/// And LLVM interleaves two vectors with a sum and a product that both read the second. If that one is undefined, even
/// under a `freeze`, they may read different registers, and the difference spoils the elements of the first.
void define_vector_operands(Function &function) {
  using namespace PatternMatch;
  for (Instruction &frozen : make_early_inc_range(instructions(function)))
    if (frozen.getType()->isVectorTy() && match(&frozen, m_Freeze(m_Undef()))) {
      frozen.replaceAllUsesWith(Constant::getNullValue(frozen.getType()));
      frozen.eraseFromParent();
    }
  const auto undefined = m_CombineOr(m_Undef(), m_Intrinsic<Intrinsic::vector_insert>(m_Undef(), m_Undef()));
  for (Instruction &instruction : instructions(function))
    if (isa<VPIntrinsic>(instruction) || (isa<IntrinsicInst>(instruction) && instruction.mayWriteToMemory()))
      for (Use &operand : instruction.operands())
        if (operand->getType()->isVectorTy() && match(operand.get(), undefined))
          operand.set(Constant::getNullValue(operand->getType()));
}

} // namespace rvx::compiler::lanes
