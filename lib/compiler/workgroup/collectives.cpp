// Legal when: every work-item of the group calls a work-group function, and every one of a sub-group calls a sub-group
// function that is not among the non-uniform or clustered ones. All calls share their arrays: a work-item writes its
// input before the first barrier of a call, when all others have passed the last barrier of the call before.
#include "workgroup/collectives.h"

#include "workgroup/locals.h"

#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using Operation = Fold::Operation;

Value *combine(IRBuilderBase &builder, const Fold &fold, Value *a, Value *b) {
  const bool is_float = a->getType()->isFloatingPointTy();
  switch (fold.operation) {
  case Operation::Add:
    return is_float ? builder.CreateFAdd(a, b) : builder.CreateAdd(a, b);
  case Operation::Mul:
    return is_float ? builder.CreateFMul(a, b) : builder.CreateMul(a, b);
  case Operation::Min:
    return is_float ? builder.CreateMinNum(a, b)
                    : builder.CreateBinaryIntrinsic(fold.is_signed ? Intrinsic::smin : Intrinsic::umin, a, b);
  case Operation::Max:
    return is_float ? builder.CreateMaxNum(a, b)
                    : builder.CreateBinaryIntrinsic(fold.is_signed ? Intrinsic::smax : Intrinsic::umax, a, b);
  case Operation::And:
    return builder.CreateAnd(a, b);
  case Operation::Or:
    return builder.CreateOr(a, b);
  case Operation::Xor:
    break;
  }
  return builder.CreateXor(a, b);
}

Constant *identity(const Fold &fold, Type *type) {
  const bool is_float = type->isFloatingPointTy();
  const unsigned bits = type->getScalarSizeInBits();
  switch (fold.operation) {
  case Operation::Mul:
    return is_float ? ConstantFP::get(type, 1.0) : ConstantInt::get(type, 1);
  case Operation::Min:
    return is_float
               ? ConstantFP::getInfinity(type)
               : ConstantInt::get(type, fold.is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  case Operation::Max:
    return is_float ? ConstantFP::getInfinity(type, true)
                    : ConstantInt::get(type, fold.is_signed ? APInt::getSignedMinValue(bits) : APInt::getZero(bits));
  case Operation::And:
    return fold.is_logical ? ConstantInt::get(type, 1) : Constant::getAllOnesValue(type);
  default:
    return Constant::getNullValue(type);
  }
}

/// An array that the group shares, with an element for each work-item and one more.
class Exchange {
public:
  Exchange(WorkItem &item, Type *type, const char *purpose)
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

// The first work-item turns the inputs into their exclusive scan. Inputs are read, and results written, only between
// the two barriers, so one pair of arrays serves every call.
Value *fold_work_group(WorkItem &item, const Fold &fold, Value *value) {
  IRBuilderBase &builder = item.builder;
  Type *type = value->getType();
  const Exchange inputs(item, type, "inputs"), results(item, type, "results");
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
  if (fold.form != Fold::Form::Reduce)
    results.write(index, partial);
  Value *total = combine(builder, fold, partial, inputs.read(index));
  Value *next = builder.CreateAdd(index, builder.getInt32(1), "", true, true);
  builder.CreateCondBr(builder.CreateICmpULT(next, count), loop, done);
  index->addIncoming(builder.getInt32(0), before);
  index->addIncoming(next, loop);
  partial->addIncoming(identity(fold, type), before);
  partial->addIncoming(total, loop);
  builder.SetInsertPoint(done);
  results.write(count, total);
  builder.CreateBr(after);

  builder.SetInsertPoint(&after->front());
  create_barrier(builder);
  if (fold.form == Fold::Form::Reduce)
    return results.read(count);
  return results.read(builder.CreateAdd(id, builder.getInt32(fold.form == Fold::Form::Inclusive), "", true, true));
}

/// The lanes that take part in a fold, as one of them sees them.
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

Value *fold_sub_group(WorkItem &item, const Fold &fold, Value *value, Value *cluster_size) {
  IRBuilderBase &builder = item.builder;
  Value *mask = fold.scope == Fold::Scope::SubGroup ? nullptr : create_ballot(builder, builder.getTrue());
  if (fold.scope == Fold::Scope::Cluster) {
    Value *size = builder.CreateBinaryIntrinsic(Intrinsic::umin, cluster_size, builder.getInt32(sub_group_size));
    Value *first = builder.CreateAnd(item.lane(), builder.CreateNeg(size));
    mask = builder.CreateAnd(mask, builder.CreateShl(low_bits(builder, size), first));
  }
  const Participants participants(item, mask);
  for (unsigned distance = 1; distance < item.max_sub_group_items(); distance *= 2) {
    auto [other, exists] = participants.from_below(value, distance);
    value = builder.CreateSelect(exists, combine(builder, fold, other, value), value);
  }
  if (fold.form == Fold::Form::Reduce)
    return emit_shuffle(builder, value, participants.last());
  if (fold.form == Fold::Form::Inclusive)
    return value;
  auto [other, exists] = participants.from_below(value, 1);
  return builder.CreateSelect(exists, other, identity(fold, value->getType()));
}

} // namespace

std::optional<Fold> Fold::parse(StringRef name) {
  Fold fold;
  if (name.consume_front("sub_group_non_uniform_"))
    fold.scope = Scope::ActiveLanes;
  else if (name.consume_front("sub_group_clustered_"))
    fold.scope = Scope::Cluster;
  else if (name.consume_front("sub_group_"))
    fold.scope = Scope::SubGroup;
  else if (!name.consume_front("work_group_"))
    return std::nullopt;

  if (name.consume_front("scan_inclusive_"))
    fold.form = Form::Inclusive;
  else if (name.consume_front("scan_exclusive_"))
    fold.form = Form::Exclusive;
  else if (!name.consume_front("reduce_"))
    return std::nullopt;

  fold.is_logical = name.consume_front("logical_");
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
  fold.operation = *operation;
  return fold;
}

Value *emit_fold(WorkItem &item, const Fold &fold, Value *value, Value *cluster_size) {
  if (fold.is_logical)
    value = item.builder.CreateZExt(item.builder.CreateIsNotNull(value), value->getType());
  return fold.scope == Fold::Scope::WorkGroup ? fold_work_group(item, fold, value)
                                              : fold_sub_group(item, fold, value, cluster_size);
}

Value *emit_work_group_broadcast(WorkItem &item, Value *value, Value *linear_id) {
  const Exchange inputs(item, value->getType(), "inputs");
  inputs.write(item.local_linear_id(), value);
  create_barrier(item.builder);
  Value *last = item.builder.getInt64(item.group_items() - 1);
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
  Value *word =
      builder.CreateZExt(builder.CreateBitCast(value, builder.getIntNTy(bits)), builder.getIntNTy(std::max(bits, 32U)));
  word = create_shuffle(builder, word, builder.CreateAnd(lane, sub_group_size - 1));
  return builder.CreateBitCast(builder.CreateTrunc(word, builder.getIntNTy(bits)), type);
}

// Base RISC-V cannot count zeros, and a mask has only 8 bits. An empty mask gives 0.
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
