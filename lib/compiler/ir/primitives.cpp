#include "ir/primitives.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

CallInst *create_call(IRBuilderBase &builder, const Twine &name, Type *result, ArrayRef<Value *> arguments) {
  SmallVector<Type *, 2> parameters;
  for (Value *argument : arguments)
    parameters.push_back(argument->getType());
  Module &module = *builder.GetInsertBlock()->getModule();
  FunctionCallee callee = module.getOrInsertFunction(name.str(), FunctionType::get(result, parameters, false));
  CallInst *call = builder.CreateCall(callee, arguments);
  call->getCalledFunction()->setDoesNotThrow();
  call->getCalledFunction()->setWillReturn();
  return call;
}

CallInst *create_convergent_call(IRBuilderBase &builder, const Twine &name, Type *result, ArrayRef<Value *> arguments) {
  CallInst *call = create_call(builder, name, result, arguments);
  call->getCalledFunction()->setConvergent();
  call->setCannotMerge();
  return call;
}

/// For a ballot or a shuffle, whose result depends on which lanes call it together. If it were declared to access no
/// memory, LLVM would replace one call by an earlier one with the same operands, which other lanes may have reached.
CallInst *create_exchange(IRBuilderBase &builder, const Twine &name, Type *result, ArrayRef<Value *> arguments) {
  CallInst *call = create_convergent_call(builder, name, result, arguments);
  call->getCalledFunction()->setOnlyAccessesInaccessibleMemory();
  return call;
}

} // namespace

std::optional<Primitive> primitive_of(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  if (!call || !call->getCalledFunction())
    return std::nullopt;
  return StringSwitch<std::optional<Primitive>>(call->getCalledFunction()->getName())
      .Case("__rvx_local_id", Primitive::LocalId)
      .Case("__rvx_barrier", Primitive::Barrier)
      .Case("__rvx_sub_group_barrier", Primitive::SubGroupBarrier)
      .Case("__rvx_sub_group_ballot", Primitive::Ballot)
      .StartsWith("__rvx_sub_group_shuffle.", Primitive::Shuffle)
      .Default(std::nullopt);
}

unsigned local_id_dimension(const Value &call) {
  return cast<ConstantInt>(cast<CallInst>(call).getArgOperand(0))->getZExtValue();
}

SmallVector<CallInst *> calls_of(Function &function, ArrayRef<Primitive> primitives) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto primitive = primitive_of(instruction); primitive && is_contained(primitives, *primitive))
      calls.push_back(cast<CallInst>(&instruction));
  return calls;
}

Value *create_local_id(IRBuilderBase &builder, unsigned dimension, uint64_t size) {
  assert(dimension < 3 && size > 0 && "a local size has three positive extents");
  if (size == 1)
    return builder.getInt32(0);
  CallInst *call = create_call(builder, "__rvx_local_id", builder.getInt32Ty(), builder.getInt32(dimension));
  call->getCalledFunction()->setDoesNotAccessMemory();
  call->getCalledFunction()->setSpeculatable();
  call->getCalledFunction()->addRetAttr(Attribute::NoUndef);
  call->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, size)));
  return call;
}

CallInst *create_barrier(IRBuilderBase &builder) {
  return create_convergent_call(builder, "__rvx_barrier", builder.getVoidTy(), {});
}

CallInst *create_sub_group_barrier(IRBuilderBase &builder) {
  return create_convergent_call(builder, "__rvx_sub_group_barrier", builder.getVoidTy(), {});
}

CallInst *create_ballot(IRBuilderBase &builder, Value *predicate) {
  assert(predicate->getType()->isIntegerTy(1) && "a ballot takes one bit from each lane");
  return create_exchange(builder, "__rvx_sub_group_ballot", builder.getInt32Ty(), predicate);
}

CallInst *create_shuffle(IRBuilderBase &builder, Value *value, Value *lane) {
  return create_exchange(builder, "__rvx_sub_group_shuffle.i" + Twine(value->getType()->getIntegerBitWidth()),
                         value->getType(), {value, lane});
}

} // namespace rvx::compiler
