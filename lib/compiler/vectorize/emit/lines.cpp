// The scalar side of a chunk: bases, strides and guards of linear values, and tests of conditions on them.
//
// Legal when:
// - The first lane may be inactive where a value is used, so nothing here carries the item function's no-wrap flags.
// - A base may be poison while its guard fails, as after a shift by a wrong amount. So whatever is computed from a base
//   joins a guard by a logical `and`, and a guard or verdict is poison only if the value is, in every active lane.
// - An extension is guarded against a wrap among the lanes, unless Shapes has shown that there can be none.
// - The only division is by a uniform divisor, which some active work-item divides by as well.
#include "vectorize/emit/lane_builder.h"

#include "ir/primitives.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace rvx::compiler::lanes {

using Rule = Shape::Rule;

namespace {

/// Whether each lane that computes `address` accesses it. One that a select or a later mask drops may lie anywhere.
bool is_always_accessed(const Instruction &address) {
  return any_of(address.users(), [&](const User *user) {
    const auto &use = *cast<Instruction>(user);
    return use.getParent() == address.getParent() && getPointerOperand(&use) == &address &&
           (!isa<GetElementPtrInst>(use) || is_always_accessed(use));
  });
}

/// Programs write `p + i - bias` although C forbids the `p + i` in it, so a large index is allowed for among steps.
bool is_one_step(const GetElementPtrInst &address) {
  return isa<LoadInst, GlobalValue>(address.getPointerOperand()) &&
         none_of(address.users(), IsaPred<GetElementPtrInst>);
}

} // namespace

Line LaneBuilder::line(Value *linear) {
  if (const auto found = lines_.find(linear); found != lines_.end())
    return found->second;
  return {scalar(linear), Constant::getNullValue(stride_type(linear->getType())), getTrue()};
}

Value *LaneBuilder::span_of(Value *linear) {
  return ConstantInt::getSigned(linear->getType(), shapes.span(shapes[linear]));
}

Line LaneBuilder::emit_line(Instruction &instruction) {
  const Shape shape = shapes[&instruction];
  Type *type = instruction.getType();
  Line result{nullptr, nullptr, getTrue()};
  switch (shape.rule) {
  case Rule::Lane:
    result.base = primitive_of(instruction) ? first_local_id(local_id_dimension(instruction)) : getInt64(0);
    break;
  case Rule::Same:
  case Rule::Cast: {
    for (Value *operand : instruction.operands())
      result.holds = CreateAnd(result.holds, line(operand).holds);
    Instruction *copy = insert_copy(instruction, [&](Value *operand) { return line(operand).base; });
    copy->dropPoisonGeneratingFlags();
    result.base = copy;
    if (isa<FreezeInst>(instruction))
      result.holds = CreateFreeze(result.holds);
    if (!shape.stride) {
      result.stride = CreateTrunc(line(instruction.getOperand(0)).stride, stride_type(type));
      result.stride = isa<FreezeInst>(instruction) ? CreateFreeze(result.stride) : result.stride;
    }
    break;
  }
  case Rule::Sum:
  case Rule::Product:
    result = arithmetic_line(instruction, line(instruction.getOperand(0)), line(instruction.getOperand(1)));

    break;
  case Rule::Address:
    result = address_line(cast<GetElementPtrInst>(instruction));
    break;
  case Rule::Extend:
    result = extended_line(instruction.getOperand(0), isa<SExtInst>(instruction));
    result = {CreateTrunc(result.base, type), CreateTrunc(result.stride, type), result.holds};
    break;
  case Rule::Bits:
    result = bits_line(instruction);
    break;
  case Rule::Divide:
    result = division_line(instruction);
    break;
  default:
    result = choice_line(instruction);
  }
  if (shape.stride)
    result.stride = ConstantInt::getSigned(stride_type(type), *shape.stride);
  if (!shape.guarded)
    result.holds = getTrue();
  return result;
}

Line LaneBuilder::arithmetic_line(Instruction &operation, const Line &left, const Line &right) {
  const auto opcode =
      operation.getOpcode() == Instruction::Or ? Instruction::Add : Instruction::BinaryOps(operation.getOpcode());
  Value *stride = nullptr;
  if (opcode == Instruction::Add || opcode == Instruction::Sub)
    stride = CreateBinOp(opcode, left.stride, right.stride);
  else if (shapes[operation.getOperand(1)].stride == 0)
    stride = CreateBinOp(opcode, left.stride, right.base);
  else
    stride = CreateMul(right.stride, left.base);
  return {CreateBinOp(opcode, left.base, right.base), stride, CreateAnd(left.holds, right.holds)};
}

