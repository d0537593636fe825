// In OpenCL an integer division by zero, or of the lowest number by -1, gives some value, which kernels compute and
// then discard, as in `select(a / b, 0, b == 0)`. In LLVM neither must happen, so the optimiser would take `b == 0` for
// false, and would delete the code around a division whose operands turn out to be such constants.
//
// Legal when: always. Only the results of those divisions change, and OpenCL leaves them open.
#include "lower/division.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

void avoid_zero(Instruction &division) {
  Value *divisor = division.getOperand(1), *one = ConstantInt::get(division.getType(), 1);
  if (!isKnownNonZero(divisor, division.getDataLayout()))
    division.setOperand(1, IRBuilder<>(&division).CreateBinaryIntrinsic(Intrinsic::umax, divisor, one));
}

bool may_divide_by_minus_one(const Instruction &division) {
  return (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) &&
         computeKnownBits(division.getOperand(1), division.getDataLayout()).Zero.isZero();
}

/// Avoids the lowest number divided by -1. The new divisor depends only on the old one, so a uniform divisor stays
/// uniform, and the added code folds away where the optimiser knows that the operands are positive. It uses maxima
/// because fusion's summaries can follow those, unlike comparisons.
void avoid_overflow(Instruction &division) {
  IRBuilder<> builder(&division);
  Value *dividend = division.getOperand(0), *divisor = division.getOperand(1);
  // The sign of the divisor makes no difference to a remainder.
  if (division.getOpcode() == Instruction::SRem)
    return division.setOperand(1, builder.CreateBinaryIntrinsic(Intrinsic::smax, divisor, builder.CreateNeg(divisor)));

  // Raises the dividend to at least lowest + 1 if the divisor is -1. As unsigned numbers, max(divisor, -2) is -1 for
  // that divisor and -2 for every other, so the bound is lowest + 1 or lowest.
  Type *type = division.getType();
  Value *minus_one_or_two = builder.CreateBinaryIntrinsic(Intrinsic::umax, divisor, ConstantInt::getSigned(type, -2));
  const APInt lowest = APInt::getSignedMinValue(type->getScalarSizeInBits());
  Value *lowest_allowed = builder.CreateAdd(minus_one_or_two, ConstantInt::get(type, lowest + 2));
  division.setOperand(0, builder.CreateBinaryIntrinsic(Intrinsic::smax, dividend, lowest_allowed));
}

} // namespace

void define_division(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    if (may_divide_by_minus_one(instruction))
      avoid_overflow(instruction);
    if (instruction.isIntDivRem())
      avoid_zero(instruction);
  }
}

} // namespace rvx::compiler
