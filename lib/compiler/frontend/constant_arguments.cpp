// Guesses which integer arguments are worth compiling a kernel for. Each new value costs a compilation, so sizes and
// offsets, which gain nothing as constants, are left out. A wrong guess costs only time.
//
// It follows values through variables and calls, and ignores the order of instructions, so it needs no optimised code.
#include "frontend/constant_arguments.h"

#include "ir/calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// A kernel with more instructions than this, before optimisation, takes too long to compile several times.
constexpr uint64_t max_instructions = 4000;

using Values = SetVector<const Value *>;

StringRef builtin_name(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && call->getCalledFunction() ? overloaded_name(call->getCalledFunction()->getName()) : "";
}

void add_results_of(const Function &function, Values &values) {
  for (const User *call : function.users())
    if (isa<CallInst>(call))
      values.insert(call);
}

/// `values` and the integers that are computed from them. A private variable that holds one stands for it.
Values with_all_computed_from(Values values) {
  for (size_t next = 0; next < values.size(); ++next)
    for (const Use &use : values[next]->uses()) {
      const User *user = use.getUser();
      const auto *call = dyn_cast<CallInst>(user);
      if (const auto *store = dyn_cast<StoreInst>(user)) {
        const Value *variable = getUnderlyingObject(store->getPointerOperand());
        if (use == store->getValueOperand() && isa<AllocaInst>(variable))
          values.insert(variable);
      } else if (const Function *callee = call ? call->getCalledFunction() : nullptr;
                 callee && !callee->isDeclaration()) {
        if (use.getOperandNo() < callee->arg_size())
          values.insert(callee->getArg(use.getOperandNo()));
      } else if (const auto *result = dyn_cast<ReturnInst>(user)) {
        add_results_of(*result->getFunction(), values);
      } else if (use->getType()->isPointerTy() ? isa<LoadInst, GetElementPtrInst, AddrSpaceCastInst>(user)
                                               : user->getType()->isIntOrIntVectorTy() && !isa<CmpInst>(user)) {
        values.insert(user);
      }
    }
  return values;
}

/// What is gained where `use` has a constant. `ids` are the values that differ between work-items.
PaysAsConstant gain_at(const Use &use, const Values &ids) {
  const auto *user = cast<Instruction>(use.getUser());
  if (use.getOperandNo() > 1 || user->getNumOperands() < 2)
    return PaysAsConstant::Never;
  const bool is_second = use.getOperandNo() == 1, meets_id = ids.contains(user->getOperand(!is_second));
  const bool shifts_right = user->getOpcode() == Instruction::LShr || user->getOpcode() == Instruction::AShr;
  // A division becomes a product. `id / w`, `id >> s` and `id & (w - 1)` show which lanes are neighbours in memory.
  if ((is_second && user->isIntDivRem()) ||
      (meets_id && (user->getOpcode() == Instruction::And || (is_second && shifts_right))))
    return PaysAsConstant::Always;
  // A small stride is the size of a record. A comparison without an id bounds a loop, or chooses a mode.
  const bool multiplies =
      user->getOpcode() == Instruction::Mul || is_contained({"mul24", "mad24"}, builtin_name(*user));
  return (multiplies && meets_id) || (isa<ICmpInst>(user) && !meets_id) ? PaysAsConstant::IfSmall
                                                                        : PaysAsConstant::Never;
}

} // namespace

void find_constants_that_pay(Function &kernel, const GlobalSet &reached, KernelInfo &info) {
  uint64_t size = 0;
  Values id_calls;
  for (GlobalValue *global : reached)
    if (auto *function = dyn_cast<Function>(global))
      for (const Instruction &instruction : instructions(*function)) {
        if (++size > max_instructions)
          return;
        if (is_contained({"get_global_id", "get_local_id", "get_global_linear_id", "get_local_linear_id"},
                         builtin_name(instruction)))
          id_calls.insert(&instruction);
      }
  const Values ids = with_all_computed_from(std::move(id_calls));

  for (const Argument &argument : kernel.args()) {
    if (!argument.getType()->isIntegerTy() || argument.getType()->getIntegerBitWidth() > 64)
      continue;
    PaysAsConstant &pays = info.arguments[argument.getArgNo()].pays_as_constant;
    Values source;
    source.insert(&argument);
    for (const Value *value : with_all_computed_from(std::move(source)))
      if (value->getType()->isIntOrIntVectorTy() && !ids.contains(value))
        for (const Use &use : value->uses())
          pays = std::max(pays, gain_at(use, ids));
  }
}

} // namespace rvx::compiler
