// In OpenCL the conversion of a float that is out of an integer's range gives some value. In LLVM it gives poison, so a
// store of `(int)1e20f` is dropped. Scalar and vector code would also disagree on such a conversion to `char` or
// `short`, since they go through integers of different widths.
//
// Legal when: always. Only results that OpenCL leaves to the implementation change.
#include "lower/conversions.h"

#include "ir/primitives.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// Saturates, as RISC-V's instructions do. A type narrower than `int` gets the low bits of the `int`.
void define_conversion(Instruction &conversion) {
  Type *type = conversion.getType();
  const unsigned bits = type->getScalarSizeInBits();
  IRBuilder<> builder(&conversion);
  Value *real = conversion.getOperand(0), *result = nullptr;
  if (real->getType()->getScalarType()->isHalfTy())
    real = builder.CreateFPExt(real, type->getWithNewType(builder.getFloatTy()));
  if (bits > long_bits) {
    // LLVM would call a library to saturate at such a width, and the device has none.
    result = builder.CreateFreeze(builder.CreateCast(cast<CastInst>(conversion).getOpcode(), real, type));
  } else {
    const bool is_signed = isa<FPToSIInst>(conversion) || bits < int_bits;
    Type *word = type->getWithNewBitWidth(bits <= int_bits ? int_bits : long_bits);
    result = builder.CreateTrunc(
        builder.CreateIntrinsic(word, is_signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {real}), type);
  }
  conversion.replaceAllUsesWith(result);
  conversion.eraseFromParent();
}

} // namespace

void define_conversions(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (isa<FPToSIInst, FPToUIInst>(instruction))
      define_conversion(instruction);
}

} // namespace rvx::compiler
