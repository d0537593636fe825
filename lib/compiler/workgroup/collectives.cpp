// Legal when: every work-item of the group calls a work-group function, and every one of a sub-group calls a sub-group
// function that is not among the non-uniform or clustered ones. All calls share their arrays: a work-item writes its
// input before the first barrier of a call, when all others have passed the last barrier of the call before.
#include "workgroup/collectives.h"

#include "workgroup/locals.h"

#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using Operation = Reduction::Operation;

Value *combine(IRBuilderBase &builder, const Reduction &reduction, Value *a, Value *b) {
  const bool is_float = a->getType()->isFloatingPointTy();
  switch (reduction.operation) {
  case Operation::Add:
    return is_float ? builder.CreateFAdd(a, b) : builder.CreateAdd(a, b);
  case Operation::Mul:
    return is_float ? builder.CreateFMul(a, b) : builder.CreateMul(a, b);
  case Operation::Min:
    return is_float ? builder.CreateMinNum(a, b)
                    : builder.CreateBinaryIntrinsic(reduction.is_signed ? Intrinsic::smin : Intrinsic::umin, a, b);
  case Operation::Max:
    return is_float ? builder.CreateMaxNum(a, b)
                    : builder.CreateBinaryIntrinsic(reduction.is_signed ? Intrinsic::smax : Intrinsic::umax, a, b);
  case Operation::And:
    return builder.CreateAnd(a, b);
  case Operation::Or:
    return builder.CreateOr(a, b);
  case Operation::Xor:
    break;
  }
  return builder.CreateXor(a, b);
}

