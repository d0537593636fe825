// The scalar side of a chunk: bases, strides and guards of affine values, and tests of conditions on them.
//
// Legal when:
// - Nothing here carries the item function's no-wrap flags, since the first lane, whose value the base is, may be
//   inactive.
// - A base may be poison while its guard fails, as after a shift by a wrong amount. So a test of a base is added to
//   a guard by a logical `and`, and a guard or scalar test is poison only if the value is, in every active lane.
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

// In a buffer of this size, every valid index is far below 2^31.
constexpr uint64_t max_bytes_for_signed_index = 1 << 30;
constexpr unsigned max_condition_depth = 6;

/// Whether each lane that computes `address` also accesses it. If a select or a later mask may drop a lane, that
/// lane's address may lie anywhere.
bool is_always_accessed(const Instruction &address) {
  return any_of(address.users(), [&](const User *user) {
    const auto &use = *cast<Instruction>(user);
    return use.getParent() == address.getParent() && getPointerOperand(&use) == &address &&
           (!isa<GetElementPtrInst>(use) || is_always_accessed(use));
  });
}

/// Whether the address is a buffer's start plus one offset. In a chain of GEPs an index may be larger than the buffer,
/// since programs write `p + i - bias` although C forbids the `p + i` in it.
bool is_one_step(const GetElementPtrInst &address) {
  return isa<LoadInst, GlobalValue>(address.getPointerOperand()) &&
         none_of(address.users(), IsaPred<GetElementPtrInst>);
}

/// A comparison of a uniform bound with a value that grows by one from each lane to the next.
struct LaneBound {
  CmpInst::Predicate predicate;
  Value *stepping, *bound;
  bool may_wrap = false; ///< among the lanes, in a way that matters to the predicate
};

std::optional<LaneBound> as_lane_bound(Value *condition, const Shapes &shapes) {
  auto *comparison = dyn_cast<ICmpInst>(condition);
  if (!comparison || !shapes.has_scalar_test(comparison))
    return std::nullopt;
  const bool swaps = shapes[comparison->getOperand(1)].stride != 0;
  LaneBound test{swaps ? comparison->getSwappedPredicate() : comparison->getPredicate(), comparison->getOperand(swaps),
                 comparison->getOperand(!swaps)};
  if (shapes[test.stepping].stride != 1 || shapes[test.stepping].guarded || shapes[test.bound].guarded)
    return std::nullopt;
  const bool keeps_order = test.stepping->getType()->isIntegerTy(64)
                               ? shapes.never_wraps(test.stepping)
                               : shapes.extends_exactly(test.stepping, comparison->isSigned());
  test.may_wrap = !comparison->isEquality() && !keeps_order;
  return test;
}

} // namespace

Affine LaneBuilder::affine(Value *value) {
  if (const auto found = affine_values_.find(value); found != affine_values_.end())
    return found->second;
  return {scalar(value), Constant::getNullValue(stride_type(value->getType())), getTrue()};
}

Value *LaneBuilder::span_of(Value *value) {
  return ConstantInt::getSigned(value->getType(), shapes.span(shapes[value]));
}

Affine LaneBuilder::emit_affine(Instruction &instruction) {
  const Shape shape = shapes[&instruction];
  Type *type = instruction.getType();
  Affine result{nullptr, nullptr, getTrue()};
  switch (shape.rule) {
  case Rule::Lane:
    result.base = primitive_of(instruction) ? first_local_id(local_id_dimension(instruction)) : index_constant(0);
    break;
  case Rule::Same:
  case Rule::Cast: {
    for (Value *operand : instruction.operands())
      result.guard = CreateAnd(result.guard, affine(operand).guard);
    Instruction *copy = insert_copy(instruction, [&](Value *operand) { return affine(operand).base; });
    copy->dropPoisonGeneratingFlags();
    result.base = copy;
    if (isa<FreezeInst>(instruction))
      result.guard = CreateFreeze(result.guard);
    if (!shape.stride) {
      result.stride = CreateSExtOrTrunc(affine(instruction.getOperand(0)).stride, stride_type(type));
      result.stride = isa<FreezeInst>(instruction) ? CreateFreeze(result.stride) : result.stride;
    }
    break;
  }
  case Rule::Sum:
  case Rule::Product:
    result = affine_arithmetic(instruction, affine(instruction.getOperand(0)), affine(instruction.getOperand(1)));
    break;
  case Rule::Address:
    result = affine_address(cast<GetElementPtrInst>(instruction));
    break;
  case Rule::Extend:
    result = affine_extension(instruction.getOperand(0), isa<SExtInst>(instruction));
    result = {CreateTrunc(result.base, type), CreateTrunc(result.stride, type), result.guard};
    break;
  case Rule::Bits:
    result = affine_bits(instruction);
    break;
  case Rule::Divide:
    result = affine_division(instruction);
    break;
  default:
    assert(shape.rule == Rule::Choice && "phis are emitted with the control flow");
    result = affine_choice(instruction);
  }
  if (shape.stride)
    result.stride = ConstantInt::getSigned(stride_type(type), *shape.stride);
  if (!shape.guarded)
    result.guard = getTrue();
  return result;
}

