// Finds which values are uniform or affine across the lanes of a chunk.
//
// Uniformity does the spreading. Integer and pointer arithmetic is exempt from it and judged here instead, because it
// may be affine, or even uniform again, as `x / 16` is in a chunk of 16 lanes.
//
// Legal when: the function is in LCSSA form and has no data race. A shape describes only active lanes, modulo the width
// of the value, and rests on no more than these facts:
// - A load, or a call that only reads, gives all lanes the same for the same operands.
// - A lane in which a wrap flag is violated holds poison, so any value will do there.
// - Both the pointer and the result of an `inbounds` address lie in one allocation, whose size has a known limit. That
//   bounds each whole index of it, and says nothing of a part of an index.
// Whatever else could break the pattern, such as a wrap or a carry, makes a value guarded or varying.
#include "vectorize/analysis/shapes.h"

#include "ir/primitives.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using Rule = Shape::Rule;
using Stride = std::optional<int64_t>;

// Larger strides count as unknown, which keeps the arithmetic on known ones far from overflow.
constexpr int64_t max_known_stride = 1 << 20;
constexpr unsigned max_extension_depth = 8;
constexpr unsigned max_aligned_bits = 63; // which is what a base of zero has
constexpr Shape varying{};
constexpr Shape uniform{Rule::Same, 0};

Stride bounded(int64_t stride) { return std::abs(stride) <= max_known_stride ? Stride(stride) : std::nullopt; }

Stride sum(Stride left, Stride right) { return left && right ? bounded(*left + *right) : std::nullopt; }

Stride product(Stride stride, Stride factor) {
  if (stride == 0)
    return 0;
  return stride && factor && *factor >= -max_known_stride && *factor <= max_known_stride ? bounded(*stride * *factor)
                                                                                         : std::nullopt;
}

Stride constant_of(const Value *value) {
  const auto *constant = dyn_cast<ConstantInt>(value);
  return constant ? constant->getValue().trySExtValue() : std::nullopt;
}

bool can_be_affine(const Type *type) {
  return type->isPointerTy() || type->isIntegerTy(8) || type->isIntegerTy(16) || type->isIntegerTy(32) ||
         type->isIntegerTy(64);
}

/// Whether there is a rule below by which the instruction may be affine.
bool may_be_affine(const Instruction &instruction) {
  return can_be_affine(instruction.getType()) &&
         (isa<BinaryOperator, CastInst, FreezeInst, GetElementPtrInst, MinMaxIntrinsic, PHINode, SelectInst>(
              instruction) ||
          primitive_of(instruction) == Primitive::LocalId || is_call_of(LaneQuery::Index, instruction));
}

bool is_judged_here(const Instruction &instruction) {
  return may_be_affine(instruction) || is_call_of(LaneQuery::All, instruction);
}

bool has_index_width(const Value *integer, const Instruction &pointer) {
  return integer->getType() == pointer.getDataLayout().getIndexType(pointer.getType());
}

bool is_disjoint_or(const Value *value) {
  const auto *operation = dyn_cast<PossiblyDisjointInst>(value);
  return operation && operation->isDisjoint();
}

} // namespace

SmallVector<AddressTerm, 4> terms_of(const GetElementPtrInst &address) {
  const DataLayout &layout = address.getDataLayout();
  SmallVector<AddressTerm, 4> terms;
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
    if (StructType *record = step.getStructTypeOrNull())
      terms.push_back({ConstantInt::get(layout.getIndexType(address.getType()), 1),
                       int64_t(layout.getStructLayout(record)->getElementOffset(*constant_of(step.getOperand())))});
    else
      terms.push_back({step.getOperand(), int64_t(step.getSequentialElementStride(layout))});
  }
  return terms;
}

Shapes::Shapes(const BlockOrder &order, const Chunk &chunk, const Device &device)
    : order_(order), chunk_(chunk), device_(device),
      uniformity_(order.function(),
                  {.is_source = [this](const Instruction &instruction) { return is_source_of_divergence(instruction); },
                   .is_exempt = is_judged_here}) {
  assert(isPowerOf2_32(chunk.lanes) && chunk.items() <= chunk.lanes);
  assert(all_of(order.loops(),
                [&](const Loop *loop) { return loop->isRecursivelyLCSSAForm(order.dominators(), order.loops()); }));
  // Everything starts out uniform. Divergent values make branches divergent, and those make the phis at joins so.
  do
    divergence_.emplace(order, [&](const Value *value) { return is_uniform(value); });
  while (propagate());
}

