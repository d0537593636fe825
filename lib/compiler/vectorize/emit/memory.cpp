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

Align element_alignment(Type *wide_type, const Function &function) {
  return Align(function.getDataLayout().getTypeStoreSize(wide_type->getScalarType()));
}

Value *stored_value(Instruction &access) {
  auto *store = dyn_cast<StoreInst>(&access);
  return store ? store->getValueOperand() : nullptr;
}

} // namespace

Value *LaneBuilder::emit_access(Instruction &access, Form form) {
  if (form == Form::Indexed)
    return emit_indexed(access);
  if (form == Form::Repeated || form == Form::Table)
    return form == Form::Table ? emit_table_lookup(cast<LoadInst>(access)) : emit_repeated(cast<LoadInst>(access));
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
  // A stride that comes from an argument, such as the increment of a BLAS routine, may be one element. That is not the
  // likely case, since the kernel is then mostly compiled for that value.
  Value *is_unit = CreateICmpEQ(address.stride, index_constant(alignment.value()));
  if (isa<Constant>(is_unit))
    return cast<Constant>(is_unit)->isOneValue() ? emit_contiguous(access, address.base)
                                                 : emit_strided(access, address);
  // Both arms store the same vector, so it is made before the branch.
  if (Value *stored = stored_value(access))
    vector(stored);
  return if_else(
      CreateNot(is_unit), [&] { return emit_strided(access, address); },
      [&] { return emit_contiguous(access, address.base); });
}

Value *LaneBuilder::emit_contiguous(Instruction &access, Value *address) {
  Type *type = widen(getLoadStoreType(&access));
  const Align alignment = element_alignment(access);
  Value *stored = stored_value(access);
  if (!is_masked())
    return stored ? static_cast<Value *>(CreateAlignedStore(vector(stored), address, alignment))
                  : CreateAlignedLoad(type, address, alignment);
  // The only other constant mask is that of a box with fewer work-items than lanes, for which a vector length will do.
  const unsigned length = shapes.chunk().items() * components_of(getLoadStoreType(&access));
  if (isa<Constant>(mask_) && !stored)
    return load_first(type, address, length);
  if (isa<Constant>(mask_)) {
    Value *every = ConstantInt::getTrue(type->getWithNewType(getInt1Ty()));
    CallInst *store =
        CreateIntrinsic(getVoidTy(), Intrinsic::vp_store, {vector(stored), address, every, getInt32(length)});
    store->addParamAttr(1, Attribute::getWithAlignment(Context, alignment));
    return store;
  }
  return stored ? CreateMaskedStore(vector(stored), address, alignment, fit_mask(mask_, type))
                : CreateMaskedLoad(type, address, alignment, fit_mask(mask_, type));
}

/// The other elements are poison.
Value *LaneBuilder::load_first(Type *vector_type, Value *address, unsigned elements) {
  Value *every = ConstantInt::getTrue(vector_type->getWithNewType(getInt1Ty()));
  CallInst *load = CreateIntrinsic(vector_type, Intrinsic::vp_load, {address, every, getInt32(elements)});
  load->addParamAttr(0, Attribute::getWithAlignment(Context, element_alignment(vector_type, function_)));
  return load;
}

Value *LaneBuilder::is_on_one_page(Value *start, uint64_t bytes) {
  assert(bytes <= page_bytes);
  return CreateICmpULE(CreateAnd(CreatePtrToInt(start, index_type), page_bytes - 1),
                       index_constant(page_bytes - bytes));
}

Value *LaneBuilder::move_strided(Value *base, Value *stride, Type *wide_type, Value *stored) {
  // The vector length leaves out the lanes that a constant mask does.
  Value *mask = isa<Constant>(mask_) ? all_lanes() : mask_;
  SmallVector<Value *> arguments{base, stride, mask, getInt32(shapes.chunk().items())};
  if (stored)
    arguments.insert(arguments.begin(), stored);
  CallInst *call =
      CreateIntrinsic(stored ? Intrinsic::experimental_vp_strided_store : Intrinsic::experimental_vp_strided_load,
                      {wide_type, base->getType(), index_type}, arguments);
  call->addParamAttr(stored ? 1 : 0, Attribute::getWithAlignment(Context, element_alignment(wide_type, function_)));
  return call;
}

Value *LaneBuilder::move_indexed(Value *pointers, Type *wide_type, Value *stored) {
  const Align alignment = element_alignment(wide_type, function_);
  return stored ? CreateMaskedScatter(stored, pointers, alignment, mask_)
                : CreateMaskedGather(wide_type, pointers, alignment, mask_);
}

Value *LaneBuilder::emit_strided(Instruction &access, const Affine &address) {
  Value *stored = stored_value(access);
  return move_strided(address.base, address.stride, widen(getLoadStoreType(&access)),
                      stored ? vector(stored) : nullptr);
}

Value *LaneBuilder::emit_indexed(Instruction &access) {
  Value *pointers = addresses(getLoadStorePointerOperand(&access), true), *stored = stored_value(access);
  return move_indexed(pointers, widen(getLoadStoreType(&access)), stored ? vector(stored) : nullptr);
}

Value *LaneBuilder::uniform_offset(const AddressParts &parts) {
  Value *sum = index_constant(0);
  for (const auto &[index, scale, is_signed] : parts.uniform)
    sum = CreateAdd(sum, CreateMul(CreateIntCast(scalar(index), index_type, is_signed), index_constant(scale)));
  return sum;
}

/// A scalar base with a vector of offsets, as narrow as they can be: the form of RVV's indexed accesses.
Value *LaneBuilder::addresses(Value *address, bool is_accessed, int64_t displacement) {
  using Reach = AddressParts::Reach;
  if (!isa<GetElementPtrInst>(address))
    return CreatePtrAdd(vector(address), index_constant(displacement));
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
  Value *shared = CreateAdd(uniform_offset(parts), index_constant(displacement));
  Value *offsets = Constant::getNullValue(widen(parts.reach == Reach::Anywhere ? index_type : getInt32Ty()));
  for (const auto &term : parts.varying)
    offsets = accumulate(offsets, vector(term.index), term);

  if (!shapes.is_uniform(parts.root))
    return CreatePtrAdd(vector(parts.root), CreateAdd(offsets, broadcast(shared)));
  Value *base = CreatePtrAdd(scalar(parts.root), shared);
  if (!is_accessed)
    base = opaque(base); // as in expand()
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
