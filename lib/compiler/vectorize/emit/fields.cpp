// The accesses of a FieldGroup. Fields are moved as integers, whatever their types.
//
// Legal when: a store writes only the fields that active work-items write. Segments are used only if every field is
// accessed, and are masked. The other methods need all lanes to be active. Their loads also read the fields in between,
// but nothing before the first byte or after the last that a work-item reads, and no gap is as long as a page.
#include "vectorize/emit/lane_builder.h"

#include <llvm/IR/IntrinsicsRISCV.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using Method = FieldGroup::Method;

// By the number of fields, from 2.
constexpr Intrinsic::ID segment_loads[] = {Intrinsic::riscv_seg2_load_mask, Intrinsic::riscv_seg3_load_mask,
                                           Intrinsic::riscv_seg4_load_mask, Intrinsic::riscv_seg5_load_mask,
                                           Intrinsic::riscv_seg6_load_mask, Intrinsic::riscv_seg7_load_mask,
                                           Intrinsic::riscv_seg8_load_mask};
constexpr Intrinsic::ID segment_stores[] = {Intrinsic::riscv_seg2_store_mask, Intrinsic::riscv_seg3_store_mask,
                                            Intrinsic::riscv_seg4_store_mask, Intrinsic::riscv_seg5_store_mask,
                                            Intrinsic::riscv_seg6_store_mask, Intrinsic::riscv_seg7_store_mask,
                                            Intrinsic::riscv_seg8_store_mask};

Constant *mask_of(LLVMContext &context, unsigned size, function_ref<bool(unsigned)> is_set) {
  SmallVector<Constant *> bits;
  for (unsigned index = 0; index < size; ++index)
    bits.push_back(ConstantInt::getBool(context, is_set(index)));
  return ConstantVector::get(bits);
}

} // namespace

void LaneBuilder::emit_fields(const FieldGroup &group) {
  const unsigned fields = group.members.size();
  const bool is_store = isa<StoreInst>(group.anchor);
  Type *field_type = widen(getIntNTy(group.field_bits));
  const Affine anchor = affine(getLoadStorePointerOperand(group.anchor));
  const int64_t anchor_field = find(group.members, group.anchor) - group.members.begin();
  const auto address_of = [&](int64_t field) {
    return CreatePtrAdd(anchor.base, index_constant((field - anchor_field) * group.field_bits / 8));
  };

  Fields values(fields);
  for (const auto &[member, value] : zip(group.members, values))
    if (member && is_store)
      value = CreateBitCast(vector(member->getOperand(0)), field_type);
  const auto pack = [&]() -> Value * {
    Value *all = PoisonValue::get(ArrayType::get(field_type, fields));
    for (unsigned field = 0; field < fields && !is_store; ++field)
      if (group.members[field])
        all = CreateInsertValue(all, CreateBitCast(values[field], field_type), field);
    return is_store ? nullptr : all;
  };
  const auto together = [&] {
    if (group.method == Method::Segments)
      move_segments(group, address_of(0), values);
    else if (is_store)
      store_records(group, address_of(0), values);
    else
      load_records(group, address_of(0), values);
    return pack();
  };
  const auto one_by_one = [&] {
    for (unsigned field = 0; field < fields; ++field)
      if (group.members[field])
        values[field] = emit_strided(*group.members[field], {address_of(field), anchor.stride, getTrue()});
    return pack();
  };
  Value *can_move_together = getTrue();
  if (group.method != Method::Segments && is_masked())
    can_move_together = CreateAndReduce(mask_);
  Value *loaded = if_else(can_move_together, together, one_by_one);
  for (unsigned field = 0; field < fields && loaded; ++field)
    if (Instruction *member = group.members[field])
      values_[member] = CreateBitCast(CreateExtractValue(loaded, field), widen(member->getType()));
}

void LaneBuilder::move_segments(const FieldGroup &group, Value *address, Fields &values) {
  assert(values.size() >= 2 && values.size() - 2 < std::size(segment_loads) && !is_contained(group.members, nullptr));
  Type *field_type = widen(getIntNTy(group.field_bits));
  const bool is_store = isa<StoreInst>(group.anchor);
  SmallVector<Value *> arguments;
  if (is_store)
    append_range(arguments, values);
  append_range(arguments, ArrayRef<Value *>{CreateAddrSpaceCast(address, getPtrTy()), mask_,
                                            index_constant(shapes.chunk().items())});
  Value *call = CreateIntrinsic((is_store ? segment_stores : segment_loads)[values.size() - 2],
                                {field_type, getPtrTy(), index_type}, arguments);
  for (unsigned field = 0; field < values.size() && !is_store; ++field)
    values[field] = CreateExtractValue(call, field);
}

void LaneBuilder::load_records(const FieldGroup &group, Value *address, Fields &values) {
  const unsigned fields = values.size(), size = bit_ceil(fields) * lanes;
  Type *field_type = widen(getIntNTy(group.field_bits));
  auto *type = FixedVectorType::get(getIntNTy(group.field_bits), size);
  const Align alignment(group.field_bits / 8);
  // What follows the last lane's last field may lie outside the buffer.
  unsigned length = fields * lanes;
  for (unsigned field = fields - 1; !group.members[field]; --field)
    --length;
  Value *records = nullptr;
  if (length == size) {
    records = CreateAlignedLoad(type, address, alignment);
  } else {
    CallInst *load = CreateIntrinsic(type, Intrinsic::vp_load,
                                     {address, ConstantInt::getTrue(type->getWithNewBitWidth(1)), getInt32(length)});
    load->addParamAttr(0, Attribute::getWithAlignment(Context, alignment));
    records = load;
  }
  records = CreateFreeze(records);

  for (unsigned field = 0; field < fields; ++field) {
    if (!group.members[field])
      continue;
    if (group.method == Method::Shifts) {
      Value *words = CreateBitCast(records, widen(getIntNTy(fields * group.field_bits)));
      values[field] = CreateTrunc(CreateLShr(words, field * group.field_bits), field_type);
      continue;
    }
    Value *source = in_register(records);
    Value *chosen = in_register(mask_of(Context, size, [&](unsigned index) { return index % fields == field; }));
    Value *packed = CreateIntrinsic(source->getType(), Intrinsic::riscv_vcompress,
                                    {PoisonValue::get(source->getType()), source, chosen, index_constant(length)});
    // The field lies in the first registers of a large group, and would keep all of that group in use. So it is copied
    // out, by an `or` with zero: the code generator would fold a plain move away.
    Value *copy = in_register(CreateExtractVector(field_type, packed, getInt64(0)));
    copy =
        CreateIntrinsic(copy->getType(), Intrinsic::riscv_vor,
                        {PoisonValue::get(copy->getType()), copy, getIntN(group.field_bits, 0), index_constant(lanes)});
    values[field] = CreateExtractVector(field_type, copy, getInt64(0));
  }
}

void LaneBuilder::store_records(const FieldGroup &group, Value *address, const Fields &values) {
  const unsigned fields = values.size();
  Value *words = Constant::getNullValue(widen(getIntNTy(fields * group.field_bits)));
  for (unsigned field = 0; field < fields; ++field)
    if (values[field])
      words = CreateOr(words,
                       CreateShl(CreateZExt(CreateFreeze(values[field]), words->getType()), field * group.field_bits));
  CreateMaskedStore(CreateBitCast(words, FixedVectorType::get(getIntNTy(group.field_bits), fields * lanes)), address,
                    Align(group.field_bits / 8), mask_of(Context, fields * lanes, [&](unsigned index) {
                      return values[index % fields] != nullptr;
                    }));
}

} // namespace rvx::compiler::lanes