Affine LaneBuilder::affine_arithmetic(Instruction &operation, const Affine &left, const Affine &right) {
  const auto opcode =
      operation.getOpcode() == Instruction::Or ? Instruction::Add : Instruction::BinaryOps(operation.getOpcode());
  Value *stride = nullptr;
  if (opcode == Instruction::Add || opcode == Instruction::Sub)
    stride = CreateBinOp(opcode, left.stride, right.stride);
  else if (shapes[operation.getOperand(1)].stride == 0)
    stride = CreateBinOp(opcode, left.stride, right.base);
  else
    stride = CreateMul(right.stride, left.base);
  return {CreateBinOp(opcode, left.base, right.base), stride, CreateAnd(left.guard, right.guard)};
}

Affine LaneBuilder::affine_address(GetElementPtrInst &address) {
  Affine result = affine(address.getPointerOperand());
  for (const auto &[index, scale] : terms_of(address)) {
    Affine term = affine(index);
    if (const CastInst *extension = shapes.bounded_index(address, index, scale)) {
      // Active lanes lie within the buffer, so their indices do not wrap. But the first lane may be inactive, and its
      // index may be just below zero, which a zero extension would turn into 4 billion. There are two ways round that:
      // sign-extend, if no valid index has its sign bit set; or extend the last lane's index, and step back from it.
      Value *narrow = extension->getOperand(0);
      const bool has_idle_lanes = is_masked() || !is_always_accessed(address);
      const bool fits_signed =
          has_idle_lanes && shapes.device().max_buffer_bytes <= max_bytes_for_signed_index && is_one_step(address);
      const int64_t lead = isa<ZExtInst>(extension) && has_idle_lanes && !fits_signed
                               ? std::max<int64_t>(shapes.span(shapes[index]), 0)
                               : 0;
      Value *last = CreateCast(fits_signed ? Instruction::SExt : extension->getOpcode(),
                               CreateAdd(affine(narrow).base, getInt32(lead)), index_type);
      term = {CreateSub(last, index_constant(lead)), term.stride, affine(narrow).guard};
    }
    const auto scaled = [&, factor = scale](Value *value) {
      return CreateMul(CreateSExtOrTrunc(value, index_type), index_constant(factor));
    };
    result = {CreatePtrAdd(result.base, scaled(term.base)), CreateAdd(result.stride, scaled(term.stride)),
              CreateAnd(result.guard, term.guard)};
  }
  return result;
}

/// The extension to 64 bits, the widest affine type, of a value for which Shapes::extends_exactly is true.
Affine LaneBuilder::exact_affine_extension(Value *narrow, bool is_signed) {
  const Affine parts = affine(narrow);
  if (narrow->getType()->isIntegerTy(64))
    return parts;
  if (!shapes.extends_by_parts(narrow, is_signed))
    return {CreateIntCast(parts.base, getInt64Ty(), is_signed), CreateSExtOrTrunc(parts.stride, getInt64Ty()),
            parts.guard};
  auto &instruction = *cast<Instruction>(narrow);
  Value *first = instruction.getOperand(0);
  if (isa<CastInst>(instruction))
    return exact_affine_extension(first, isa<TruncInst>(instruction) ? is_signed : isa<SExtInst>(instruction));
  const Affine left = exact_affine_extension(first, is_signed);
  return affine_arithmetic(instruction, left, exact_affine_extension(instruction.getOperand(1), is_signed));
}

