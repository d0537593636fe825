// Operations that involve more than one lane: scalarised instructions, combined atomics and sub-group operations.
//
// Legal when: at least one lane is active. A loop over lanes runs the active ones in order, and claims no independence
// of its iterations. A combined atomic has the effect of the active lanes' atomics, done back to back in that order.
// Each sub-group is 8 lanes that start at a multiple of 8.
#include "vectorize/emit/lane_builder.h"

#include "ir/primitives.h"

#include <llvm/IR/IntrinsicsRISCV.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr Align scratch_alignment = Align::Constant<sizeof(uint64_t)>();
// How far the loop over lanes is unrolled. With a mask its trip count is unknown.
constexpr unsigned unmasked_unrolling = 16, masked_unrolling = 4;
// No load moves past an atomic, so the operands of several are loaded before the first of them.
constexpr unsigned atomics_at_once = 8;

using Path = SmallVector<unsigned, 2>;

/// Calls `visit` for each part of `type` that is no aggregate.
void for_each_leaf(Type *type, function_ref<void(Type *, const Path &)> visit, const Path &path = {}) {
  if (!type->isAggregateType())
    return visit(type, path);
  const unsigned fields = type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
  for (unsigned field = 0; field < fields; ++field) {
    Path inner = path;
    inner.push_back(field);
    for_each_leaf(ExtractValueInst::getIndexedType(type, field), visit, inner);
  }
}

/// The type that stands for `type` on the stack, where each element needs an address. A vector of i1 or i24 would be
/// packed, and one of halves may not be legal, so those become integers of a whole power of two of bytes.
Type *addressable(Type *type) {
  if (!type->isIntOrIntVectorTy() && !type->getScalarType()->is16bitFPTy())
    return type;
  return type->getWithNewType(Type::getIntNTy(type->getContext(), std::max(8U, bit_ceil(type->getScalarSizeInBits()))));
}

Intrinsic::ID reduction_of(AtomicRMWInst::BinOp operation) {
  switch (operation) {
  case AtomicRMWInst::And:
    return Intrinsic::vector_reduce_and;
  case AtomicRMWInst::Or:
    return Intrinsic::vector_reduce_or;
  case AtomicRMWInst::Xor:
    return Intrinsic::vector_reduce_xor;
  case AtomicRMWInst::Min:
    return Intrinsic::vector_reduce_smin;
  case AtomicRMWInst::Max:
    return Intrinsic::vector_reduce_smax;
  case AtomicRMWInst::UMin:
    return Intrinsic::vector_reduce_umin;
  case AtomicRMWInst::UMax:
    return Intrinsic::vector_reduce_umax;
  default:
    assert(operation == AtomicRMWInst::Add || operation == AtomicRMWInst::Sub);
    return Intrinsic::vector_reduce_add;
  }
}

} // namespace

/// Stack space that lasts for the instruction being emitted.
Value *LaneBuilder::scratch(Type *wide_type) {
  const DataLayout &layout = function_.getDataLayout();
  Type *space = ArrayType::get(getInt64Ty(), divideCeil(layout.getTypeStoreSize(wide_type), sizeof(uint64_t)));
  if (scratch_in_use_ == scratch_.size())
    scratch_.push_back(create_variable(space));
  AllocaInst *variable = scratch_[scratch_in_use_++];
  if (variable->getAllocatedType()->getArrayNumElements() < space->getArrayNumElements())
    variable->setAllocatedType(space);
  return variable;
}

/// Stores a vector on the stack. With `active_only`, the active lanes' elements are packed together at the start.
Value *LaneBuilder::spill(Value *vector, bool active_only) {
  Type *type = addressable(vector->getType());
  Value *memory = scratch(type), *stored = CreateZExtOrBitCast(vector, type);
  if (!active_only || !is_masked()) {
    // Volatile, or the loads that follow would become slides, which cost more.
    CreateAlignedStore(stored, memory, scratch_alignment, true);
    return memory;
  }
  if (type->isPtrOrPtrVectorTy())
    stored = CreatePtrToInt(stored, widen(index_type));
  CreateMaskedCompressStore(stored, memory, scratch_alignment, mask_);
  return memory;
}

Value *LaneBuilder::last_active(Value *vector) {
  Type *element = vector->getType()->getScalarType();
  Value *memory = spill(vector, true);
  return CreateLoad(element, CreateGEP(element, memory, CreateSub(count(mask_), index_constant(1))));
}