bool Shapes::is_source_of_divergence(const Instruction &instruction) const {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (!call)
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction);
  if (const auto primitive = primitive_of(*call))
    return primitive == Primitive::LocalId ? chunk_.extent[local_id_dimension(*call)] > 1
                                           : !call->getType()->isVoidTy();
  // A chunk runs on one hart, so its lanes read the same from a CSR.
  const bool repeatable = call->onlyReadsMemory() || call->getCalledOperand()->getName() == "__rvx_read_csr";
  return !repeatable || is_call_of(LaneQuery::Index, *call);
}

Shape Shapes::operator[](const Value *value) const {
  const auto found = shapes_.find(value);
  return found == shapes_.end() ? uniform : found->second;
}

bool Shapes::is_scalar(const Loop &loop) const {
  return all_of(loop.blocks(), [&](const BasicBlock *block) {
    return all_of(*block, [&](const Instruction &instruction) { return is_uniform(&instruction); });
  });
}

bool Shapes::diverges_on_data(unsigned node) const {
  return divergence()[node].diverges && !is_mostly_uniform(order_[node].block->getTerminator()->getOperand(0));
}

bool Shapes::has_varying_trips(const Loop &loop) const {
  SmallVector<BasicBlock *> exiting;
  loop.getExitingBlocks(exiting);
  return any_of(exiting, [&](BasicBlock *block) { return diverges_on_data(order_.index_of(block)); });
}

bool Shapes::is_mostly_full(const BasicBlock *block) const {
  for (unsigned node = order_.index_of(block); divergence()[node].mask_owner != 0; node = order_[node].parent)
    if (order_[node].is_header() ? has_varying_trips(*order_[node].loop)
                                 : !order_[node].follows_parent && diverges_on_data(order_[node].parent))
      return false;
  return true;
}

bool Shapes::propagate() {
  bool changed = false;
  scalar_tests_.clear();
  for (unsigned index = 0; index < order_.end(); ++index) {
    if (!order_[index].block)
      continue;
    for (Instruction &instruction : *order_[index].block) {
      Shape shape = infer(instruction);
      const Type *type = instruction.getType();
      if (shape.stride && *shape.stride != 0 && type->isIntegerTy() && !isIntN(type->getIntegerBitWidth(), span(shape)))
        shape = varying;
      if (!shape.is_uniform())
        uniformity_.mark_divergent(instruction);
      const auto [entry, is_new] = shapes_.try_emplace(&instruction, shape);
      changed |= is_new || entry->second != shape;
      entry->second = shape;
      if (type->isIntegerTy(1) && !shape.is_uniform() && infer_scalar_test(instruction))
        scalar_tests_.try_emplace(&instruction, isa<ICmpInst>(instruction) ||
                                                    all_of(instruction.operands(), [&](const Value *operand) {
                                                      return is_mostly_uniform(operand);
                                                    }));
    }
  }
  return changed;
}

unsigned Shapes::aligned_bits(const Value *value) const {
  const Shape shape = (*this)[value];
  if (shape.rule != Rule::Same || shape.guarded)
    return shape.aligned_bits;
  return std::min(max_aligned_bits, computeKnownBits(value, order_.function().getDataLayout()).countMinTrailingZeros());
}

