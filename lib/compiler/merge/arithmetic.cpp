// In OpenCL a division by zero, or a conversion of a float that is out of range, gives some value. In LLVM the first
// must not happen and the second gives poison. That does no harm while the operand is loaded from memory. In a merged
// kernel the optimiser sees what an earlier part stored there, and would delete stores and branches on the strength of
// it.
//
// Legal when: always. A division gives what RISC-V's instruction gives. A conversion gives some number.
#include "merge/arithmetic.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

bool may_come_from_memory(Value &value, const Function &kernel) {
  SmallSetVector<Value *, 16> sources;
  sources.insert(&value);
  for (size_t next = 0; next < sources.size(); ++next) {
    if (auto *argument = dyn_cast<Argument>(sources[next]); argument && argument->getParent() != &kernel)
      return true;
    if (auto *instruction = dyn_cast<Instruction>(sources[next])) {
      if (instruction->mayReadFromMemory())
        return true;
      sources.insert(instruction->value_op_begin(), instruction->value_op_end());
    }
  }
  return false;
}

void define_division(Instruction &division) {
  IRBuilder<> builder(&division);
  Type *type = division.getType();
  Value *dividend = division.getOperand(0), *divisor = division.getOperand(1);
  Constant *all_ones = Constant::getAllOnesValue(type);
  const unsigned opcode = division.getOpcode();
  Value *is_zero = builder.CreateIsNull(divisor), *is_undefined = is_zero;
  if (is_contained({Instruction::SDiv, Instruction::SRem}, opcode)) {
    Constant *lowest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    Value *is_lowest = builder.CreateICmpEQ(dividend, lowest);
    is_undefined = builder.CreateOr(is_zero, builder.CreateAnd(is_lowest, builder.CreateICmpEQ(divisor, all_ones)));
  }
  Value *safe = builder.CreateSelect(is_undefined, ConstantInt::get(type, 1), divisor);
  Value *result = builder.CreateBinOp(Instruction::BinaryOps(opcode), dividend, safe);
  Value *by_zero = is_contained({Instruction::SDiv, Instruction::UDiv}, opcode) ? all_ones : dividend;
  division.replaceAllUsesWith(builder.CreateSelect(is_zero, by_zero, result));
  division.eraseFromParent();
}

void define_conversion(Instruction &conversion) {
  IRBuilder<> builder(&conversion);
  conversion.replaceAllUsesWith(builder.CreateFreeze(builder.Insert(conversion.clone())));
  conversion.eraseFromParent();
}

} // namespace

void define_arithmetic(Function &kernel) {
  for (Function &function : *kernel.getParent())
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (instruction.isIntDivRem() && may_come_from_memory(*instruction.getOperand(1), kernel))
        define_division(instruction);
      else if (isa<FPToSIInst, FPToUIInst>(instruction))
        define_conversion(instruction);
}

} // namespace rvx::compiler
