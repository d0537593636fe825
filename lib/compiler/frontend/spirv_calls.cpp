// Some SPIR-V instructions have no function in OpenCL C. The translator leaves each as a call of __spirv_ and its name.
#include "frontend/stages.h"
#include "ir/calls.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// The upper half of the product, from the library's mul_hi, which needs no type wider than its operands'.
Value *high_product(IRBuilderBase &builder, Value *x, Value *y, bool is_signed) {
  Type *type = x->getType();
  const char element = (is_signed ? "csil" : "htjm")[Log2_32(type->getScalarSizeInBits() / 8)];
  std::string parameters(2, element);
  if (const auto *vector = dyn_cast<FixedVectorType>(type))
    parameters = "Dv" + std::to_string(vector->getNumElements()) + "_" + element + "S_";
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction("_Z6mul_hi" + parameters, type, type, type), {x, y});
}

/// The carry and wide-multiply instructions give a struct of two, through a pointer. Returns whether `name` is one.
bool expand_pair(IRBuilderBase &builder, CallInst &call, StringRef name) {
  if (call.arg_size() != 3 || !call.getParamStructRetType(0))
    return false;
  Value *x = call.getArgOperand(1), *y = call.getArgOperand(2);
  std::array<Value *, 2> results{};
  if (name == "IAddCarry") {
    Value *sum = builder.CreateAdd(x, y);
    results = {sum, builder.CreateZExt(builder.CreateICmpULT(sum, x), x->getType())};
  } else if (name == "ISubBorrow") {
    results = {builder.CreateSub(x, y), builder.CreateZExt(builder.CreateICmpULT(x, y), x->getType())};
  } else if (name == "UMulExtended" || name == "SMulExtended") {
    results = {builder.CreateMul(x, y), high_product(builder, x, y, name == "SMulExtended")};
  } else {
    return false;
  }
  for (const auto &[index, result] : enumerate(results))
    builder.CreateStore(result, builder.CreateStructGEP(call.getParamStructRetType(0), call.getArgOperand(0), index));
  return true;
}

/// The instructions of SPV_KHR_integer_dot_product, such as SUDotAccSatKHR. Returns whether `name` is one.
bool expand_dot_product(IRBuilderBase &builder, CallInst &call, StringRef name) {
  const auto [signs, rest] = name.split("Dot");
  const bool accumulates = rest.starts_with("AccSat");
  if (!is_contained({"S", "U", "SU"}, signs) || rest.empty() || call.arg_size() < (accumulates ? 3 : 2))
    return false;
  const auto component = [&](Value *operand, unsigned index, bool is_signed) {
    constexpr unsigned packed_bits = 8;
    Value *narrow = operand->getType()->isVectorTy()
                        ? builder.CreateExtractElement(operand, index)
                        : builder.CreateTrunc(builder.CreateLShr(operand, uint64_t{index} * packed_bits),
                                              builder.getIntNTy(packed_bits));
    return builder.CreateIntCast(narrow, call.getType(), is_signed);
  };
  const auto *vector = dyn_cast<FixedVectorType>(call.getArgOperand(0)->getType());
  Value *sum = Constant::getNullValue(call.getType());
  for (unsigned index = 0; index < (vector ? vector->getNumElements() : 4); ++index) {
    Value *x = component(call.getArgOperand(0), index, signs != "U");
    sum = builder.CreateAdd(builder.CreateMul(x, component(call.getArgOperand(1), index, signs == "S")), sum);
  }
  if (accumulates)
    sum = builder.CreateBinaryIntrinsic(signs == "U" ? Intrinsic::uadd_sat : Intrinsic::sadd_sat, sum,
                                        call.getArgOperand(2));
  call.replaceAllUsesWith(sum);
  return true;
}

/// Returns whether the call has become needless.
bool expand(CallInst &call, const Function &callee) {
  // Only a hint, and LLVM's own lowering of it knows no vectors.
  if (callee.getIntrinsicID() == Intrinsic::expect && call.getType()->isVectorTy()) {
    call.replaceAllUsesWith(call.getArgOperand(0));
    return true;
  }
  StringRef name = overloaded_name(callee.getName());
  IRBuilder<> builder(&call);
  return name.consume_front("__spirv_") &&
         (expand_pair(builder, call, name) || expand_dot_product(builder, call, name));
}

} // namespace

void expand_spirv_calls(Module &module) {
  for (Function &function : make_early_inc_range(module)) {
    if (!function.isDeclaration() || function.use_empty())
      continue;
    for (User *user : make_early_inc_range(function.users()))
      if (auto *call = dyn_cast<CallInst>(user);
          call && call->getCalledFunction() == &function && expand(*call, function))
        call->eraseFromParent();
    if (function.use_empty())
      function.eraseFromParent();
  }
}

} // namespace rvx::compiler