Shape Shapes::infer(Instruction &instruction) const {
  if (isa<PHINode>(instruction) && divergence()[order_.index_of(instruction.getParent())].joins)
    return varying;
  if (!uniformity_.exempted().contains(&instruction))
    return uniformity_.is_uniform(&instruction) ? uniform : varying;

  if (const auto *phi = dyn_cast<PHINode>(&instruction))
    return infer_phi(*phi);
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return infer_call(*call);
  if (const auto *select = dyn_cast<SelectInst>(&instruction))
    return has_scalar_test(select->getCondition())
               ? infer_choice(select->getTrueValue(), select->getFalseValue(), is_uniform(select->getCondition()))
               : varying;
  if (any_of(instruction.operands(), [&](const Value *operand) { return !(*this)[operand].is_affine(); }))
    return varying;
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return infer_address(*address);
  if (isa<BinaryOperator, CastInst>(instruction) && !instruction.isIntDivRem() &&
      all_of(instruction.operands(), [&](const Value *operand) { return (*this)[operand].stride == 0; }))
    return {Rule::Same, 0, true};

  const Shape first = (*this)[instruction.getOperand(0)];
  switch (is_disjoint_or(&instruction) ? unsigned(Instruction::Add) : instruction.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub: {
    const Shape second = (*this)[instruction.getOperand(1)];
    const int sign = instruction.getOpcode() == Instruction::Sub ? -1 : 1;
    return {Rule::Sum, sum(first.stride, product(second.stride, sign)), first.guarded || second.guarded,
            uint8_t(std::min(aligned_bits(instruction.getOperand(0)), aligned_bits(instruction.getOperand(1))))};
  }
  case Instruction::Mul:
  case Instruction::Shl:
    return infer_product(instruction);
  case Instruction::Trunc:
  case Instruction::Freeze:
  case Instruction::AddrSpaceCast:
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
    return {Rule::Cast, first.stride, first.guarded, first.aligned_bits};
  case Instruction::IntToPtr:
    return has_index_width(instruction.getOperand(0), instruction) ? Shape{Rule::Cast, first.stride, first.guarded}
                                                                   : varying;
  case Instruction::SExt:
  case Instruction::ZExt:
    return infer_extension(cast<CastInst>(instruction));
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor:
    return infer_bits(instruction);
  case Instruction::LShr:
  case Instruction::AShr:
    return isa<ConstantInt>(instruction.getOperand(1)) ? infer_bits(instruction) : infer_division(instruction);
  default:
    return instruction.isIntDivRem() ? infer_division(instruction) : varying;
  }
}

Shape Shapes::infer_phi(const PHINode &phi) const {
  std::optional<Stride> stride; // empty until the first value is met
  const auto meet = [&](const Value *value) {
    if (isa<UndefValue>(value) || (isa<Instruction>(value) && !shapes_.contains(value)))
      return true;
    const Shape shape = (*this)[value];
    stride = !stride || *stride == shape.stride ? shape.stride : std::nullopt;
    return shape.is_always_affine();
  };
  if (!meet(&phi) || !all_of(phi.incoming_values(), meet))
    return varying;
  return !stride || *stride == 0 ? uniform : Shape{Rule::Phi, *stride};
}

Shape Shapes::infer_call(const CallInst &call) const {
  if (is_call_of(LaneQuery::All, call))
    return uniform;
  if (is_call_of(LaneQuery::Index, call))
    return {Rule::Lane, 1, false, max_aligned_bits};
  if (primitive_of(call) == Primitive::LocalId) {
    const unsigned dimension = local_id_dimension(call);
    if (chunk_.dimension() != dimension)
      return varying;
    return {Rule::Lane, 1, false,
            uint8_t(chunk_.count_along(dimension) == 1 ? max_aligned_bits : countr_zero(chunk_.extent[dimension]))};
  }
  const auto &extremum = cast<MinMaxIntrinsic>(call);
  return can_compare(extremum.getLHS(), extremum.getRHS()) ? infer_choice(extremum.getLHS(), extremum.getRHS(), false)
                                                           : varying;
}

Shape Shapes::infer_product(const Instruction &instruction) const {
  const bool shifts = instruction.getOpcode() == Instruction::Shl;
  const Value *stepping = instruction.getOperand(0), *factor = instruction.getOperand(1);
  if (!shifts && (*this)[factor].stride != 0)
    std::swap(stepping, factor);
  if ((*this)[factor].stride != 0)
    return varying;
  Stride multiplier = constant_of(factor);
  unsigned added_bits = aligned_bits(factor);
  if (shifts) {
    added_bits = multiplier && *multiplier >= 0 && *multiplier < max_aligned_bits ? *multiplier : 0;
    multiplier = multiplier == added_bits ? Stride(int64_t{1} << added_bits) : std::nullopt;
  }
  return {Rule::Product, product((*this)[stepping].stride, multiplier),
          (*this)[stepping].guarded || (*this)[factor].guarded,
          uint8_t(std::min(max_aligned_bits, aligned_bits(stepping) + added_bits))};
}

