// In OpenCL an integer division by zero gives some value, which kernels compute and then discard, as in
// `select(a / b, 0, b == 0)`. In LLVM it must not happen, so the optimiser would take `b == 0` for false.
//
// Legal when: always. Only the result of a division by zero changes, and OpenCL leaves that open.
#include "pipeline/division.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace rvx::compiler {
using namespace llvm;

void define_division(Function &function) {
  for (Instruction &division : instructions(function))
    if (division.isIntDivRem() && !isKnownNonZero(division.getOperand(1), function.getDataLayout())) {
      Value *one = ConstantInt::get(division.getType(), 1);
      division.setOperand(1,
                          IRBuilder<>(&division).CreateBinaryIntrinsic(Intrinsic::umax, division.getOperand(1), one));
    }
}

} // namespace rvx::compiler