Value *LaneBuilder::emit_scalarized(Instruction &instruction) {
  const auto part = [&](Value *whole, const Path &path) {
    return path.empty() ? whole : CreateExtractValue(whole, path);
  };
  const auto with_part = [&](Value *whole, Value *leaf, const Path &path) {
    return path.empty() ? leaf : CreateInsertValue(whole, leaf, path);
  };
  const auto place = [&](Value *memory, Type *leaf, Value *index) {
    return CreateGEP(addressable(leaf)->getScalarType(), memory, CreateMul(index, index_constant(components_of(leaf))));
  };
  const auto alignment = [&](Type *leaf) {
    return std::min(scratch_alignment, function_.getDataLayout().getABITypeAlign(addressable(leaf)->getScalarType()));
  };

  // An affine operand needs no vector, as the loop can compute it from the lane's number. So can it compute the
  // extension of one, even if that extension is affine only under a guard.
  const auto affine_source = [&](Value *operand) -> Value * {
    if (shapes[operand].is_always_affine())
      return operand;
    Value *narrow = isa<SExtInst, ZExtInst>(operand) ? cast<CastInst>(operand)->getOperand(0) : nullptr;
    return narrow && shapes[narrow].is_always_affine() ? narrow : nullptr;
  };

  // Other operands go through the stack, with the active lanes' elements packed together. OpenCL vectors and results
  // are not packed, and are found by the lane's number. So are the operands of a call, beside which that extra step is
  // nothing, while `vcompress` takes as long for one active lane as for all.
  const auto is_packed = [&](Type *leaf) { return !leaf->isVectorTy() && !isa<CallInst>(instruction); };
  DenseMap<Value *, SmallVector<Value *, 1>> operands;
  bool needs_lanes = !instruction.use_empty();
  for (Value *operand : instruction.operands())
    if (affine_source(operand))
      needs_lanes |= !shapes.is_uniform(operand);
    else if (!operands.contains(operand))
      for_each_leaf(operand->getType(), [&](Type *leaf, const Path &path) {
        operands[operand].push_back(spill(part(vector(operand), path), is_packed(leaf)));
        needs_lanes |= !is_packed(leaf);
      });
  Value *active_lanes = needs_lanes && is_masked() ? spill(lane_numbers(getInt8Ty()), true) : nullptr;
  Value *total = count(mask_);
  const unsigned batch = instruction.isAtomic() && !is_masked() && !rare_ ? std::min(lanes, atomics_at_once) : 1;

  BasicBlock *before = GetInsertBlock(), *body = create_block("lane"), *after = create_block("lanes.done");
  CreateBr(body);
  SetInsertPoint(body);
  PHINode *position = CreatePHI(index_type, 2);
  // The builder simplifies what it creates, and would draw wrong conclusions from a half-built loop. So the loop is
  // closed first, bypassing the builder, and its body is filled in afterwards.
  position->addIncoming(index_constant(0), before);
  Value *next = Insert(BinaryOperator::CreateNUWAdd(position, index_constant(batch)));
  position->addIncoming(next, body);
  Instruction *is_unfinished = Insert(new ICmpInst(ICmpInst::ICMP_NE, next, total));
  BranchInst *repeat = CreateCondBr(is_unfinished, body, after);
  SetInsertPoint(is_unfinished);
  Value *first_lane =
      active_lanes ? CreateZExt(CreateLoad(getInt8Ty(), CreatePtrAdd(active_lanes, position)), index_type) : position;

  const auto of_lane = [&](Value *operand, Value *lane) {
    if (shapes.is_uniform(operand))
      return scalar(operand);
    if (Value *source = affine_source(operand)) {
      const Affine parts = affine(source);
      Value *offset = CreateMul(parts.stride, CreateZExtOrTrunc(lane, parts.stride->getType()));
      return parts.base->getType()->isPointerTy()
                 ? CreatePtrAdd(parts.base, offset)
                 : CreateIntCast(CreateAdd(parts.base, offset), operand->getType(), isa<SExtInst>(operand));
    }
    Value *whole = PoisonValue::get(operand->getType());
    unsigned index = 0;
    for_each_leaf(operand->getType(), [&](Type *leaf, const Path &path) {
      Value *address = place(operands[operand][index++], leaf, is_packed(leaf) && active_lanes ? position : lane);
      whole = with_part(
          whole, CreateTruncOrBitCast(CreateAlignedLoad(addressable(leaf), address, alignment(leaf)), leaf), path);
    });
    return whole;
  };
  SmallVector<std::pair<Value *, Instruction *>> copies;
  for (unsigned index = 0; index < batch; ++index) {
    Value *lane = CreateAdd(first_lane, index_constant(index));
    copies.emplace_back(lane, insert_copy(instruction, [&](Value *operand) { return of_lane(operand, lane); }));
  }
  for (const auto &[lane, copy] : copies)
    copy->moveBefore(is_unfinished->getIterator());
  SmallVector<Value *, 2> results;
  if (!instruction.use_empty())
    for_each_leaf(instruction.getType(), [&](Type *leaf, const Path &path) {
      results.push_back(scratch(widen(addressable(leaf))));
      for (const auto &[lane, copy] : copies)
        CreateAlignedStore(CreateZExtOrBitCast(part(copy, path), addressable(leaf)), place(results.back(), leaf, lane),
                           alignment(leaf));
    });
  unroll(*repeat, isa<CallInst>(instruction) || rare_ ? 1
                  : is_masked()                       ? masked_unrolling
                                                      : unmasked_unrolling / batch);
  keep_scalar(*repeat);

  SetInsertPoint(after);
  if (instruction.use_empty())
    return nullptr;
  Value *result = PoisonValue::get(widen(instruction.getType()));
  unsigned index = 0;
  for_each_leaf(instruction.getType(), [&](Type *leaf, const Path &path) {
    Value *loaded = CreateAlignedLoad(widen(addressable(leaf)), results[index++], scratch_alignment, true);
    result = with_part(result, CreateTruncOrBitCast(loaded, widen(leaf)), path);
  });
  return result;
}