Line LaneBuilder::address_line(GetElementPtrInst &address) {
  Line result = line(address.getPointerOperand());
  for (const auto &[index, scale] : terms_of(address)) {
    Line term = line(index);
    if (const CastInst *extension = shapes.bounded_index(address, index, scale)) {
      // Active lanes lie within the buffer, so only those before them can be on the other side of a wrap.
      Value *narrow = extension->getOperand(0);
      const bool has_idle_lanes = is_masked() || !is_always_accessed(address);
      const bool fits_signed = has_idle_lanes && shapes.machine().max_buffer_bytes <= 1U << 30 && is_one_step(address);
      const int64_t lead = isa<ZExtInst>(extension) && has_idle_lanes && !fits_signed
                               ? std::max<int64_t>(shapes.span(shapes[index]), 0)
                               : 0;
      Value *last = CreateCast(fits_signed ? Instruction::SExt : extension->getOpcode(),
                               CreateAdd(line(narrow).base, getInt32(lead)), getInt64Ty());
      term = {CreateSub(last, getInt64(lead)), term.stride, line(narrow).holds};
    }
    const auto scaled = [&, factor = scale](Value *value) {
      return CreateMul(CreateSExtOrTrunc(value, getInt64Ty()), getInt64(factor));
    };
    result = {CreatePtrAdd(result.base, scaled(term.base)), CreateAdd(result.stride, scaled(term.stride)),
              CreateAnd(result.holds, term.holds)};
  }
  return result;
}

/// The 64-bit line of the extension of a value for which Shapes::extends_exactly holds.
Line LaneBuilder::exact_wide_line(Value *narrow, bool is_signed) {
  const Line own = line(narrow);
  if (narrow->getType()->isIntegerTy(64))
    return own;
  if (!shapes.extends_by_parts(narrow, is_signed))
    return {CreateIntCast(own.base, getInt64Ty(), is_signed), CreateSExtOrTrunc(own.stride, getInt64Ty()), own.holds};
  auto &instruction = *cast<Instruction>(narrow);
  Value *first = instruction.getOperand(0);
  if (isa<CastInst>(instruction))
    return exact_wide_line(first, isa<TruncInst>(instruction) ? is_signed : isa<SExtInst>(instruction));
  const Line left = exact_wide_line(first, is_signed);
  return arithmetic_line(instruction, left, exact_wide_line(instruction.getOperand(1), is_signed));
}

Line LaneBuilder::extended_line(Value *narrow, bool is_signed) {
  if (shapes.extends_exactly(narrow, is_signed))
    return exact_wide_line(narrow, is_signed);
  const Line own = line(narrow);
  Value *base = CreateIntCast(own.base, getInt64Ty(), is_signed), *stride = CreateSExt(own.stride, getInt64Ty());
  Value *last = CreateAdd(base, CreateMul(stride, getInt64(lanes - 1)));
  Value *fits = CreateICmpEQ(last, CreateIntCast(CreateTrunc(last, narrow->getType()), getInt64Ty(), is_signed));
  return {base, stride, CreateLogicalAnd(own.holds, fits)};
}

Line LaneBuilder::bits_line(Instruction &operation) {
  Value *linear = operation.getOperand(0), *other = operation.getOperand(1);
  if (shapes[other].stride != 0)
    std::swap(linear, other);
  const Line left = line(linear), right = line(other);
  Line result{CreateBinOp(Instruction::BinaryOps(operation.getOpcode()), left.base, right.base), nullptr,
              CreateAnd(left.holds, right.holds)};
  const unsigned bits = operation.getType()->getIntegerBitWidth(), boundary = shapes[&operation].boundary;
  if (boundary == bits)
    return result;
  Value *low = getInt(APInt::getLowBitsSet(bits, boundary));
  if (uint64_t(shapes.span(shapes[linear])) >> shapes[linear].aligned_bits != 0)
    result.holds =
        CreateLogicalAnd(result.holds, CreateICmpULE(CreateAnd(left.base, low), CreateSub(low, span_of(linear))));
  if (!isa<ConstantInt>(other)) {
    Value *neutral = operation.getOpcode() == Instruction::And ? low : Constant::getNullValue(low->getType());
    result.holds = CreateLogicalAnd(result.holds, CreateICmpEQ(CreateAnd(right.base, low), neutral));
  }
  return result;
}

