// Legal when: always. Each replacement computes the same value.
#include "codegen/legalize.h"

#include "ir/primitives.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace rvx::compiler {

void expand_checked_products(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<WithOverflowInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::smul_with_overflow ||
        call->getLHS()->getType()->getScalarSizeInBits() <= long_bits)
      continue;
    IRBuilder<> builder(call);
    Type *type = call->getLHS()->getType(), *wide = type->getWithNewBitWidth(2 * type->getScalarSizeInBits());
    Value *left = builder.CreateSExt(call->getLHS(), wide), *right = builder.CreateSExt(call->getRHS(), wide);
    Value *exact = builder.CreateMul(left, right), *product = builder.CreateTrunc(exact, type);
    Value *overflows = builder.CreateICmpNE(builder.CreateSExt(product, wide), exact);
    Value *result = builder.CreateInsertValue(PoisonValue::get(call->getType()), product, 0);
    call->replaceAllUsesWith(builder.CreateInsertValue(result, overflows, 1));
    call->eraseFromParent();
  }
}

void narrow_tail_masks(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *mask = dyn_cast<IntrinsicInst>(&instruction);
    if (!mask || mask->getIntrinsicID() != Intrinsic::get_active_lane_mask ||
        !mask->getArgOperand(0)->getType()->isIntegerTy(64))
      continue;
    IRBuilder<> builder(mask);
    Value *left = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, mask->getArgOperand(1), mask->getArgOperand(0));
    left = builder.CreateBinaryIntrinsic(Intrinsic::umin, left, builder.getInt64(UINT32_MAX));
    mask->replaceAllUsesWith(
        builder.CreateIntrinsic(mask->getType(), mask->getIntrinsicID(),
                                {builder.getInt32(0), builder.CreateTrunc(left, builder.getInt32Ty())}));
    mask->eraseFromParent();
  }
}

} // namespace rvx::compiler
