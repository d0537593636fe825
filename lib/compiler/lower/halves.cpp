// Each half becomes one of two things: its 16 bits, if it is only loaded and moved, or else the float of the same
// value. So a chain of operations is rounded at each step, but packed into 16 bits only where it is stored. An
// instruction that has no rule here keeps its halves, and LLVM calls the helpers of runtime.bc for it.
//
// Legal when: always, with rounding to nearest. A float has more than twice a half's precision plus one bit, so a sum,
// product, quotient or root that is rounded to float and then to half is the correctly rounded half. Going between the
// two forms keeps every bit of a NaN.
#include "lower/halves.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/TargetParser/RISCVISAInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr unsigned half_precision = 11;
constexpr uint64_t half_sign = 0x8000, half_exponent = 0x7C00, float_sign = 0x80000000, float_exponent = 0x7F800000;
/// A float has so many more bits of fraction.
constexpr unsigned extra_bits = 13;
/// The ratio of the two formats' ranges. A half's bits, moved into a float's fields, give a value this much too small.
constexpr double range_ratio = 0x1p112;
constexpr double smallest_normal_half = 0x1p-14, beyond_halves = 0x1p16;

/// With Zvfhmin, vectors of halves are converted by an instruction. Zfhmin alone serves scalar code only.
bool needs_lowering(const Target &target) {
  const auto isa = expectedToOptional(RISCVISAInfo::parseArchString(target.isa, false));
  return isa && !(*isa)->hasExtension(target.vlen != 0 ? "zvfhmin" : "zfhmin") && !(*isa)->hasExtension("zfh");
}

bool is_half(const Value *value) { return value->getType()->getScalarType()->isHalfTy(); }

bool has_halves(const Instruction &instruction) {
  return is_half(&instruction) || any_of(instruction.operand_values(), is_half);
}

/// Whether it only passes on the halves among its operands.
bool is_move(const Instruction &instruction) {
  return is_half(&instruction) &&
         isa<PHINode, SelectInst, FreezeInst, InsertElementInst, ExtractElementInst, ShuffleVectorInst>(instruction);
}

enum class Rule { None, Exact, Sum, Rounded, Narrowed, Sign };

/// How an instruction that gives a half is done in floats.
Rule rule_of(const Instruction &instruction) {
  if (!is_half(&instruction))
    return Rule::None;
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction)) {
    constexpr Intrinsic::ID exact[] = {Intrinsic::minnum,  Intrinsic::maxnum,     Intrinsic::minimum,
                                       Intrinsic::maximum, Intrinsic::minimumnum, Intrinsic::maximumnum,
                                       Intrinsic::floor,   Intrinsic::ceil,       Intrinsic::trunc,
                                       Intrinsic::rint,    Intrinsic::round,      Intrinsic::roundeven};
    const Intrinsic::ID id = call->getIntrinsicID();
    return is_contained(exact, id)                              ? Rule::Exact
           : id == Intrinsic::sqrt                              ? Rule::Rounded
           : id == Intrinsic::fabs || id == Intrinsic::copysign ? Rule::Sign
                                                                : Rule::None;
  }
  switch (instruction.getOpcode()) {
  case Instruction::FNeg:
    return Rule::Sign;
  case Instruction::FAdd:
  case Instruction::FSub:
    return Rule::Sum;
  case Instruction::FMul:
  case Instruction::FDiv:
  case Instruction::SIToFP: // an integer that a float rounds is far beyond the halves
  case Instruction::UIToFP:
    return Rule::Rounded;
  case Instruction::FPTrunc:
    return instruction.getOperand(0)->getType()->getScalarSizeInBits() <= 64 ? Rule::Narrowed : Rule::None;
  default:
    return Rule::None;
  }
}

