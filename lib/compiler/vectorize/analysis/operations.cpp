// Chooses the form of each instruction in a chunk, and takes addresses apart.
//
// Legal when:
// - Accesses become vectors only if they are aligned to their elements, not atomic, and not volatile in global memory.
// - Atomics are combined only if they are on one address and commute, and each result that is used can be worked out.
// - An extension is moved inside a sum or product only if the matching wrap flag says that it cannot overflow.
// Everything else runs once for each active lane.
#include "vectorize/analysis/operations.h"

#include "ir/estimates.h"
#include "ir/primitives.h"
#include "vectorize/analysis/lookups.h"
#include "vectorize/analysis/vector_forms.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_index_depth = 6;
constexpr unsigned max_factor_bits = 31; // so that a factor is positive as a 32-bit number too

bool has_vector_access(const Instruction &access, const Device &device) {
  Type *element = getLoadStoreType(&access)->getScalarType();
  const Value *address = getLoadStorePointerOperand(&access);
  // No other hart sees local or private memory, and lanes in lockstep keep each work-item's order of accesses.
  const bool plain = !access.isAtomic() && (!access.isVolatile() || is_private_or_local(address));
  return plain && device.supports(element) && !element->isIntegerTy(1) &&
         getLoadStoreAlignment(&access).value() >= access.getDataLayout().getTypeStoreSize(element);
}

Form access_form(const Instruction &access, const Shapes &shapes) {
  const Shape address = shapes[getLoadStorePointerOperand(&access)];
  Type *type = getLoadStoreType(&access);
  if (!has_vector_access(access, shapes.device()))
    return Form::Scalarized;
  if (!address.is_affine()) {
    const Form form = irregular_form_of(access, shapes);
    const auto *load = form == Form::Indexed ? dyn_cast<LoadInst>(&access) : nullptr;
    if (load && as_repetition(*load, shapes))
      return Form::Repeated;
    return load && as_small_table(*load, shapes) ? Form::Table : form;
  }
  if (address.stride == int64_t(access.getDataLayout().getTypeStoreSize(type)) && isPowerOf2_32(components_of(type)))
    return Form::Contiguous;
  if (type->isVectorTy())
    return Form::Scalarized;
  if (address.stride != 0)
    return Form::Strided;
  if (isa<LoadInst>(access))
    return Form::Broadcast;
  return address.guarded ? Form::Indexed : Form::LastLane;
}

Form atomic_form(const AtomicRMWInst &atomic, const Shapes &shapes) {
  if (!shapes.is_uniform(atomic.getPointerOperand()) || !atomic.getType()->isIntegerTy() ||
      !shapes.device().supports(atomic.getType()))
    return Form::Scalarized;
  switch (atomic.getOperation()) {
  case AtomicRMWInst::Add:
  case AtomicRMWInst::Sub:
    return atomic.use_empty() || shapes.is_uniform(atomic.getValOperand()) ? Form::CombinedAtomic : Form::Scalarized;
  case AtomicRMWInst::And:
  case AtomicRMWInst::Or:
  case AtomicRMWInst::Xor:
  case AtomicRMWInst::Min:
  case AtomicRMWInst::Max:
  case AtomicRMWInst::UMin:
  case AtomicRMWInst::UMax:
    return atomic.use_empty() ? Form::CombinedAtomic : Form::Scalarized;
  default:
    return Form::Scalarized;
  }
}

Form call_form(const CallInst &call, const Shapes &shapes) {
  if (const auto primitive = primitive_of(call))
    return primitive == Primitive::LocalId ? Form::Vector : Form::SubGroup;
  const Intrinsic::ID id = call.getIntrinsicID();
  if (isa<WithOverflowInst>(call) || vector_form_for(call, shapes) ||
      (is_estimate(call) && shapes.device().supports(call.getType())))
    return Form::Vector;
  if (!isTriviallyVectorizable(id))
    return Form::Scalarized;
  for (unsigned index = 0; index < call.arg_size(); ++index)
    if (isVectorIntrinsicWithScalarOpAtArg(id, index, nullptr) && !shapes.is_uniform(call.getArgOperand(index)))
      return Form::Scalarized;
  return Form::Vector;
}