Line LaneBuilder::division_line(Instruction &division) {
  const Line dividend = line(division.getOperand(0));
  Value *right = scalar(division.getOperand(1)), *span = span_of(division.getOperand(0));
  Value *one = ConstantInt::get(right->getType(), 1);
  Value *divisor = division.isShift() ? CreateShl(one, right) : right;
  Value *quotient = division.isShift() ? CreateLShr(dividend.base, right) : CreateUDiv(dividend.base, divisor);
  Value *remainder =
      division.isShift() ? CreateAnd(dividend.base, CreateSub(divisor, one)) : CreateURem(dividend.base, divisor);
  // With no sign bit set, signed and unsigned division agree and the lanes do not wrap.
  Value *signs = CreateOr(CreateOr(dividend.base, CreateAdd(dividend.base, span)), divisor);
  Value *holds = CreateAnd(CreateIsNotNeg(signs), CreateICmpULT(CreateAdd(remainder, span), divisor));
  const bool wants_remainder = division.getOpcode() == Instruction::URem || division.getOpcode() == Instruction::SRem;
  return {wants_remainder ? remainder : quotient, nullptr, CreateLogicalAnd(dividend.holds, holds)};
}

Line LaneBuilder::choice_line(Instruction &choice) {
  const auto *extremum = dyn_cast<MinMaxIntrinsic>(&choice);
  Value *first = choice.getOperand(extremum ? 0 : 1), *second = choice.getOperand(extremum ? 1 : 2);
  const bool first_still = shapes[first].stride == 0, second_still = shapes[second].stride == 0;
  Verdict takes_first;
  if (extremum) {
    // On a tie either side is right: count it for the one that moves.
    const CmpInst::Predicate strict = extremum->getPredicate();
    takes_first = compare(first_still ? strict : CmpInst::getNonStrictPredicate(strict), first, second);
  } else {
    takes_first = verdict(choice.getOperand(0));
  }
  const Line one = line(first), other = line(second);
  Value *first_holds = CreateLogicalAnd(takes_first.all_true, one.holds);
  Value *second_holds = CreateLogicalAnd(takes_first.all_false, other.holds);
  if (first_still != second_still && (extremum || !shapes.is_uniform(choice.getOperand(0))))
    return first_still ? Line{other.base, other.stride, second_holds} : Line{one.base, one.stride, first_holds};
  return {CreateSelect(takes_first.all_true, one.base, other.base),
          CreateSelect(takes_first.all_true, one.stride, other.stride), CreateOr(first_holds, second_holds)};
}

Verdict LaneBuilder::compare(CmpInst::Predicate predicate, Value *left, Value *right) {
  if (shapes[right].stride != 0) {
    std::swap(left, right);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  const int64_t span = shapes.span(shapes[left]);
  Value *first = line(left).base, *bound = line(right).base;
  Value *holds = CreateAnd(line(left).holds, line(right).holds);
  if (span == 0) {
    Value *outcome = CreateICmp(predicate, first, bound);
    return {CreateLogicalAnd(holds, outcome), CreateLogicalAnd(holds, CreateNot(outcome))};
  }
  if (CmpInst::isEquality(predicate)) {
    Value *distance = span > 0 ? CreateSub(bound, first) : CreateSub(first, bound);
    Value *none_equal =
        CreateLogicalAnd(holds, CreateICmpUGT(distance, ConstantInt::get(left->getType(), std::abs(span))));
    return predicate == CmpInst::ICMP_EQ ? Verdict{getFalse(), none_equal} : Verdict{none_equal, getFalse()};
  }

  // The lanes are in order, so one end speaks for all of them if they do not wrap.
  const bool is_signed = CmpInst::isSigned(predicate);
  Value *first_speaks = holds, *last_speaks = holds;
  if (left->getType()->isIntegerTy(64)) {
    const auto rises = is_signed ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
    Value *last = CreateAdd(first, getInt64(span));
    if (!shapes.never_wraps(left))
      first_speaks = last_speaks =
          CreateLogicalAnd(holds, span > 0 ? CreateICmp(rises, first, last) : CreateICmp(rises, last, first));
  } else {
    // In 64 bits, a last lane that is short of the bound cannot have wrapped.
    const Line wide = extended_line(left, is_signed);
    first = wide.base;
    first_speaks = CreateLogicalAnd(holds, wide.holds);
    bound = CreateIntCast(bound, getInt64Ty(), is_signed);
    predicate = is_signed ? predicate : ICmpInst::getSignedPredicate(predicate);
  }
  Value *at_first = CreateICmp(predicate, first, bound);
  Value *at_last = CreateICmp(predicate, CreateAdd(first, getInt64(span)), bound);
  if ((ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate)) == (span > 0))
    return {CreateLogicalAnd(last_speaks, at_last), CreateLogicalAnd(first_speaks, CreateNot(at_first))};
  return {CreateLogicalAnd(first_speaks, at_first), CreateLogicalAnd(last_speaks, CreateNot(at_last))};
}