Shape Shapes::infer_address(const GetElementPtrInst &address) const {
  const Shape pointer = (*this)[address.getPointerOperand()];
  Shape result{Rule::Address, pointer.stride, pointer.guarded};
  for (const auto &[index, scale] : terms_of(address)) {
    const CastInst *extension = bounded_index(address, index, scale);
    const Shape shape = (*this)[extension ? extension->getOperand(0) : index];
    if (!has_index_width(index, address) && !shape.is_uniform())
      return varying;
    result.stride = sum(result.stride, product(shape.stride, scale));
    result.guarded |= shape.guarded;
  }
  return result;
}

const CastInst *Shapes::bounded_index(const GetElementPtrInst &address, const Value *index, uint64_t scale) const {
  const auto *extension = dyn_cast<CastInst>(index);
  if (!address.isInBounds() || scale == 0 || (*this)[index].rule != Rule::Extend || !(*this)[index].stride ||
      !extension->getSrcTy()->isIntegerTy(32))
    return nullptr;
  const bool is_signed = isa<SExtInst>(extension);
  if (extends_exactly(extension->getOperand(0), is_signed))
    return nullptr;
  const uint64_t bytes = is_private_or_local(&address) ? max_variable_bytes : device_.max_buffer_bytes;
  const uint64_t wrap = uint64_t{1} << (is_signed ? 31 : 32);
  return bytes / scale < wrap - std::abs(span((*this)[index])) ? extension : nullptr;
}

Shape Shapes::infer_extension(const CastInst &extension) const {
  const Value *narrow = extension.getOperand(0);
  const Shape shape = (*this)[narrow];
  const bool exact = extends_exactly(narrow, isa<SExtInst>(extension));
  return {Rule::Extend, shape.stride, shape.guarded || !exact, shape.aligned_bits};
}

bool Shapes::never_wraps(const Value *value) const {
  const Shape shape = (*this)[value];
  if (!shape.stride || *shape.stride < 0)
    return false;
  const unsigned bits = value->getType()->getIntegerBitWidth();
  return *shape.stride == 0 || shape.rule == Rule::Lane || shape.rule == Rule::Divide ||
         (shape.rule == Rule::Bits && shape.boundary < bits) ||
         uint64_t(span(shape)) >> std::min<unsigned>(shape.aligned_bits, bits - 1) == 0;
}

bool Shapes::extends_exactly(const Value *value, bool is_signed, unsigned depth) const {
  return never_wraps(value) || extends_by_parts(value, is_signed, depth);
}

bool Shapes::extends_by_parts(const Value *value, bool is_signed, unsigned depth) const {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || depth == max_extension_depth)
    return false;
  const auto operand_extends = [&](const Value *operand) { return extends_exactly(operand, is_signed, depth + 1); };
  const Rule rule = (*this)[value].rule;
  if (rule == Rule::Extend)
    return (is_signed || isa<ZExtInst>(value)) &&
           extends_exactly(instruction->getOperand(0), isa<SExtInst>(value), depth + 1);
  if (rule != Rule::Sum && rule != Rule::Product && !isa<TruncInst>(value))
    return false;
  if (!is_disjoint_or(value) && !(is_signed ? instruction->hasNoSignedWrap() : instruction->hasNoUnsignedWrap()))
    return false;
  if (isa<TruncInst>(value) && instruction->getOperand(0)->getType()->isIntegerTy(64))
    return true;
  // The stride was worked out with the constant factor as a signed number, which a zero extension would not keep.
  if (rule == Rule::Product && !is_signed &&
      any_of(instruction->operands(), [](const Value *operand) { return constant_of(operand).value_or(0) < 0; }))
    return false;
  return all_of(instruction->operands(), operand_extends);
}