void add_term(AddressParts &parts, AddressParts::Term term, const Shapes &shapes, unsigned depth) {
  using namespace PatternMatch;
  auto &whole_terms = shapes.is_uniform(term.index) ? parts.uniform : parts.varying;
  const auto *operation = dyn_cast<Instruction>(term.index);
  if (!operation || depth == max_index_depth)
    return whole_terms.push_back(term);
  // Only constants are taken out of a uniform term, which shows how far apart two accesses lie.
  if (shapes.is_uniform(operation) &&
      !(match(operation, m_CombineOr(m_ZExtOrSExt(m_Value()), m_AddLike(m_Value(), m_ConstantInt()))) &&
        shapes.is_uniform(operation->getOperand(0))))
    return whole_terms.push_back(term);
  const bool wide =
      term.index->getType()->getIntegerBitWidth() >= operation->getDataLayout().getIndexSizeInBits(PrivateSpace);
  const auto add = [&](Value *index, uint64_t factor, bool is_signed) {
    add_term(parts, {index, int64_t(uint64_t(term.scale) * factor), is_signed}, shapes, depth + 1);
  };
  if (isa<ZExtInst>(operation) || (isa<SExtInst>(operation) && (wide || term.is_signed)))
    return add(operation->getOperand(0), 1, isa<SExtInst>(operation));

  const bool distributes = isa<OverflowingBinaryOperator>(operation) &&
                           (wide || (term.is_signed ? operation->hasNoSignedWrap() : operation->hasNoUnsignedWrap()));
  Value *left = nullptr, *right = nullptr;
  if (((distributes && match(operation, m_Add(m_Value(left), m_Value(right)))) ||
       match(operation, m_DisjointOr(m_Value(left), m_Value(right)))) &&
      (shapes.is_uniform(left) || shapes.is_uniform(right))) {
    add(left, 1, term.is_signed);
    return add(right, 1, term.is_signed);
  }
  const APInt *constant = nullptr;
  if (distributes && match(operation, m_Shl(m_Value(left), m_APInt(constant))) && constant->ult(max_factor_bits))
    return add(left, uint64_t{1} << constant->getZExtValue(), term.is_signed);
  if (distributes && match(operation, m_Mul(m_Value(left), m_APInt(constant))) && constant->isIntN(max_factor_bits) &&
      constant->isNonNegative())
    return add(left, constant->getZExtValue(), term.is_signed);
  whole_terms.push_back(term);
}

bool is_small_offset(ArrayRef<AddressParts::Term> terms, const DataLayout &layout) {
  uint64_t largest = 0;
  for (const auto &term : terms) {
    const KnownBits known = computeKnownBits(term.index, layout);
    if (term.scale < 0 || (term.is_signed && !known.isNonNegative()))
      return false;
    largest = SaturatingMultiplyAdd(known.getMaxValue().getLimitedValue(), uint64_t(term.scale), largest);
  }
  return largest <= UINT32_MAX;
}

bool is_small_variable(const Value &object) {
  const auto *global = dyn_cast<GlobalVariable>(&object);
  if (!global)
    return isa<AllocaInst>(object);
  // A declaration's type need not give its size. Those in local memory, such as `local` arguments, are small anyway.
  return global->isDeclaration()
             ? global->getAddressSpace() == LocalSpace
             : global->getDataLayout().getTypeAllocSize(global->getValueType()) <= max_variable_bytes;
}

} // namespace

unsigned components_of(const Type *type) {
  const auto *vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

Value *splat_source(const Instruction &instruction) {
  using namespace PatternMatch;
  Value *scalar = nullptr;
  const auto first = m_InsertElt(m_Undef(), m_Value(scalar), m_ZeroInt());
  return match(&instruction, first) || match(&instruction, m_Shuffle(first, m_Value(), m_ZeroMask())) ? scalar
                                                                                                      : nullptr;
}

Form irregular_form_of(const Instruction &access, const Shapes &shapes) {
  return has_vector_access(access, shapes.device()) && !getLoadStoreType(&access)->isVectorTy() ? Form::Indexed
                                                                                                : Form::Scalarized;
}

Form form_of(const Instruction &instruction, const Shapes &shapes) {
  const Shape shape = shapes[&instruction];
  if (shape.is_affine())
    return shape.rule == Shape::Rule::Same && !shape.guarded ? Form::Scalar : Form::Affine;
  if (isa<LoadInst, StoreInst>(instruction))
    return access_form(instruction, shapes);
  if (const auto *atomic = dyn_cast<AtomicRMWInst>(&instruction))
    return atomic_form(*atomic, shapes);
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return call_form(*call, shapes);
  if (splat_source(instruction))
    return Form::Vector;
  return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, CastInst, FreezeInst, GetElementPtrInst, PHINode,
             ExtractValueInst, InsertValueInst>(instruction)
             ? Form::Vector
             : Form::Scalarized;
}

AddressParts split_address(Value *address, const Shapes &shapes) {
  AddressParts parts{address};
  for (auto *step = dyn_cast<GetElementPtrInst>(address); step && !shapes.is_uniform(step);
       step = dyn_cast<GetElementPtrInst>(parts.root)) {
    for (const auto &[index, scale] : terms_of(*step))
      add_term(parts, {index, scale, true}, shapes, 0);
    parts.root = step->getPointerOperand();
  }
  if (!shapes.is_uniform(parts.root))
    return parts;
  if (is_small_offset(parts.varying, shapes.order().function().getDataLayout())) {
    parts.reach = AddressParts::Reach::SmallOffset;
    return parts;
  }
  if (Value *object = getUnderlyingObject(parts.root, 0); is_small_variable(*object)) {
    parts.reach = AddressParts::Reach::SmallObject;
    parts.object = object;
  }
  return parts;
}

} // namespace rvx::compiler::lanes