Value *LaneBuilder::undecided(Value *condition) {
  if (!shapes.is_mostly_uniform(condition))
    return vector(condition);
  const auto in_full = [&] { return on_rare_path([&] { return vector(condition); }); };
  auto *comparison = dyn_cast<ICmpInst>(condition);
  if (!comparison)
    return in_full();
  const bool swaps = shapes[comparison->getOperand(1)].stride != 0;
  Value *line_value = comparison->getOperand(swaps), *bound = comparison->getOperand(!swaps);
  if (shapes[line_value].stride != 1 || shapes[line_value].guarded || shapes[bound].guarded ||
      !(comparison->isEquality() || shapes.never_wraps(line_value)))
    return in_full();
  // The bound then falls among the lanes, so bytes can say which side of it each is on.
  const CmpInst::Predicate predicate = swaps ? comparison->getSwappedPredicate() : comparison->getPredicate();
  Value *lane = CreateTrunc(pin(CreateSub(scalar(bound), line(line_value).base)), getInt8Ty());
  return CreateICmp(ICmpInst::isSigned(predicate) ? ICmpInst::getUnsignedPredicate(predicate) : predicate,
                    lane_numbers(getInt8Ty()), broadcast(lane));
}

Verdict LaneBuilder::verdict(Value *condition) {
  using namespace PatternMatch;
  if (shapes.is_uniform(condition))
    return {scalar(condition), CreateNot(scalar(condition))};
  if (!shapes.is_testable(condition))
    return {getFalse(), getFalse()};
  if (const auto found = verdicts_.find(condition); found != verdicts_.end())
    return found->second;
  Value *left = nullptr, *right = nullptr;
  if (auto *comparison = dyn_cast<ICmpInst>(condition))
    return compare(comparison->getPredicate(), comparison->getOperand(0), comparison->getOperand(1));
  if (match(condition, m_Not(m_Value(left)))) {
    const Verdict inner = verdict(left);
    return {inner.all_false, inner.all_true};
  }
  if (match(condition, m_Freeze(m_Value(left)))) {
    // Every use must see the same outcome, even of poison.
    const Verdict inner = verdict(left);
    Value *all_true = CreateFreeze(inner.all_true);
    return {all_true, CreateAnd(CreateNot(all_true), CreateFreeze(inner.all_false))};
  }
  const bool is_and = match(condition, m_LogicalAnd(m_Value(left), m_Value(right)));
  if (!is_and)
    match(condition, m_LogicalOr(m_Value(left), m_Value(right)));
  // The right side may be poison where the left side decides, and lanes can differ in that.
  const Verdict one = verdict(left), other = verdict(right);
  const auto settled = [&](Value *test) {
    return isa<SelectInst>(condition) && !isa<Constant>(test) ? CreateFreeze(test) : test;
  };
  Value *other_true = settled(other.all_true), *other_false = settled(other.all_false);
  if (is_and)
    return {CreateAnd(one.all_true, other_true), CreateOr(one.all_false, other_false)};
  return {CreateOr(one.all_true, other_true), CreateAnd(one.all_false, other_false)};
}

} // namespace rvx::compiler::lanes