Affine LaneBuilder::affine_extension(Value *narrow, bool is_signed) {
  if (shapes.extends_exactly(narrow, is_signed))
    return exact_affine_extension(narrow, is_signed);
  const Affine parts = affine(narrow);
  Value *base = CreateIntCast(parts.base, getInt64Ty(), is_signed), *stride = CreateSExt(parts.stride, getInt64Ty());
  Value *last = CreateAdd(base, CreateMul(stride, getInt64(lanes - 1)));
  Value *fits = CreateICmpEQ(last, CreateIntCast(CreateTrunc(last, narrow->getType()), getInt64Ty(), is_signed));
  return {base, stride, CreateLogicalAnd(parts.guard, fits)};
}

Affine LaneBuilder::affine_bits(Instruction &operation) {
  Value *value = operation.getOperand(0), *other = operation.getOperand(1);
  if (shapes[other].stride != 0)
    std::swap(value, other);
  const Affine left = affine(value), right = affine(other);
  Affine result{CreateBinOp(Instruction::BinaryOps(operation.getOpcode()), left.base, right.base), nullptr,
                CreateAnd(left.guard, right.guard)};
  const unsigned bits = operation.getType()->getIntegerBitWidth(), boundary = shapes[&operation].boundary;
  if (boundary == bits)
    return result;
  Value *low = getInt(APInt::getLowBitsSet(bits, boundary));
  if (uint64_t(shapes.span(shapes[value])) >> shapes[value].aligned_bits != 0)
    result.guard =
        CreateLogicalAnd(result.guard, CreateICmpULE(CreateAnd(left.base, low), CreateSub(low, span_of(value))));
  if (!isa<ConstantInt>(other)) {
    Value *neutral = operation.getOpcode() == Instruction::And ? low : Constant::getNullValue(low->getType());
    result.guard = CreateLogicalAnd(result.guard, CreateICmpEQ(CreateAnd(right.base, low), neutral));
  }
  return result;
}

Affine LaneBuilder::affine_division(Instruction &division) {
  const Affine dividend = affine(division.getOperand(0));
  Value *right = scalar(division.getOperand(1)), *span = span_of(division.getOperand(0));
  Value *one = ConstantInt::get(right->getType(), 1);
  Value *divisor = division.isShift() ? CreateShl(one, right) : right;
  Value *quotient = division.isShift() ? CreateLShr(dividend.base, right) : CreateUDiv(dividend.base, divisor);
  Value *remainder =
      division.isShift() ? CreateAnd(dividend.base, CreateSub(divisor, one)) : CreateURem(dividend.base, divisor);
  // With no sign bit set, signed and unsigned division agree and the lanes do not wrap.
  Value *signs = CreateOr(CreateOr(dividend.base, CreateAdd(dividend.base, span)), divisor);
  Value *guard = CreateAnd(CreateIsNotNeg(signs), CreateICmpULT(CreateAdd(remainder, span), divisor));
  const bool wants_remainder = division.getOpcode() == Instruction::URem || division.getOpcode() == Instruction::SRem;
  return {wants_remainder ? remainder : quotient, nullptr, CreateLogicalAnd(dividend.guard, guard)};
}

Affine LaneBuilder::affine_choice(Instruction &choice) {
  const auto *extremum = dyn_cast<MinMaxIntrinsic>(&choice);
  Value *first = choice.getOperand(extremum ? 0 : 1), *second = choice.getOperand(extremum ? 1 : 2);
  const bool first_is_fixed = shapes[first].stride == 0, second_is_fixed = shapes[second].stride == 0;
  ScalarTest takes_first;
  if (extremum) {
    // On a tie either side is right. Choosing the one with a stride lets the guard pass.
    const CmpInst::Predicate strict = extremum->getPredicate();
    takes_first = compare(first_is_fixed ? strict : CmpInst::getNonStrictPredicate(strict), first, second);
  } else {
    takes_first = scalar_test(choice.getOperand(0));
  }
  const Affine one = affine(first), other = affine(second);
  Value *first_guard = CreateLogicalAnd(takes_first.all_true, one.guard);
  Value *second_guard = CreateLogicalAnd(takes_first.all_false, other.guard);
  if (first_is_fixed != second_is_fixed && (extremum || !shapes.is_uniform(choice.getOperand(0))))
    return first_is_fixed ? Affine{other.base, other.stride, second_guard} : Affine{one.base, one.stride, first_guard};
  return {CreateSelect(takes_first.all_true, one.base, other.base),
          CreateSelect(takes_first.all_true, one.stride, other.stride), CreateOr(first_guard, second_guard)};
}