Constant *identity(const Reduction &reduction, Type *type) {
  const bool is_float = type->isFloatingPointTy();
  const unsigned bits = type->getScalarSizeInBits();
  switch (reduction.operation) {
  case Operation::Mul:
    return is_float ? ConstantFP::get(type, 1.0) : ConstantInt::get(type, 1);
  case Operation::Min:
    return is_float ? ConstantFP::getInfinity(type)
                    : ConstantInt::get(type,
                                       reduction.is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  case Operation::Max:
    return is_float
               ? ConstantFP::getInfinity(type, true)
               : ConstantInt::get(type, reduction.is_signed ? APInt::getSignedMinValue(bits) : APInt::getZero(bits));
  case Operation::And:
    return reduction.is_logical ? ConstantInt::get(type, 1) : Constant::getAllOnesValue(type);
  default:
    return Constant::getNullValue(type);
  }
}

/// An array that the group shares, with an element for each work-item and one more.
class SharedArray {
public:
  SharedArray(WorkItem &item, Type *type, const char *purpose)
      : builder(item.builder), type(type),
        array(group_scratch(*builder.GetInsertBlock()->getModule(), purpose, type, item.group_items() + 1)) {}

  Value *read(Value *index) const { return builder.CreateLoad(type, address(index)); }
  void write(Value *index, Value *value) const { builder.CreateStore(value, address(index)); }

private:
  Value *address(Value *index) const { return builder.CreateInBoundsGEP(type, array, index); }

  IRBuilderBase &builder;
  Type *type;
  Value *array;
};

// Every work-item stores its input. Between two barriers, the first work-item then computes the exclusive scan of the
// inputs, with the total in the extra element, and afterwards each reads its result. Inputs are read, and results
// written, only between the two barriers, so one pair of arrays serves every call.
Value *reduce_work_group(WorkItem &item, const Reduction &reduction, Value *value) {
  IRBuilderBase &builder = item.builder;
  Type *type = value->getType();
  const SharedArray inputs(item, type, "inputs"), results(item, type, "results");
  Value *id = item.local_linear_id();
  Value *count = builder.getInt32(item.group_items());
  inputs.write(id, value);
  create_barrier(builder);

  BasicBlock *before = builder.GetInsertBlock();
  BasicBlock *after = before->splitBasicBlock(builder.GetInsertPoint());
  BasicBlock *loop = BasicBlock::Create(builder.getContext(), "fold", before->getParent(), after);
  BasicBlock *done = BasicBlock::Create(builder.getContext(), "folded", before->getParent(), after);
  before->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(before);
  builder.CreateCondBr(builder.CreateIsNull(id), loop, after);

  builder.SetInsertPoint(loop);
  PHINode *index = builder.CreatePHI(builder.getInt32Ty(), 2), *partial = builder.CreatePHI(type, 2);
  if (reduction.form != Reduction::Form::Reduce)
    results.write(index, partial);
  Value *total = combine(builder, reduction, partial, inputs.read(index));
  Value *next = builder.CreateAdd(index, builder.getInt32(1), "", true, true);
  builder.CreateCondBr(builder.CreateICmpULT(next, count), loop, done);
  index->addIncoming(builder.getInt32(0), before);
  index->addIncoming(next, loop);
  partial->addIncoming(identity(reduction, type), before);
  partial->addIncoming(total, loop);
  builder.SetInsertPoint(done);
  results.write(count, total);
  builder.CreateBr(after);

  builder.SetInsertPoint(&after->front());
  create_barrier(builder);
  if (reduction.form == Reduction::Form::Reduce)
    return results.read(count);
  return results.read(
      builder.CreateAdd(id, builder.getInt32(reduction.form == Reduction::Form::InclusiveScan), "", true, true));
}

/// The lanes that take part in a reduction or a scan, from the point of view of one of them.
class Participants {
public:
  /// A null `mask` stands for the whole sub-group.
  Participants(WorkItem &item, Value *mask) : item(item), builder(item.builder), mask(mask) {}

  /// What the participant `distance` places below passed, and whether there is one.
  std::pair<Value *, Value *> from_below(Value *value, unsigned distance) const {
    Value *lane = item.lane();
    if (!mask)
      return {emit_shuffle(builder, value, builder.CreateSub(lane, builder.getInt32(distance))),
              builder.CreateICmpUGE(lane, builder.getInt32(distance))};
    Value *below = builder.CreateAnd(mask, low_bits(builder, lane));
    for (unsigned passed = 1; passed < distance; ++passed)
      below = builder.CreateAnd(below, low_bits(builder, highest_bit(builder, builder.CreateOr(below, 1))));
    return {emit_shuffle(builder, value, highest_bit(builder, below)), builder.CreateIsNotNull(below)};
  }

  Value *last() const {
    return mask ? highest_bit(builder, mask) : builder.CreateSub(item.sub_group_items(), builder.getInt32(1));
  }

private:
  WorkItem &item;
  IRBuilderBase &builder;
  Value *mask;
};

// An inclusive scan in three steps: each lane combines its value with that of the participant 1, 2 and then 4 places
// below it. The other forms are one shuffle away from that.
Value *reduce_sub_group(WorkItem &item, const Reduction &reduction, Value *value, Value *cluster_size) {
  IRBuilderBase &builder = item.builder;
  Value *mask = reduction.scope == Reduction::Scope::SubGroup ? nullptr : create_ballot(builder, builder.getTrue());
  if (reduction.scope == Reduction::Scope::Cluster) {
    Value *size = builder.CreateBinaryIntrinsic(Intrinsic::umin, cluster_size, builder.getInt32(sub_group_size));
    Value *first = builder.CreateAnd(item.lane(), builder.CreateNeg(size));
    mask = builder.CreateAnd(mask, builder.CreateShl(low_bits(builder, size), first));
  }
  const Participants participants(item, mask);
  for (unsigned distance = 1; distance < item.max_sub_group_items(); distance *= 2) {
    auto [other, exists] = participants.from_below(value, distance);
    value = builder.CreateSelect(exists, combine(builder, reduction, other, value), value);
  }
  if (reduction.form == Reduction::Form::Reduce)
    return emit_shuffle(builder, value, participants.last());
  if (reduction.form == Reduction::Form::InclusiveScan)
    return value;
  auto [other, exists] = participants.from_below(value, 1);
  return builder.CreateSelect(exists, other, identity(reduction, value->getType()));
}

} // namespace

