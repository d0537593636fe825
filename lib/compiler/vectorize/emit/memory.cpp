// Loads and stores, one vector access for each of the item function's.
//
// Legal when: each is masked, so that it touches exactly the bytes that the active work-items would. A contiguous,
// strided or broadcast access runs only if the guard of its address holds. Offsets have 32 bits only if known bits
// bound their sum, or if they are the whole distance from the start of a small variable to an address that is accessed.
#include "vectorize/emit/lane_builder.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

Align element_alignment(Instruction &access) {
  return Align(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)->getScalarType()));
}

Value *stored_value(Instruction &access) {
  auto *store = dyn_cast<StoreInst>(&access);
  return store ? store->getValueOperand() : nullptr;
}

} // namespace

Value *LaneBuilder::emit_access(Instruction &access, Form form) {
  if (form == Form::Indexed)
    return emit_indexed(access);
  return if_else(
      affine(getLoadStorePointerOperand(&access)).guard, [&] { return emit_regular_access(access, form); },
      [&] {
        return irregular_form_of(access, shapes) == Form::Indexed ? emit_indexed(access) : emit_scalarized(access);
      });
}

Value *LaneBuilder::emit_regular_access(Instruction &access, Form form) {
  const Affine address = affine(getLoadStorePointerOperand(&access));
  const Align alignment = element_alignment(access);
  switch (form) {
  case Form::Contiguous:
    return emit_contiguous(access, address.base);
  case Form::Broadcast:
    return broadcast(CreateAlignedLoad(access.getType(), address.base, alignment));
  case Form::LastLane:
    return CreateAlignedStore(last_active(vector(stored_value(access))), address.base, alignment);
  default:
    assert(form == Form::Strided);
  }
  // A stride that comes from an argument, such as the increment of a BLAS routine, is often one element.
  Value *is_unit = CreateICmpEQ(address.stride, index_constant(alignment.value()));
  if (isa<Constant>(is_unit))
    return cast<Constant>(is_unit)->isOneValue() ? emit_contiguous(access, address.base)
                                                 : emit_strided(access, address);
  // Both arms store the same vector, so it is made before the branch.
  if (Value *stored = stored_value(access))
    vector(stored);
  return if_else(
      is_unit, [&] { return emit_contiguous(access, address.base); }, [&] { return emit_strided(access, address); },
      Odds::Even);
}

Value *LaneBuilder::emit_contiguous(Instruction &access, Value *address) {
  Type *type = widen(getLoadStoreType(&access));
  const Align alignment = element_alignment(access);
  Value *stored = stored_value(access);
  Instruction *result = nullptr;
  if (!is_masked() && stored)
    result = CreateAlignedStore(vector(stored), address, alignment);
  else if (!is_masked())
    result = CreateAlignedLoad(type, address, alignment);
  else if (stored)
    result = CreateMaskedStore(vector(stored), address, alignment, fit_mask(mask_, type));
  else
    result = CreateMaskedLoad(type, address, alignment, fit_mask(mask_, type));
  return result;
}

Value *LaneBuilder::emit_strided(Instruction &access, const Affine &address) {
  Type *type = widen(getLoadStoreType(&access));
  Value *stored = stored_value(access);
  SmallVector<Value *> arguments{address.base, address.stride, mask_, getInt32(shapes.chunk().items())};
  if (stored)
    arguments.insert(arguments.begin(), vector(stored));
  CallInst *call =
      CreateIntrinsic(stored ? Intrinsic::experimental_vp_strided_store : Intrinsic::experimental_vp_strided_load,
                      {type, address.base->getType(), index_type}, arguments);
  call->addParamAttr(stored ? 1 : 0, Attribute::getWithAlignment(Context, element_alignment(access)));
  return call;
}

Value *LaneBuilder::emit_indexed(Instruction &access) {
  Value *pointers = addresses(getLoadStorePointerOperand(&access), true);
  if (Value *stored = stored_value(access))
    return CreateMaskedScatter(vector(stored), pointers, element_alignment(access), mask_);
  return CreateMaskedGather(widen(access.getType()), pointers, element_alignment(access), mask_);
}

/// A scalar base with a vector of offsets, as narrow as they can be: the form of RVV's indexed accesses.
Value *LaneBuilder::addresses(Value *address, bool is_accessed) {
  using Reach = AddressParts::Reach;
  if (!isa<GetElementPtrInst>(address))
    return vector(address);
  AddressParts parts = split_address(address, shapes);
  // A pointer that is only computed may lie far outside its object, until a later offset brings it back.
  if (parts.reach == Reach::SmallObject && !is_accessed)
    parts.reach = Reach::Anywhere;
  const auto accumulate = [&](Value *sum, Value *index, const AddressParts::Term &term) {
    Value *extended = CreateIntCast(index, sum->getType(), term.is_signed);
    Value *scale = ConstantInt::getSigned(sum->getType(), term.scale);
    // If LLVM saw the constant, it would use an extension and a shift. Hiding it gives one widening multiply.
    if (sum->getType() == widen(getInt64Ty()) && index->getType() == widen(getInt32Ty()) && term.scale > 1 &&
        isInt<32>(term.scale))
      scale = broadcast(CreateIntCast(opaque(getInt32(term.scale)), getInt64Ty(), term.is_signed));
    return CreateAdd(sum, CreateMul(extended, scale));
  };
  Value *shared = index_constant(0);
  for (const auto &term : parts.uniform)
    shared = accumulate(shared, scalar(term.index), term);
  Value *offsets = Constant::getNullValue(widen(parts.reach == Reach::Anywhere ? index_type : getInt32Ty()));
  for (const auto &term : parts.varying)
    offsets = accumulate(offsets, vector(term.index), term);

  if (!shapes.is_uniform(parts.root))
    return CreatePtrAdd(vector(parts.root), CreateAdd(offsets, broadcast(shared)));
  Value *base = CreatePtrAdd(scalar(parts.root), shared);
  if (parts.reach == Reach::SmallObject) {
    // Only the whole distance from the object is small, so all its parts are added up modulo 2^32. RVV's offsets are
    // unsigned, so the base is put `lead` bytes before the object: a stray access just before it then lands where it
    // would in scalar code. The base must stay within the 2 GiB that a relocation reaches.
    constexpr int64_t lead = max_variable_bytes;
    Value *object = CreateAddrSpaceCast(scalar(parts.object), base->getType());
    if (parts.root != parts.object)
      shared = CreateAdd(shared, CreatePtrDiff(getInt8Ty(), scalar(parts.root), object));
    base = CreatePtrAdd(object, index_constant(-lead));
    offsets = CreateAdd(offsets, broadcast(CreateAdd(CreateTrunc(shared, getInt32Ty()), getInt32(lead))));
  }
  return CreatePtrAdd(base, CreateZExt(offsets, widen(index_type)));
}

} // namespace rvx::compiler::lanes
