// The accesses of a FieldGroup. Fields are moved as integers, whatever their types.
//
// Legal when: a store writes only the fields that active work-items write, and a load reads only pages that they read.
// - A word is aligned to its size, so it lies on the page of its fields.
// - Segments are masked, and no gap in one is as long as a page. If they go on past the last field that is used, all
//   lanes must be active, and the last lane's overhang must stay on the page of that field.
// - A contiguous access needs all lanes to be active, and ends with the last lane's last field.
// Where a test of these at run time fails, or the guard of the address does, the fields move one by one.
#include "vectorize/emit/lane_builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsRISCV.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using Method = FieldGroup::Method;

// By the number of words, from 2.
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
  Value *address = getLoadStorePointerOperand(group.anchor);
  Type *field_type = widen(getIntNTy(group.field_bits));
  Fields values;
  SmallVector<std::pair<Instruction *, int64_t>> members;
  for (const FieldGroup::Word &word : group.words)
    for (const auto &[index, field] : enumerate(word.fields))
      if (field) {
        members.emplace_back(field, word.offset + index * group.field_bits / 8);
        values[field] = group.is_store() ? CreateBitCast(vector(field->getOperand(0)), field_type) : nullptr;
      }

  const auto pack = [&]() -> Value * {
    if (group.is_store())
      return nullptr;
    Value *all = PoisonValue::get(ArrayType::get(field_type, members.size()));
    for (const auto &[index, member] : enumerate(members))
      all = CreateInsertValue(all, values[member.first], index);
    return all;
  };
  const auto move = [&](bool is_indexed, int64_t offset, Type *type, Value *stored) {
    if (is_indexed)
      return move_indexed(addresses(address, true, offset), type, stored);
    return move_strided(CreatePtrAdd(affine(address).base, index_constant(offset)), affine(address).stride, type,
                        stored);
  };
  const auto together = [&] {
    if (group.method == Method::Segments)
      move_segments(group, values);
    else if (group.method == Method::Shifts)
      move_records(group, values);
    else
      for (const FieldGroup::Word &word : group.words) {
        Value *moved = move(group.is_indexed, word.offset, widen(getIntNTy(group.bits_of(word))),
                            group.is_store() ? join_fields(word.fields, values) : nullptr);
        if (!group.is_store())
          split_word(moved, word.fields, values);
      }
    return pack();
  };
  const auto one_by_one = [&] {
    for (const auto &[member, offset] : members)
      if (Value *moved = move(!shapes[address].is_always_affine(), offset, field_type,
                              group.is_store() ? values[member] : nullptr);
          !group.is_store())
        values[member] = moved;
    return pack();
  };
  if (Value *loaded = if_else(can_move_together(group), together, one_by_one))
    for (const auto &[index, member] : enumerate(members))
      values_[member.first] = CreateBitCast(CreateExtractValue(loaded, index), widen(member.first->getType()));
}

Value *LaneBuilder::first_word_address(const FieldGroup &group) {
  return CreatePtrAdd(affine(getLoadStorePointerOperand(group.anchor)).base, index_constant(group.words[0].offset));
}

Value *LaneBuilder::can_move_together(const FieldGroup &group) {
  if (group.is_indexed)
    return getTrue();
  const Affine anchor = affine(getLoadStorePointerOperand(group.anchor));
  Value *can = CreateLogicalAnd(anchor.guard, group.needs_all_lanes() ? all(mask_) : getTrue());
  if (group.tests_alignment) {
    const unsigned bits = group.widest_word_bits();
    const auto &word = *find_if(group.words, [&](const auto &each) { return group.bits_of(each) == bits; });
    Value *start = CreateAdd(CreatePtrToInt(anchor.base, index_type), index_constant(word.offset));
    can = CreateLogicalAnd(can, CreateIsNull(CreateAnd(CreateOr(start, anchor.stride), bits / 8 - 1)));
  }
  if (group.overhang != 0) {
    const int64_t end = lanes * group.words.size() * group.widest_word_bits() / 8;
    Value *last_used = CreatePtrAdd(first_word_address(group), index_constant(end - group.overhang - 1));
    can = CreateLogicalAnd(can, is_on_one_page(last_used, group.overhang + 1));
  }
  return can;
}

/// The word of these fields, with zeros for those that are not accessed.
Value *LaneBuilder::join_fields(ArrayRef<Instruction *> fields, const Fields &values) {
  if (fields.size() == 1)
    return fields[0] ? values.at(fields[0]) : Constant::getNullValue(values.begin()->second->getType());
  // A field that is poison must not spoil the others.
  Value *low = CreateFreeze(join_fields(fields.take_front(fields.size() / 2), values));
  Value *high = CreateFreeze(join_fields(fields.drop_front(fields.size() / 2), values));
  return CreateBitCast(CreateShuffleVector(low, high, createInterleaveMask(lanes, 2)),
                       widen(getIntNTy(2 * low->getType()->getScalarSizeInBits())));
}

void LaneBuilder::split_word(Value *word, ArrayRef<Instruction *> fields, Fields &values) {
  const unsigned bits = word->getType()->getScalarSizeInBits() / fields.size();
  for (const auto &[index, field] : enumerate(fields))
    if (field)
      values[field] = CreateTrunc(CreateLShr(word, index * bits), widen(getIntNTy(bits)));
}

void LaneBuilder::move_segments(const FieldGroup &group, Fields &values) {
  assert(group.words.size() >= 2 && group.words.size() - 2 < std::size(segment_loads));
  SmallVector<Value *> arguments;
  if (group.is_store())
    for (const FieldGroup::Word &word : group.words)
      arguments.push_back(join_fields(word.fields, values));
  append_range(arguments, ArrayRef<Value *>{CreateAddrSpaceCast(first_word_address(group), getPtrTy()), mask_,
                                            index_constant(shapes.chunk().items())});
  Value *call = CreateIntrinsic((group.is_store() ? segment_stores : segment_loads)[group.words.size() - 2],
                                {widen(getIntNTy(group.widest_word_bits())), getPtrTy(), index_type}, arguments);
  if (!group.is_store())
    for (const auto &[index, word] : enumerate(group.words))
      split_word(CreateExtractValue(call, index), word.fields, values);
}

void LaneBuilder::move_records(const FieldGroup &group, Fields &values) {
  const ArrayRef<Instruction *> fields = group.words[0].fields;
  auto *type = FixedVectorType::get(getIntNTy(group.field_bits), fields.size() * lanes);
  Value *address = first_word_address(group);
  if (group.is_store()) {
    const auto is_written = [&](unsigned index) { return fields[index % fields.size()] != nullptr; };
    CreateMaskedStore(CreateBitCast(join_fields(fields, values), type), address, Align(group.field_bits / 8),
                      mask_of(Context, type->getNumElements(), is_written));
    return;
  }
  // What follows the last lane's last field may lie outside the buffer.
  unsigned length = type->getNumElements();
  for (unsigned field = fields.size() - 1; !fields[field]; --field)
    --length;
  Value *records = length == type->getNumElements() ? CreateAlignedLoad(type, address, Align(group.field_bits / 8))
                                                    : load_first(type, address, length);
  split_word(CreateBitCast(CreateFreeze(records), widen(getIntNTy(group.widest_word_bits()))), fields, values);
}

} // namespace rvx::compiler::lanes