std::optional<Reduction> Reduction::parse(StringRef name) {
  Reduction reduction;
  if (name.consume_front("sub_group_non_uniform_"))
    reduction.scope = Scope::ActiveLanes;
  else if (name.consume_front("sub_group_clustered_"))
    reduction.scope = Scope::Cluster;
  else if (name.consume_front("sub_group_"))
    reduction.scope = Scope::SubGroup;
  else if (!name.consume_front("work_group_"))
    return std::nullopt;

  if (name.consume_front("scan_inclusive_"))
    reduction.form = Form::InclusiveScan;
  else if (name.consume_front("scan_exclusive_"))
    reduction.form = Form::ExclusiveScan;
  else if (!name.consume_front("reduce_"))
    return std::nullopt;

  reduction.is_logical = name.consume_front("logical_");
  const auto operation = StringSwitch<std::optional<Operation>>(name)
                             .Case("add", Operation::Add)
                             .Case("mul", Operation::Mul)
                             .Case("min", Operation::Min)
                             .Case("max", Operation::Max)
                             .Case("and", Operation::And)
                             .Case("or", Operation::Or)
                             .Case("xor", Operation::Xor)
                             .Default(std::nullopt);
  if (!operation)
    return std::nullopt;
  reduction.operation = *operation;
  return reduction;
}

Value *emit_reduction(WorkItem &item, const Reduction &reduction, Value *value, Value *cluster_size) {
  assert((reduction.scope == Reduction::Scope::Cluster) == (cluster_size != nullptr) && "only a cluster has a size");
  if (reduction.is_logical)
    value = item.builder.CreateZExt(item.builder.CreateIsNotNull(value), value->getType());
  return reduction.scope == Reduction::Scope::WorkGroup ? reduce_work_group(item, reduction, value)
                                                        : reduce_sub_group(item, reduction, value, cluster_size);
}

Value *emit_work_group_broadcast(WorkItem &item, Value *value, Value *linear_id) {
  const SharedArray inputs(item, value->getType(), "inputs");
  inputs.write(item.local_linear_id(), value);
  create_barrier(item.builder);
  Value *last = size_constant(item.builder, item.group_items() - 1);
  Value *result = inputs.read(item.builder.CreateBinaryIntrinsic(Intrinsic::umin, linear_id, last));
  create_barrier(item.builder);
  return result;
}

Value *emit_shuffle(IRBuilderBase &builder, Value *value, Value *lane) {
  Type *type = value->getType();
  if (auto *vector = dyn_cast<FixedVectorType>(type)) {
    Value *result = PoisonValue::get(type);
    for (uint64_t element = 0; element < vector->getNumElements(); ++element)
      result = builder.CreateInsertElement(
          result, emit_shuffle(builder, builder.CreateExtractElement(value, element), lane), element);
    return result;
  }
  const unsigned bits = type->getScalarSizeInBits();
  Value *word = builder.CreateZExt(builder.CreateBitCast(value, builder.getIntNTy(bits)),
                                   builder.getIntNTy(std::max(bits, int_bits)));
  word = create_shuffle(builder, word, builder.CreateAnd(lane, sub_group_size - 1));
  return builder.CreateBitCast(builder.CreateTrunc(word, builder.getIntNTy(bits)), type);
}

// A binary search, since base RISC-V has no instruction that counts zeros and a mask has only 8 bits.
Value *highest_bit(IRBuilderBase &builder, Value *mask) {
  Value *bit = builder.getInt32(0);
  for (unsigned step = sub_group_size / 2; step > 0; step /= 2) {
    Value *higher = builder.CreateOr(bit, step);
    bit = builder.CreateSelect(builder.CreateIsNotNull(builder.CreateLShr(mask, higher)), higher, bit);
  }
  return bit;
}

Value *lowest_bit(IRBuilderBase &builder, Value *mask) {
  return highest_bit(builder, builder.CreateAnd(mask, builder.CreateNeg(mask)));
}

Value *low_bits(IRBuilderBase &builder, Value *count) {
  return builder.CreateSub(builder.CreateShl(builder.getInt32(1), count), builder.getInt32(1));
}

} // namespace rvx::compiler