ScalarTest LaneBuilder::compare(CmpInst::Predicate predicate, Value *left, Value *right) {
  if (shapes[right].stride != 0) {
    std::swap(left, right);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  const int64_t span = shapes.span(shapes[left]);
  Value *first = affine(left).base, *bound = affine(right).base;
  Value *guard = CreateAnd(affine(left).guard, affine(right).guard);
  if (span == 0) {
    Value *outcome = CreateICmp(predicate, first, bound);
    return {CreateLogicalAnd(guard, outcome), CreateLogicalAnd(guard, CreateNot(outcome))};
  }
  if (CmpInst::isEquality(predicate)) {
    Value *distance = span > 0 ? CreateSub(bound, first) : CreateSub(first, bound);
    Value *none_equal =
        CreateLogicalAnd(guard, CreateICmpUGT(distance, ConstantInt::get(left->getType(), std::abs(span))));
    return predicate == CmpInst::ICMP_EQ ? ScalarTest{getFalse(), none_equal} : ScalarTest{none_equal, getFalse()};
  }

  // Unless they wrap, the lanes are in order, so comparing the first or the last one decides for all.
  const bool is_signed = CmpInst::isSigned(predicate);
  Value *first_is_valid = guard, *last_is_valid = guard;
  if (left->getType()->isIntegerTy(64)) {
    const auto rises = is_signed ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
    Value *last = CreateAdd(first, getInt64(span));
    if (!shapes.never_wraps(left))
      first_is_valid = last_is_valid =
          CreateLogicalAnd(guard, span > 0 ? CreateICmp(rises, first, last) : CreateICmp(rises, last, first));
  } else {
    // In 64 bits, a last lane that is short of the bound cannot have wrapped.
    const Affine wide = affine_extension(left, is_signed);
    first = wide.base;
    first_is_valid = CreateLogicalAnd(guard, wide.guard);
    bound = CreateIntCast(bound, getInt64Ty(), is_signed);
    predicate = is_signed ? predicate : ICmpInst::getSignedPredicate(predicate);
  }
  Value *at_first = CreateICmp(predicate, first, bound);
  Value *at_last = CreateICmp(predicate, CreateAdd(first, getInt64(span)), bound);
  if ((ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate)) == (span > 0))
    return {CreateLogicalAnd(last_is_valid, at_last), CreateLogicalAnd(first_is_valid, CreateNot(at_first))};
  return {CreateLogicalAnd(first_is_valid, at_first), CreateLogicalAnd(last_is_valid, CreateNot(at_last))};
}

/// Lane numbers are bytes, so this takes a fraction of the time and the registers that the values themselves would.
Value *LaneBuilder::compare_lane_numbers(CmpInst::Predicate predicate, Value *lane) {
  // Once the loop over chunks is unrolled, the lane may be a constant, and then so is the mask.
  Value *is_constant = CreateIntrinsic(Intrinsic::is_constant, lane->getType(), lane);
  lane = CreateTrunc(CreateSelect(is_constant, lane, opaque(lane)), getInt8Ty());
  return CreateICmp(ICmpInst::isSigned(predicate) ? ICmpInst::getUnsignedPredicate(predicate) : predicate,
                    lane_numbers(getInt8Ty()), broadcast(lane));
}