/// Emits the conversions, for scalars and vectors alike.
class Conversions : public IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  Type *bits_like(const Value *value) { return value->getType()->getWithNewType(getInt16Ty()); }
  Type *float_like(const Value *value) { return value->getType()->getWithNewType(getFloatTy()); }

  Value *widen(Value *bits) {
    // Sign extension puts the sign in place, and the product corrects the exponent, of a subnormal too.
    Value *moved = CreateShl(CreateSExt(bits, bits->getType()->getWithNewBitWidth(32)), extra_bits);
    Value *fields = CreateAnd(moved, float_sign | (half_sign - 1) << extra_bits);
    Value *finite = as_integer(times(CreateBitCast(fields, float_like(bits)), range_ratio));
    // For an infinity or a NaN, all is right by now but the exponent.
    Value *exponent = ConstantInt::get(bits->getType(), half_exponent);
    Value *is_special = CreateICmpEQ(CreateAnd(bits, exponent), exponent);
    return CreateBitCast(CreateSelect(is_special, CreateOr(finite, float_exponent), finite), float_like(bits));
  }

  /// `real` has a half's value. Arithmetic gives any NaN in place of the one that it gets, so only a NaN that was moved
  /// has bits to keep.
  Value *pack(Value *real, bool keeps_nan) {
    Value *small = times(real, 1 / range_ratio);
    Value *word = as_integer(keeps_nan ? CreateSelect(CreateFCmpUNO(real, real), real, small) : small);
    const auto part = [&](unsigned shift, uint64_t mask) {
      return CreateAnd(CreateTrunc(CreateLShr(word, shift), bits_like(real)), mask);
    };
    return CreateOr(part(extra_bits, half_sign - 1), part(16, half_sign));
  }

  /// The float nearest to `exact`, a float or a double, that has a half's value.
  Value *round(Value *exact, Rule rule) {
    Type *type = exact->getType();
    const auto bits_of = [&](double number) { return as_integer(ConstantFP::get(type, number)); };
    Value *power = CreateAnd(as_integer(exact), bits_of(HUGE_VAL));
    // Only a narrowed number can be so large that its rounder would be infinite. An infinity's wraps to a tiny one.
    if (rule == Rule::Narrowed)
      power = CreateBinaryIntrinsic(Intrinsic::umin, power, bits_of(beyond_halves));
    // A sum of halves has no bits below those of the smallest subnormal.
    if (rule != Rule::Sum)
      power = CreateBinaryIntrinsic(Intrinsic::umax, power, bits_of(smallest_normal_half));
    // The last bit of this number is worth as much as the last of the half, so adding it rounds.
    const int dropped = type->getScalarType()->getFPMantissaWidth() - half_precision;
    Value *offset = ConstantExpr::getSub(cast<Constant>(bits_of(std::ldexp(1.5, dropped))), cast<Constant>(bits_of(1)));
    Value *rounder = CreateBitCast(CreateAdd(power, offset), type);
    // A negative number that rounds to zero has lost its sign.
    Value *rounded = CreateCopySign(CreateFSub(CreateFAdd(exact, rounder), rounder), exact);
    // What is too large for a half overflows here.
    return times(times(CreateFPTrunc(rounded, float_like(exact)), range_ratio), 1 / range_ratio);
  }

private:
  Value *times(Value *real, double factor) { return CreateFMul(real, ConstantFP::get(real->getType(), factor)); }

  Value *as_integer(Value *real) {
    return CreateBitCast(real, real->getType()->getWithNewType(getIntNTy(real->getType()->getScalarSizeInBits())));
  }
};

class HalfLowering {
public:
  explicit HalfLowering(Function &function) : function(function), builder(function.getContext()) {}

  void run() {
    EliminateUnreachableBlocks(function);
    SmallVector<Instruction *> original;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
      append_range(original, make_pointer_range(*block));
    find_computed(original);
    for (Instruction *instruction : original)
      if (has_halves(*instruction))
        lower(*instruction);
    for (Instruction *instruction : replaced)
      if (auto *phi = dyn_cast<PHINode>(instruction))
        fill(*phi);
    for (Instruction *instruction : replaced)
      instruction->dropAllReferences();
    for (Instruction *instruction : replaced)
      instruction->eraseFromParent();
  }

private:
  /// The halves that become floats: the results of arithmetic, and all that may pass one on.
  void find_computed(ArrayRef<Instruction *> instructions) {
    for (Instruction *instruction : instructions)
      if (const Rule rule = rule_of(*instruction); rule != Rule::None && rule != Rule::Sign)
        computed.insert(instruction);
    for (size_t next = 0; next < computed.size(); ++next)
      for (User *user : computed[next]->users())
        if (auto *use = cast<Instruction>(user); is_move(*use) || rule_of(*use) == Rule::Sign)
          computed.insert(use);
  }

  Value *bits(Value *half) {
    Value *now = forms.lookup(half);
    if (!now)
      return builder.CreateBitCast(half, builder.bits_like(half));
    if (!computed.contains(half))
      return now;
    const Rule rule = rule_of(*cast<Instruction>(half));
    return builder.pack(now, rule == Rule::None || rule == Rule::Sign);
  }

  Value *real(Value *half) {
    if (isa<UndefValue>(half))
      return UndefValue::get(builder.float_like(half));
    return computed.contains(half) ? forms.lookup(half) : builder.widen(bits(half));
  }

  Value *form(Value *half, bool as_float) { return as_float ? real(half) : bits(half); }

