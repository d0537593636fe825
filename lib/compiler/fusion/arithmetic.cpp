// Arithmetic that gives poison in LLVM does no harm while its operands are loaded from memory and its result is stored.
// In a merged kernel the optimiser follows values from part to part, and would delete stores and branches that depend
// on poison. A built-in function may convert a float that is out of range and discard the result, and hashes often
// overflow an `int`.
//
// Legal when: always. Poison becomes some number, and a flag that is dropped only forbids a transform.
#include "fusion/arithmetic.h"

#include "ir/variable_layout.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using Values = SmallSetVector<Value *, 16>;

/// Adds the operands of each instruction that `follows` accepts, and so on for their operands.
void add_sources(Values &values, function_ref<bool(Instruction &)> follows) {
  for (size_t next = 0; next < values.size(); ++next)
    if (auto *instruction = dyn_cast<Instruction>(values[next]); instruction && follows(*instruction))
      values.insert(instruction->value_op_begin(), instruction->value_op_end());
}

/// Adds all that is computed from the values.
void add_results(Values &values) {
  for (size_t next = 0; next < values.size(); ++next)
    values.insert(values[next]->user_begin(), values[next]->user_end());
}

void let_wrap(const Values &values, const Values &exceptions) {
  for (Value *value : values)
    if (auto *operation = dyn_cast<BinaryOperator>(value); operation && !exceptions.contains(operation))
      operation->dropPoisonGeneratingFlags();
}

} // namespace

void freeze_conversions(Function &function) {
  for (Instruction &conversion : make_early_inc_range(instructions(function)))
    if (isa<FPToSIInst, FPToUIInst>(conversion)) {
      IRBuilder<> builder(&conversion);
      conversion.replaceAllUsesWith(builder.CreateFreeze(builder.Insert(conversion.clone())));
      conversion.eraseFromParent();
    }
}

void confine_relaxed_math(Function &function) {
  Values loaded;
  for (Instruction &instruction : instructions(function)) {
    if (isa<LoadInst>(instruction) && cast<LoadInst>(instruction).getPointerAddressSpace() != PrivateSpace)
      loaded.insert(&instruction);
    if (isa<FPMathOperator>(instruction)) {
      instruction.setHasNoNaNs(false);
      instruction.setHasNoInfs(false);
    }
    if (auto *call = dyn_cast<CallBase>(&instruction)) {
      call->removeRetAttr(Attribute::NoFPClass);
      for (unsigned argument = 0; argument < call->arg_size(); ++argument)
        call->removeParamAttr(argument, Attribute::NoFPClass);
    }
  }
  for (size_t next = 0; next < loaded.size(); ++next)
    for (User *user : loaded[next]->users()) {
      if (isa<FPMathOperator>(user))
        cast<Instruction>(user)->setHasAllowReassoc(false);
      if (isa<CastInst, PHINode, SelectInst, UnaryOperator, ExtractElementInst, InsertElementInst, ShuffleVectorInst>(
              user))
        loaded.insert(user);
    }
}

void wrap_stored_values(Function &function) {
  Values stored, addresses_and_tests;
  for (Instruction &instruction : instructions(function))
    if (isa<StoreInst, ReturnInst>(instruction) && instruction.getNumOperands() > 0)
      stored.insert(instruction.getOperand(0));
    else if (isa<GetElementPtrInst, ICmpInst>(instruction))
      addresses_and_tests.insert(&instruction);
  // Arithmetic that leads to an address or a test keeps its flags, because LLVM's analysis of indices and loops needs
  // them.
  add_sources(addresses_and_tests, [](Instruction &) { return true; });
  add_sources(stored, [](Instruction &each) { return isa<OverflowingBinaryOperator, PHINode, SelectInst>(each); });
  let_wrap(stored, addresses_and_tests);
}

void wrap_loaded_values(Function &function) {
  Values loaded, indices;
  for (Instruction &instruction : instructions(function))
    if (isa<GetElementPtrInst>(instruction))
      indices.insert(&instruction);
    else if (isa<LoadInst>(instruction) && cast<LoadInst>(instruction).getPointerAddressSpace() != PrivateSpace)
      loaded.insert(&instruction);
  add_sources(indices, [](Instruction &) { return true; });
  add_results(loaded);
  let_wrap(loaded, indices);
}

} // namespace rvx::compiler