/// The vector of a mostly uniform condition, wherever its bounds lie.
Value *LaneBuilder::by_lane_numbers(Value *condition, unsigned depth) {
  using namespace PatternMatch;
  Value *left = nullptr, *right = nullptr;
  const bool is_and = match(condition, m_LogicalAnd(m_Value(left), m_Value(right)));
  if (!shapes.is_uniform(condition) && depth < max_condition_depth &&
      (is_and || match(condition, m_LogicalOr(m_Value(left), m_Value(right))))) {
    Value *one = by_lane_numbers(left, depth + 1), *other = by_lane_numbers(right, depth + 1);
    return is_and ? CreateLogicalAnd(one, other) : CreateLogicalOr(one, other);
  }
  const std::optional<LaneBound> test = as_lane_bound(condition, shapes);
  if (!test || lanes > UINT8_MAX)
    return vector(condition);
  const auto in_lanes = [&](Value *distance) {
    return CreateBinaryIntrinsic(Intrinsic::umin, CreateZExt(distance, getInt64Ty()), getInt64(lanes));
  };
  Value *first = affine(test->stepping).base, *bound = scalar(test->bound);
  if (CmpInst::isEquality(test->predicate))
    return compare_lane_numbers(test->predicate, in_lanes(CreateSub(bound, first)));

  // The lanes that are below the bound come first, and again after a wrap.
  const bool is_inverted = ICmpInst::isGT(test->predicate) || ICmpInst::isGE(test->predicate);
  const CmpInst::Predicate below = is_inverted ? CmpInst::getInversePredicate(test->predicate) : test->predicate;
  const auto lanes_below_from = [&](Value *start) {
    Value *count = CreateAdd(in_lanes(CreateSub(bound, start)), getInt64(ICmpInst::isLE(below)));
    return CreateSelect(CreateICmp(below, start, bound), count, getInt64(0));
  };
  Value *mask = compare_lane_numbers(CmpInst::ICMP_ULT, lanes_below_from(first));
  if (!shapes.never_wraps(test->stepping)) {
    const unsigned bits = first->getType()->getIntegerBitWidth();
    const APInt least = CmpInst::isSigned(below) ? APInt::getSignedMinValue(bits) : APInt::getZero(bits);
    Value *wrap = CreateAdd(in_lanes(CreateSub(getInt(least - 1), first)), getInt64(1));
    Value *has_wrapped = compare_lane_numbers(CmpInst::ICMP_UGE, wrap);
    Value *end = in_lanes(CreateAdd(wrap, lanes_below_from(getInt(least))));
    mask = CreateOr(mask, CreateAnd(has_wrapped, compare_lane_numbers(CmpInst::ICMP_ULT, end)));
  }
  return is_inverted ? CreateNot(mask) : mask;
}

bool LaneBuilder::splits_lanes_if_undecided(Value *condition) const {
  const std::optional<LaneBound> test = as_lane_bound(condition, shapes);
  return test && !test->may_wrap;
}

Value *LaneBuilder::undecided(Value *condition) {
  if (!shapes.is_mostly_uniform(condition))
    return vector(condition);
  // The scalar test has failed, so the bound lies among the lanes.
  if (const std::optional<LaneBound> test = as_lane_bound(condition, shapes); test && !test->may_wrap)
    return compare_lane_numbers(test->predicate, CreateSub(scalar(test->bound), affine(test->stepping).base));
  return on_rare_path([&] { return by_lane_numbers(condition); });
}

ScalarTest LaneBuilder::scalar_test(Value *condition) {
  using namespace PatternMatch;
  if (shapes.is_uniform(condition))
    return {scalar(condition), CreateNot(scalar(condition))};
  if (!shapes.has_scalar_test(condition))
    return {getFalse(), getFalse()};
  if (const auto found = scalar_tests_.find(condition); found != scalar_tests_.end())
    return found->second;
  Value *left = nullptr, *right = nullptr;
  if (auto *comparison = dyn_cast<ICmpInst>(condition))
    return compare(comparison->getPredicate(), comparison->getOperand(0), comparison->getOperand(1));
  if (match(condition, m_Not(m_Value(left)))) {
    const ScalarTest inner = scalar_test(left);
    return {inner.all_false, inner.all_true};
  }
  if (match(condition, m_Freeze(m_Value(left)))) {
    // Every use must see the same outcome, even of poison.
    const ScalarTest inner = scalar_test(left);
    Value *all_true = CreateFreeze(inner.all_true);
    return {all_true, CreateAnd(CreateNot(all_true), CreateFreeze(inner.all_false))};
  }
  const bool is_and = match(condition, m_LogicalAnd(m_Value(left), m_Value(right)));
  if (!is_and)
    match(condition, m_LogicalOr(m_Value(left), m_Value(right)));
  // The right side may be poison where the left side decides, and lanes can differ in that.
  const ScalarTest one = scalar_test(left), other = scalar_test(right);
  const auto settled = [&](Value *test) {
    return isa<SelectInst>(condition) && !isa<Constant>(test) ? CreateFreeze(test) : test;
  };
  Value *other_true = settled(other.all_true), *other_false = settled(other.all_false);
  if (is_and)
    return {CreateAnd(one.all_true, other_true), CreateOr(one.all_false, other_false)};
  return {CreateOr(one.all_true, other_true), CreateAnd(one.all_false, other_false)};
}

} // namespace rvx::compiler::lanes