  /// The same instruction with floats or bits in place of halves. Flags such as `ninf` are dropped, or LLVM could undo
  /// the rounding.
  Value *copy(Instruction &instruction, bool as_float) {
    SmallVector<Value *, 3> operands;
    for (Value *operand : instruction.operand_values())
      operands.push_back(is_half(operand) ? form(operand, as_float) : operand);
    Type *type = !is_half(&instruction) ? instruction.getType()
                 : as_float             ? builder.float_like(&instruction)
                                        : builder.bits_like(&instruction);
    if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
      return builder.CreateIntrinsic(type, call->getIntrinsicID(), ArrayRef(operands).drop_back());
    if (const auto *conversion = dyn_cast<CastInst>(&instruction))
      return builder.CreateCast(conversion->getOpcode(), operands[0], type);
    if (isa<SelectInst>(instruction))
      return builder.CreateSelect(operands[0], operands[1], operands[2]);
    Instruction *twin = instruction.clone();
    if (isa<FPMathOperator>(twin))
      twin->copyFastMathFlags(FastMathFlags());
    twin->mutateType(type);
    for (auto [use, operand] : zip(twin->operands(), operands))
      use = operand;
    return builder.Insert(twin);
  }

  Value *change_sign(Instruction &instruction) {
    Value *first = bits(instruction.getOperand(0));
    if (instruction.getOpcode() == Instruction::FNeg)
      return builder.CreateXor(first, half_sign);
    Value *magnitude = builder.CreateAnd(first, half_sign - 1);
    if (cast<IntrinsicInst>(instruction).getIntrinsicID() == Intrinsic::fabs)
      return magnitude;
    return builder.CreateOr(magnitude, builder.CreateAnd(bits(instruction.getOperand(1)), half_sign));
  }

  /// What takes the instruction's place; null if it has no rule.
  Value *translate(Instruction &instruction) {
    const bool as_float = computed.contains(&instruction);
    if (const auto *phi = dyn_cast<PHINode>(&instruction))
      return builder.CreatePHI(as_float ? builder.float_like(phi) : builder.bits_like(phi), phi->getNumOperands());
    if (is_move(instruction) || isa<LoadInst, StoreInst>(instruction))
      return copy(instruction, as_float);
    if (isa<BitCastInst>(instruction)) {
      Value *source = instruction.getOperand(0);
      return builder.CreateBitCast(is_half(source) ? bits(source) : source,
                                   is_half(&instruction) ? builder.bits_like(&instruction) : instruction.getType());
    }
    if (isa<FPExtInst>(instruction))
      return builder.CreateFPExt(real(instruction.getOperand(0)), instruction.getType());
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (isa<FCmpInst, FPToSIInst, FPToUIInst>(instruction) ||
        (call && is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, call->getIntrinsicID())))
      return copy(instruction, true);
    const Rule rule = rule_of(instruction);
    if (rule == Rule::Sum || rule == Rule::Rounded || rule == Rule::Narrowed)
      return builder.round(rule == Rule::Narrowed ? instruction.getOperand(0) : copy(instruction, true), rule);
    return rule == Rule::None ? nullptr : as_float ? copy(instruction, true) : change_sign(instruction);
  }

  void lower(Instruction &instruction) {
    builder.SetInsertPoint(&instruction);
    Value *result = translate(instruction);
    if (!result) {
      for (Use &operand : instruction.operands())
        if (forms.contains(operand))
          operand = builder.CreateBitCast(bits(operand), operand->getType());
      return;
    }
    replaced.push_back(&instruction);
    if (is_half(&instruction))
      forms[&instruction] = result;
    else if (!instruction.use_empty())
      instruction.replaceAllUsesWith(result);
  }

  void fill(PHINode &phi) {
    auto &twin = *cast<PHINode>(forms.lookup(&phi));
    for (auto [value, block] : zip(phi.incoming_values(), phi.blocks())) {
      builder.SetInsertPoint(block->getTerminator());
      // A switch may lead here several times, and must bring the same value each time.
      const int earlier = twin.getBasicBlockIndex(block);
      twin.addIncoming(earlier >= 0 ? twin.getIncomingValue(earlier) : form(value, computed.contains(&phi)), block);
    }
  }

  Function &function;
  Conversions builder;
  SetVector<Value *> computed;
  DenseMap<Value *, Value *> forms; ///< what has taken each half's place
  SmallVector<Instruction *> replaced;
};

} // namespace

bool lower_halves(Function &function, const Target &target) {
  if (none_of(instructions(function), has_halves) || !needs_lowering(target))
    return false;
  HalfLowering(function).run();
  return true;
}

} // namespace rvx::compiler
