// Decides once, before any transform, how each floating-point operation rounds.
//
// LLVM may round `llvm.fmuladd` once or twice, and computes `llvm.sin` and its like with the host's C library when the
// operand is a constant. Whether an operand becomes a constant depends on the local size, on the vectoriser and on
// fusion, so the same kernel would give different bits in different launches.
//
// Legal when: always. Each replacement is one of the results that the original operation allows.
#include "lower/rounding.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/TargetParser/RISCVISAInfo.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// Whether a fused multiply-add of halves rounds once in both scalar and vector code on this device. With Zvfhmin
/// alone, vector code would compute in single precision and round twice.
bool fuses_halves(const Target &target) {
  const auto isa = expectedToOptional(RISCVISAInfo::parseArchString(target.isa, false));
  return isa && (*isa)->hasExtension("zfh") && ((*isa)->hasExtension("zvfh") || !(*isa)->hasExtension("zvfhmin"));
}

Value *multiply_and_add(IRBuilder<> &builder, IntrinsicInst &call, bool halves_fuse) {
  Value *left = call.getArgOperand(0), *right = call.getArgOperand(1), *addend = call.getArgOperand(2);
  const Type *element = call.getType()->getScalarType();
  if (element->isFloatTy() || element->isDoubleTy() || (element->isHalfTy() && halves_fuse))
    return builder.CreateIntrinsic(Intrinsic::fma, call.getType(), {left, right, addend}, &call);
  return builder.CreateFAddFMF(builder.CreateFMulFMF(left, right, &call), addend, &call);
}

/// The built-in function that computes an intrinsic whose result is not exact; empty for any other intrinsic.
StringRef builtin_for(Intrinsic::ID id) {
  constexpr Intrinsic::ID same_name[] = {
      Intrinsic::sin,  Intrinsic::cos,  Intrinsic::tan,   Intrinsic::asin, Intrinsic::acos, Intrinsic::atan,
      Intrinsic::sinh, Intrinsic::cosh, Intrinsic::tanh,  Intrinsic::exp,  Intrinsic::exp2, Intrinsic::exp10,
      Intrinsic::log,  Intrinsic::log2, Intrinsic::log10, Intrinsic::pow,  Intrinsic::atan2};
  if (id == Intrinsic::powi)
    return "pown";
  return is_contained(same_name, id) ? Intrinsic::getBaseName(id).split('.').second : "";
}

/// How a symbol spells a parameter of this type, or of its elements; empty if no built-in takes one.
StringRef mangled_type(const Value *argument) {
  const Type *type = argument->getType()->getScalarType();
  return type->isHalfTy()        ? "Dh"
         : type->isFloatTy()     ? "f"
         : type->isDoubleTy()    ? "d"
         : type->isIntegerTy(32) ? "i"
                                 : "";
}

/// Calls the scalar built-in, for each element if the operands are vectors. Null if it has no overload for them.
Value *call_builtin(IRBuilder<> &builder, IntrinsicInst &call, StringRef name) {
  Type *type = call.getArgOperand(0)->getType();
  if (type->isScalableTy() || is_contained(map_range(call.args(), mangled_type), ""))
    return nullptr;
  std::string symbol = "_Z" + std::to_string(name.size()) + name.str();
  SmallVector<Type *> parameters;
  for (const Value *argument : call.args()) {
    symbol += mangled_type(argument);
    parameters.push_back(argument->getType()->getScalarType());
  }
  const FunctionCallee builtin =
      call.getModule()->getOrInsertFunction(symbol, FunctionType::get(parameters.front(), parameters, false));
  const auto call_for = [&](unsigned element) {
    SmallVector<Value *> arguments;
    for (Value *argument : call.args())
      arguments.push_back(argument->getType()->isVectorTy() ? builder.CreateExtractElement(argument, element)
                                                            : argument);
    return builder.CreateCall(builtin, arguments);
  };
  const auto *vector = dyn_cast<FixedVectorType>(type);
  if (!vector)
    return call_for(0);
  Value *result = PoisonValue::get(type);
  for (unsigned element = 0; element < vector->getNumElements(); ++element)
    result = builder.CreateInsertElement(result, call_for(element), element);
  return result;
}

Value *pair_of(IRBuilder<> &builder, Type *type, Value *first, Value *second) {
  return builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(type), first, 0), second, 1);
}

/// Clang turns C's sincos and modf into intrinsics that return a pair, which LLVM could only hand to a C library.
Value *sine_and_cosine(IRBuilder<> &builder, IntrinsicInst &call) {
  Value *sine = call_builtin(builder, call, "sin");
  return sine ? pair_of(builder, call.getType(), sine, call_builtin(builder, call, "cos")) : nullptr;
}

Value *fraction_and_whole(IRBuilder<> &builder, IntrinsicInst &call) {
  Value *number = call.getArgOperand(0), *whole = builder.CreateUnaryIntrinsic(Intrinsic::trunc, number);
  // An infinity has no fraction, although subtracting it from itself gives NaN.
  Value *fraction = builder.CreateSelect(builder.CreateFCmpOEQ(number, whole), ConstantFP::getZero(number->getType()),
                                         builder.CreateFSub(number, whole));
  return pair_of(builder, call.getType(), builder.CreateCopySign(fraction, number), whole);
}

} // namespace

void fix_rounding(Module &module, const Target &target) {
  const bool halves_fuse = fuses_halves(target);
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      auto *call = dyn_cast<IntrinsicInst>(&instruction);
      if (!call)
        continue;
      IRBuilder<> builder(call);
      Value *fixed = nullptr;
      if (call->getIntrinsicID() == Intrinsic::fmuladd)
        fixed = multiply_and_add(builder, *call, halves_fuse);
      else if (call->getIntrinsicID() == Intrinsic::canonicalize) // not every device has code for it
        fixed = builder.CreateFMul(call->getArgOperand(0), ConstantFP::get(call->getType(), 1));
      else if (call->getIntrinsicID() == Intrinsic::sincos)
        fixed = sine_and_cosine(builder, *call);
      else if (call->getIntrinsicID() == Intrinsic::modf)
        fixed = fraction_and_whole(builder, *call);
      else if (const StringRef name = builtin_for(call->getIntrinsicID()); !name.empty())
        fixed = call_builtin(builder, *call, name);
      if (fixed) {
        call->replaceAllUsesWith(fixed);
        call->eraseFromParent();
      }
    }
}

} // namespace rvx::compiler
