#include "ir/calls.h"

#include "ir/primitives.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

bool can_convert(Type *from, Type *to, const Module &module) {
  const auto is_address = [&](Type *type) { return type->isPointerTy() || type == size_type(module); };
  return from == to || (is_address(from) && is_address(to)) || (from->isIntegerTy() && to->isIntegerTy());
}

Value *convert(IRBuilder<> &builder, Value *value, Type *type) {
  if (value->getType() == type)
    return value;
  if (value->getType()->isPointerTy() && type->isPointerTy())
    return builder.CreateAddrSpaceCast(value, type);
  if (value->getType()->isIntegerTy() && type->isIntegerTy())
    return builder.CreateZExtOrTrunc(value, type);
  return builder.CreateBitOrPointerCast(value, type);
}

bool adapt_call(CallBase &call, Function &callee) {
  FunctionType *type = callee.getFunctionType();
  const bool has_result = !call.use_empty();
  if (!isa<CallInst>(call) || call.arg_size() != type->getNumParams() ||
      (has_result && !can_convert(type->getReturnType(), call.getType(), *call.getModule())))
    return false;
  IRBuilder<> builder(&call);
  SmallVector<Value *> arguments;
  for (auto [argument, parameter] : zip(call.args(), type->params())) {
    if (!can_convert(argument->getType(), parameter, *call.getModule()))
      return false;
    arguments.push_back(convert(builder, argument, parameter));
  }
  CallInst *adapted = builder.CreateCall(&callee, arguments);
  adapted->setCallingConv(convention_for_calls(callee.getCallingConv()));
  adapted->setAttributes(callee.getAttributes().removeFnAttributes(call.getContext()));
  if (has_result)
    call.replaceAllUsesWith(convert(builder, adapted, call.getType()));
  call.eraseFromParent();
  return true;
}

std::string place_of(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  if (!location || location->getLine() == 0)
    return "";
  return (location->getFilename() + ":" + Twine(location->getLine()) + ": ").str();
}

} // namespace

std::pair<StringRef, StringRef> split_symbol(StringRef symbol) {
  StringRef rest = symbol;
  size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length) || length > rest.size())
    return {symbol, ""};
  return {rest.take_front(length), rest.drop_front(length)};
}

StringRef overloaded_name(StringRef symbol) {
  const StringRef name = split_symbol(symbol).first;
  return name == symbol ? StringRef() : name;
}

std::string quoted_name(const GlobalValue &value) { return "'" + demangle(value.getName()) + "'"; }

std::string place_of_use(const Value &value) {
  std::string place;
  // Uses are listed from the latest to the earliest.
  for (const User *user : value.users())
    if (const auto *instruction = dyn_cast<Instruction>(user); instruction && !place_of(*instruction).empty())
      place = place_of(*instruction);
  return place;
}

Error adapt_calls(Module &module) {
  for (Function &callee : module) {
    SetVector<CallBase *> calls;
    for (Use &use : callee.uses())
      if (auto *call = dyn_cast<CallBase>(use.getUser()); call && call->isCallee(&use))
        calls.insert(call);
    for (CallBase *call : calls) {
      call->setCallingConv(convention_for_calls(callee.getCallingConv()));
      if (call->getFunctionType() != callee.getFunctionType() && !adapt_call(*call, callee))
        return createStringError(place_of(*call) + "the call of " + quoted_name(callee) +
                                 " does not match the function's definition");
    }
  }
  return Error::success();
}

Error refuse_recursion(Module &module, const FunctionSet &to_inline) {
  for (Function *function : recursive_functions(module))
    if (to_inline.contains(function) || is_kernel(*function))
      return createStringError(place_of_use(*function) + "the function " + quoted_name(*function) +
                               " is recursive, which OpenCL does not allow. A recursive function cannot be a kernel, "
                               "or reach a barrier, a work-item function, printf or a program-scope variable");
  return Error::success();
}

} // namespace rvx::compiler