Shape Shapes::infer_bits(const Instruction &operation) const {
  const Value *stepping = operation.getOperand(0), *other = operation.getOperand(1);
  if (operation.isCommutative() && (*this)[other].stride != 0)
    std::swap(stepping, other);
  const Shape shape = (*this)[stepping];
  if ((*this)[other].stride != 0 || !shape.stride)
    return varying;
  const unsigned bits = operation.getType()->getIntegerBitWidth(), opcode = operation.getOpcode();
  const unsigned common_bits = countr_zero(uint64_t(*shape.stride)); // low bits that all lanes share
  const auto *constant = dyn_cast<ConstantInt>(other);

  Shape result{Rule::Bits, shape.stride, shape.guarded || (*this)[other].guarded};
  if (operation.isShift()) {
    const unsigned amount = constant->getLimitedValue(bits - 1);
    const bool divides = amount <= common_bits;
    result.stride = divides ? *shape.stride >> amount : 0;
    result.boundary = divides ? bits - 1 : amount;
    result.aligned_bits = shape.aligned_bits > amount ? shape.aligned_bits - amount : 0;
  } else if (constant) {
    // Above the common bits, the constant has a run of ones or of zeros. If the lanes differ only within that run,
    // the operation keeps, inverts or clears all their differences.
    const APInt upper = constant->getValue().ashr(common_bits);
    const bool ones = upper[0];
    result.boundary = std::min(bits, common_bits + (ones ? upper.countr_one() : upper.countr_zero()));
    if (ones != (opcode == Instruction::And))
      result.stride = opcode == Instruction::Xor ? -*shape.stride : 0;
    result.aligned_bits =
        opcode == Instruction::And ? shape.aligned_bits : std::min<unsigned>(shape.aligned_bits, aligned_bits(other));
  } else {
    // The guard tests that the other operand leaves unchanged the bits in which the lanes differ.
    result.boundary = std::min<unsigned>(bits - 1, bit_width(uint64_t(span(shape))));
    result.guarded = true;
  }
  if (result.boundary == bits)
    return result;
  if (*shape.stride < 0 || uint64_t(span(shape)) >> result.boundary != 0)
    return varying;
  result.guarded |= uint64_t(span(shape)) >> shape.aligned_bits != 0;
  return result;
}

Shape Shapes::infer_division(const Instruction &division) const {
  const Shape shape = (*this)[division.getOperand(0)];
  const Stride divisor = constant_of(division.getOperand(1));
  if (!is_uniform(division.getOperand(1)) || !shape.stride || *shape.stride < 0 || (divisor && *divisor <= span(shape)))
    return varying;
  const bool remainder = division.getOpcode() == Instruction::URem || division.getOpcode() == Instruction::SRem;
  return {Rule::Divide, remainder ? shape.stride : 0, true};
}

Shape Shapes::infer_choice(const Value *first, const Value *second, bool uniform_condition) const {
  const Shape one = (*this)[first], other = (*this)[second];
  if (!one.is_affine() || !other.is_affine())
    return varying;
  Shape result{Rule::Choice, one.stride == other.stride ? one.stride : std::nullopt,
               one.guarded || other.guarded || !uniform_condition};
  // Most lanes of a clamp lie inside its bounds, so the guard tests that all do, and the stride is the unclamped one.
  if (!uniform_condition && (one.stride == 0) != (other.stride == 0))
    result.stride = one.stride == 0 ? other.stride : one.stride;
  return result;
}

bool Shapes::guard_often_fails(const Value *value) const {
  if ((*this)[value].rule != Rule::Divide)
    return false;
  const auto *division = cast<Instruction>(value);
  const Loop *loop = order_.loops().getLoopFor(division->getParent());
  return loop && !loop->isLoopInvariant(division->getOperand(1));
}

bool Shapes::can_compare(const Value *left, const Value *right) const {
  const Shape one = (*this)[left], other = (*this)[right];
  return left->getType()->isIntegerTy() && can_be_affine(left->getType()) && one.stride && other.stride &&
         (one.stride == 0 || other.stride == 0) && !guard_often_fails(left) && !guard_often_fails(right);
}

bool Shapes::infer_scalar_test(const Instruction &condition) const {
  using namespace PatternMatch;
  if (isa<ICmpInst>(condition))
    return can_compare(condition.getOperand(0), condition.getOperand(1));
  const Value *left = nullptr, *right = nullptr;
  if (match(&condition, m_Not(m_Value(left))) || match(&condition, m_Freeze(m_Value(left))))
    return has_scalar_test(left);
  return (match(&condition, m_LogicalAnd(m_Value(left), m_Value(right))) ||
          match(&condition, m_LogicalOr(m_Value(left), m_Value(right)))) &&
         (has_scalar_test(left) || has_scalar_test(right));
}

} // namespace rvx::compiler::lanes
