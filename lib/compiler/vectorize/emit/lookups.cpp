// Repeated loads and small tables: one contiguous load, whose elements are then dealt to the lanes.
//
// Legal when: these tests at run time pass. Otherwise an indexed load runs.
// - A repetition loads exactly what the lanes do, if all are active, and the first lane's dividend is a multiple of the
//   factor, and no lane's is negative.
// - A table may have entries that no lane loads. It is read only if it lies on one page, which some active lane reads.
#include "vectorize/analysis/lookups.h"
#include "vectorize/emit/lane_builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsRISCV.h>

using namespace llvm;

namespace rvx::compiler::lanes {

Value *LaneBuilder::emit_repeated(LoadInst &load) {
  const Repetition repetition = *as_repetition(load, shapes);
  const Affine dividend = affine(repetition.dividend);
  Value *signs = CreateOr(dividend.base, CreateAdd(dividend.base, span_of(repetition.dividend)));
  Value *holds = CreateAnd(CreateIsNotNeg(signs), CreateIsNull(CreateAnd(dividend.base, repetition.factor - 1)));
  holds = CreateLogicalAnd(CreateLogicalAnd(all(mask_), dividend.guard), holds);
  const auto repeated = [&] {
    const unsigned bits = load.getType()->getScalarSizeInBits();
    const AddressParts parts = split_address(load.getPointerOperand(), shapes);
    Value *first = CreateZExtOrTrunc(CreateLShr(dividend.base, Log2_32(repetition.factor)), index_type);
    Value *address =
        CreatePtrAdd(scalar(parts.root), CreateAdd(uniform_offset(parts), CreateMul(first, index_constant(bits / 8))));
    Value *elements =
        CreateAlignedLoad(FixedVectorType::get(getIntNTy(bits), lanes / repetition.factor), address, Align(bits / 8));
    return CreateBitCast(repeat_elements(elements, repetition.factor), widen(load.getType()));
  };
  return if_else(holds, repeated, [&] { return emit_indexed(load); });
}

Value *LaneBuilder::emit_table_lookup(LoadInst &load) {
  const SmallTable table = *as_small_table(load, shapes);
  const AddressParts parts = split_address(load.getPointerOperand(), shapes);
  const unsigned bits = load.getType()->getScalarSizeInBits();
  Value *start = CreatePtrAdd(scalar(parts.root), uniform_offset(parts));
  const auto look_up = [&] {
    const unsigned group = std::max<unsigned>(table.lanes_at_once, PowerOf2Ceil(table.entries));
    auto *group_type = FixedVectorType::get(getIntNTy(bits), group);
    auto *part_type = FixedVectorType::get(getIntNTy(bits), table.lanes_at_once);
    Value *entries = in_register(load_first(group_type, start, table.entries));
    // An inactive lane may have any index: `vrgather` gives zero for one that is too large.
    Value *indices = CreateFreeze(CreateZExtOrTrunc(vector(parts.varying[0].index), widen(getIntNTy(bits))));
    SmallVector<Value *> results;
    for (unsigned lane = 0; lane < lanes; lane += table.lanes_at_once) {
      Value *part = CreateShuffleVector(indices, createSequentialMask(lane, table.lanes_at_once, 0));
      Value *none = PoisonValue::get(entries->getType());
      Value *found = CreateIntrinsic(Intrinsic::riscv_vrgather_vv, {entries->getType(), index_type},
                                     {none, entries, CreateInsertVector(none->getType(), none, part, getInt64(0)),
                                      index_constant(table.lanes_at_once)});
      results.push_back(CreateExtractVector(part_type, found, getInt64(0)));
    }
    return CreateBitCast(results.size() == 1 ? results[0] : concatenateVectors(*this, results), widen(load.getType()));
  };
  return if_else(is_on_one_page(start, table.entries * bits / 8), look_up, [&] { return emit_indexed(load); });
}

} // namespace rvx::compiler::lanes