/// For each lane, as i16, the number of active lanes before it.
Value *LaneBuilder::rank_among_active() {
  if (!is_masked())
    return lane_numbers(getInt16Ty());
  Value *mask = in_register(mask_);
  Type *rank_register = mask->getType()->getWithNewType(getInt16Ty());
  Value *ranks = CreateIntrinsic(Intrinsic::riscv_viota, {rank_register, index_type},
                                 {PoisonValue::get(rank_register), mask, index_constant(lanes)});
  return CreateExtractVector(widen(getInt16Ty()), ranks, getInt64(0));
}

Value *LaneBuilder::emit_combined_atomic(AtomicRMWInst &atomic) {
  Type *type = atomic.getType();
  Value *operand = atomic.getValOperand(), *total = nullptr;
  const Intrinsic::ID reduction = reduction_of(atomic.getOperation());
  Value *identity = getReductionIdentity(reduction, type, {});
  if (shapes.is_uniform(operand) && reduction == Intrinsic::vector_reduce_add)
    total = CreateMul(scalar(operand), CreateZExtOrTrunc(count(mask_), type));
  else if (shapes.is_uniform(operand) && reduction != Intrinsic::vector_reduce_xor)
    total = scalar(operand);
  else
    total = CreateUnaryIntrinsic(reduction, blend(mask_, vector(operand), broadcast(identity)));
  Value *old = insert_copy(atomic, [&](Value *used) { return used == operand ? total : scalar(used); });
  if (atomic.use_empty())
    return nullptr;
  // Each lane sees the old value plus what the active lanes before it have added.
  assert(reduction == Intrinsic::vector_reduce_add && shapes.is_uniform(operand));
  Value *earlier = CreateMul(CreateZExtOrTrunc(rank_among_active(), widen(type)), vector(operand));
  return CreateBinOp(atomic.getOperation() == AtomicRMWInst::Add ? Instruction::Add : Instruction::Sub, broadcast(old),
                     earlier);
}

Value *LaneBuilder::emit_sub_group(CallInst &call) {
  static_assert(sub_group_size == 8, "a sub-group's ballot is a byte of the mask");
  if (primitive_of(call) == Primitive::Ballot) {
    Value *votes = CreateLogicalAnd(mask_, vector(call.getArgOperand(0)));
    Value *ballots = CreateBitCast(votes, FixedVectorType::get(getInt8Ty(), lanes / sub_group_size));
    return CreateZExt(repeat_elements(ballots, sub_group_size), widen(call.getType()));
  }
  Value *memory = spill(CreateFreeze(vector(call.getArgOperand(0))), false);
  Value *source = CreateAnd(CreateFreeze(vector(call.getArgOperand(1))), sub_group_size - 1);
  source = CreateOr(source, CreateAnd(lane_numbers(getInt32Ty()), ~(sub_group_size - 1)));
  const unsigned bytes = call.getType()->getIntegerBitWidth() / 8;
  Value *offsets = CreateZExt(CreateShl(source, Log2_32(bytes)), widen(index_type));
  return CreateMaskedGather(widen(call.getType()), CreatePtrAdd(memory, offsets), Align(bytes), all_lanes());
}

} // namespace rvx::compiler::lanes
