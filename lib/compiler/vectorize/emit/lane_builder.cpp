// The vector counterpart of each instruction.
//
// Legal when: an inactive lane may hold anything, poison included. So an operation runs on all lanes only if it has no
// effect and cannot trap. A division is masked, unless its divisor is a constant other than -1.
#include "vectorize/emit/lane_builder.h"

#include "ir/estimates.h"
#include "ir/primitives.h"
#include "vectorize/emit/vector_forms.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsRISCV.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/TargetParser/RISCVTargetParser.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

/// A rare path computes at most so many vectors of its own, and takes the rest from the usual path. Otherwise each
/// access along a chain of clamps would repeat the whole chain.
constexpr unsigned max_rare_values = 32;

unsigned field_count(const Type *aggregate) {
  return aggregate->isStructTy() ? aggregate->getStructNumElements() : aggregate->getArrayNumElements();
}

/// The scalar that every component of an OpenCL vector equals, if there is one.
Value *common_component(Value *vector) {
  if (Value *splat = getSplatValue(vector))
    return splat;
  Value *first = findScalarElement(vector, 0);
  for (unsigned index = 1; index < components_of(vector->getType()); ++index)
    if (findScalarElement(vector, index) != first)
      return nullptr;
  return first;
}

} // namespace

LaneBuilder::LaneBuilder(const Shapes &shapes, Function &chunk_function)
    : IRBuilder(chunk_function.getContext(), InstSimplifyFolder(chunk_function.getDataLayout())), shapes(shapes),
      lanes(shapes.chunk().lanes), index_type(getIndexTy(chunk_function.getDataLayout(), PrivateSpace)),
      function_(chunk_function), fields_(shapes), mask_type_(FixedVectorType::get(getInt1Ty(), lanes)) {
  for (auto [from, to] : zip(shapes.order().function().args(), chunk_function.args()))
    values_[&from] = &to;
  SetInsertPoint(create_block("entry"));
}

void LaneBuilder::enter(Value *mask) {
  assert(mask && mask->getType() == mask_type_ && "a node's mask is made before the node runs");
  mask_ = mask;
  block_cache_.clear();
}

void LaneBuilder::emit(Instruction &instruction) {
  SetCurrentDebugLocation(instruction.getDebugLoc());
  scratch_in_use_ = 0;
  if (const FieldGroup *group = fields_.of(&instruction))
    return group->anchor == &instruction ? emit_fields(*group) : void();
  Value *result = nullptr;
  switch (const Form form = form_of(instruction, shapes)) {
  case Form::Scalar:
    if (auto *variable = dyn_cast<AllocaInst>(&instruction)) {
      const uint64_t bytes = alignTo(*variable->getAllocationSize(function_.getDataLayout()), variable->getAlign());
      AllocaInst *copies = create_variable(ArrayType::get(getInt8Ty(), bytes * lanes));
      copies->setAlignment(variable->getAlign());
      result = copies;
    } else if (is_call_of(LaneQuery::Count, instruction)) {
      result = index_constant(lanes);
    } else if (is_call_of(LaneQuery::Active, instruction)) {
      result = count(mask_);
    } else if (is_call_of(LaneQuery::All, instruction)) {
      result = scalar_test(instruction.getOperand(0)).all_true;
    } else if (primitive_of(instruction) != Primitive::SubGroupBarrier) {
      result = insert_copy(instruction, [&](Value *operand) { return scalar(operand); });
    }
    break;
  case Form::Affine: {
    const Affine parts = emit_affine(instruction);
    affine_values_[&instruction] = parts;
    if (!shapes[&instruction].guarded)
      return;
    // A guarded value also gets its full vector, for users that need one. If none does, it is deleted as dead code.
    const auto in_full = [&] { return emit_vector(instruction); };
    result = instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))
                 ? if_else(
                       CreateFreeze(parts.guard), [&] { return expand(parts); }, in_full)
                 : in_full();
    break;
  }
  case Form::Vector:
    result = emit_vector(instruction);
    if (shapes.has_scalar_test(&instruction)) {
      const ScalarTest tests = scalar_test(&instruction);
      scalar_tests_[&instruction] = tests;
    }
    break;
  case Form::CombinedAtomic:
    result = emit_combined_atomic(cast<AtomicRMWInst>(instruction));
    break;
  case Form::SubGroup:
    result = emit_sub_group(cast<CallInst>(instruction));
    break;
  case Form::Scalarized:
    result = emit_scalarized(instruction);
    break;
  default:
    result = emit_access(instruction, form);
  }
  values_[&instruction] = result;
}

Instruction *LaneBuilder::insert_copy(Instruction &original, function_ref<Value *(Value *)> operand) {
  Instruction *copy = original.clone();
  for (Use &use : copy->operands())
    use.set(operand(use.get()));
  return Insert(copy);
}

Value *LaneBuilder::scalar(Value *uniform) {
  if (const auto found = affine_values_.find(uniform); found != affine_values_.end())
    return found->second.base;
  assert(shapes.is_uniform(uniform) && "a varying value has no scalar");
  return isa<Instruction, Argument>(uniform) ? values_.at(uniform) : uniform;
}

Value *LaneBuilder::vector(Value *value) {
  if (Value *known = block_cache_.lookup(value))
    return known;
  const Shape shape = shapes[value];
  Value *result = nullptr;
  if (shape.is_uniform())
    result = broadcast(scalar(value));
  else if (shape.is_always_affine())
    result = expand(affine(value));
  else if (rare_ && (shape.guarded || shapes.has_scalar_test(value)) && block_cache_.size() < max_rare_values) {
    block_cache_[value] = nullptr; // it counts before its operands do
    result = emit_vector(*cast<Instruction>(value));
  } else
    return values_.at(value);
  return block_cache_[value] = result;
}

Type *LaneBuilder::widen(Type *type) const {
  if (auto *record = dyn_cast<StructType>(type))
    return StructType::get(Context,
                           to_vector(map_range(record->elements(), [&](Type *field) { return widen(field); })));
  if (type->isArrayTy())
    return ArrayType::get(widen(type->getArrayElementType()), type->getArrayNumElements());
  return FixedVectorType::get(type->getScalarType(), components_of(type) * lanes);
}

Value *LaneBuilder::broadcast(Value *value) {
  Type *type = value->getType();
  if (isa<UndefValue>(value))
    return isa<PoisonValue>(value) ? PoisonValue::get(widen(type)) : UndefValue::get(widen(type));
  if (type->isAggregateType()) {
    Value *result = PoisonValue::get(widen(type));
    for (unsigned field = 0; field < field_count(type); ++field)
      result = CreateInsertValue(result, broadcast(CreateExtractValue(value, field)), field);
    return result;
  }
  const unsigned components = components_of(type);
  if (Value *element = type->isVectorTy() ? common_component(value) : value)
    return CreateVectorSplat(components * lanes, element);
  SmallVector<int> tiles;
  for (unsigned index = 0; index < components * lanes; ++index)
    tiles.push_back(index % components);
  return CreateShuffleVector(value, tiles);
}

Constant *LaneBuilder::lane_numbers(Type *element) const {
  SmallVector<Constant *> numbers;
  for (unsigned lane = 0; lane < lanes; ++lane)
    numbers.push_back(ConstantInt::get(element, lane));
  return ConstantVector::get(numbers);
}

/// The same value, passed through an empty asm statement. The optimiser can then neither fold what is computed from
/// it, nor hoist that from a rare path to where it would run more often.
Value *LaneBuilder::opaque(Value *scalar) {
  auto *identity = InlineAsm::get(FunctionType::get(scalar->getType(), {scalar->getType()}, false), "", "=r,0", false);
  CallInst *call = CreateCall(identity, {scalar});
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Value *LaneBuilder::expand(const Affine &parts) {
  // When LLVM 22 compares two vectors of pointers that come from one scalar, it may make invalid IR of the scalar's
  // other uses. So the base of such a vector is always hidden.
  Value *base = rare_ || parts.base->getType()->isPointerTy() ? opaque(parts.base) : parts.base;
  Value *stride = rare_ && !isa<Constant>(parts.stride) ? opaque(parts.stride) : parts.stride;
  Value *offsets = CreateMul(lane_numbers(stride->getType()), broadcast(stride));
  return base->getType()->isPointerTy() ? CreatePtrAdd(base, offsets) : CreateAdd(offsets, broadcast(base));
}

Value *LaneBuilder::any(Value *mask) {
  if (auto *constant = dyn_cast<Constant>(mask))
    return getInt1(!constant->isNullValue());
  return CreateOrReduce(mask);
}

Value *LaneBuilder::all(Value *mask) {
  if (auto *constant = dyn_cast<Constant>(mask))
    return getInt1(constant->isAllOnesValue());
  return CreateAndReduce(mask);
}

/// Each round doubles every element: a byte, say, is extended and multiplied by 0x101.
Value *LaneBuilder::repeat_elements(Value *integers, unsigned factor) {
  IntegerType *element = cast<IntegerType>(integers->getType()->getScalarType());
  for (; factor > 1; factor /= 2) {
    Value *pairs = CreateZExt(CreateFreeze(integers), integers->getType()->getWithNewType(element->getExtendedType()));
    pairs = CreateMul(pairs, ConstantInt::get(pairs->getType(), element->getBitMask() + 2));
    integers = CreateBitCast(pairs, FixedVectorType::get(element, 2 * components_of(pairs->getType())));
  }
  return integers;
}

Value *LaneBuilder::in_register(Value *vector) {
  constexpr unsigned bits_per_vscale = RISCV::RVVBitsPerBlock;
  const Device &device = shapes.device();
  const unsigned elements = components_of(vector->getType()) * bits_per_vscale / device.vlen;
  auto *type = ScalableVectorType::get(vector->getType()->getScalarType(),
                                       std::max(bits_per_vscale / device.integer_bits, elements));
  return CreateInsertVector(type, PoisonValue::get(type), vector, getInt64(0));
}

Value *LaneBuilder::count(Value *mask) {
  if (mask == all_lanes())
    return index_constant(lanes);
  return CreateIntrinsic(index_type, Intrinsic::riscv_vcpop, {in_register(mask), index_constant(lanes)});
}

Value *LaneBuilder::fit_mask(Value *mask, Type *wide_type) {
  const unsigned wanted = components_of(wide_type);
  if (!isPowerOf2_32(wanted))
    return CreateShuffleVector(mask, createReplicatedMask(wanted / lanes, lanes));
  for (unsigned size = components_of(mask->getType()); size < wanted; size = components_of(mask->getType())) {
    const unsigned factor = std::min(wanted / size, shapes.device().integer_bits / 8);
    Value *words = CreateSExt(mask, FixedVectorType::get(getIntNTy(8 * factor), size));
    mask = CreateIsNotNull(CreateBitCast(words, FixedVectorType::get(getInt8Ty(), size * factor)));
  }
  return mask;
}

Value *LaneBuilder::blend(Value *mask, Value *chosen, Value *otherwise) {
  Type *type = chosen->getType();
  if (!type->isAggregateType())
    return CreateSelect(fit_mask(mask, type), chosen, otherwise);
  Value *result = PoisonValue::get(type);
  for (unsigned field = 0; field < field_count(type); ++field)
    result = CreateInsertValue(
        result, blend(mask, CreateExtractValue(chosen, field), CreateExtractValue(otherwise, field)), field);
  return result;
}

Value *LaneBuilder::first_local_id(unsigned dimension) {
  const Chunk &chunk = shapes.chunk();
  return chunk.count_along(dimension) == 1 ? getInt32(0)
                                           : create_local_id(*this, dimension, chunk.local_size[dimension]);
}

Value *LaneBuilder::local_ids(unsigned dimension) {
  const Chunk &chunk = shapes.chunk();
  SmallVector<Constant *> offsets;
  for (unsigned lane = 0; lane < lanes; ++lane)
    offsets.push_back(getInt32(chunk.offset(lane, dimension)));
  return CreateAdd(ConstantVector::get(offsets), broadcast(first_local_id(dimension)));
}

BasicBlock *LaneBuilder::create_block(const Twine &name) { return BasicBlock::Create(Context, name, &function_); }

AllocaInst *LaneBuilder::create_variable(Type *type) {
  BasicBlock &entry = function_.getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

void LaneBuilder::keep_scalar(Instruction &back_edge) {
  add_loop_hint(back_edge, "llvm.loop.isvectorized", getInt32(1));
}

void LaneBuilder::unroll(Instruction &back_edge, unsigned count) {
  add_loop_hint(back_edge, "llvm.loop.unroll.count", getInt32(count));
}

void LaneBuilder::branch(Value *condition, BasicBlock *taken, BasicBlock *otherwise, Odds odds) {
  CreateCondBr(condition, taken, otherwise, odds == Odds::Likely ? likely_branch_weights(Context) : nullptr);
}

Value *LaneBuilder::on_rare_path(Emit emit) {
  const SaveAndRestore outer(block_cache_, decltype(block_cache_)());
  const SaveAndRestore rare(rare_, true);
  return emit();
}

Value *LaneBuilder::if_else(Value *condition, Emit usual, Emit rare, Odds odds) {
  if (auto *constant = dyn_cast<ConstantInt>(condition))
    return constant->isOne() ? usual() : on_rare_path(rare);
  BasicBlock *first = create_block("usual"), *second = create_block("rare"), *after = create_block("after");
  branch(condition, first, second, odds);
  const auto arm = [&](BasicBlock *&block, Emit emit) {
    const SaveAndRestore outer(block_cache_);
    SetInsertPoint(block);
    Value *result = emit();
    block = GetInsertBlock();
    CreateBr(after);
    return result;
  };
  Value *usual_result = arm(first, usual);
  Value *rare_result = arm(second, [&] { return odds == Odds::Likely ? on_rare_path(rare) : rare(); });
  SetInsertPoint(after);
  if (!usual_result || usual_result->getType()->isVoidTy())
    return nullptr;
  PHINode *result = CreatePHI(usual_result->getType(), 2);
  result->addIncoming(usual_result, first);
  result->addIncoming(rare_result, second);
  return result;
}

Value *LaneBuilder::emit_vector(Instruction &instruction) {
  if (auto *call = dyn_cast<CallInst>(&instruction))
    return emit_vector_call(*call);
  if (isa<GetElementPtrInst>(instruction))
    return addresses(&instruction, false);
  if (Value *splat = splat_source(instruction))
    return CreateShuffleVector(vector(splat), createReplicatedMask(components_of(instruction.getType()), lanes));
  if (instruction.isIntDivRem())
    return emit_vector_division(instruction);
  if (auto *select = dyn_cast<SelectInst>(&instruction)) {
    Value *condition = select->getCondition();
    Value *chosen = vector(select->getTrueValue()), *otherwise = vector(select->getFalseValue());
    return shapes.is_uniform(condition) && !condition->getType()->isVectorTy()
               ? CreateSelect(scalar(condition), chosen, otherwise)
               : blend(vector(condition), chosen, otherwise);
  }
  Instruction *copy = insert_copy(instruction, [&](Value *operand) { return vector(operand); });
  copy->mutateType(widen(instruction.getType()));
  return copy;
}

Value *LaneBuilder::emit_vector_call(CallInst &call) {
  if (primitive_of(call) == Primitive::LocalId)
    return local_ids(local_id_dimension(call));
  if (const auto form = vector_form_for(call, shapes))
    return emit_vector_form(*this, call, *form);
  if (is_estimate(call))
    return create_vector_estimate(*this, call, vector(call.getArgOperand(0)), shapes.device().vlen);
  const Intrinsic::ID id = call.getIntrinsicID();
  SmallVector<Value *> arguments;
  for (const auto &[index, argument] : enumerate(call.args()))
    arguments.push_back(isVectorIntrinsicWithScalarOpAtArg(id, index, nullptr) ? scalar(argument) : vector(argument));
  return CreateIntrinsic(widen(call.getType()), id, arguments, isa<FPMathOperator>(call) ? &call : nullptr);
}

Value *LaneBuilder::emit_vector_division(Instruction &division) {
  const auto opcode = Instruction::BinaryOps(division.getOpcode());
  Value *dividend = vector(division.getOperand(0)), *divisor = vector(division.getOperand(1));
  const auto *constant = dyn_cast<ConstantInt>(division.getOperand(1));
  if (!is_masked() || (constant && !constant->isMinusOne()))
    return CreateBinOp(opcode, dividend, divisor);
  Type *type = dividend->getType();
  Value *active = fit_mask(mask_, type);
  if (!shapes.device().supports(type->getScalarType()))
    return CreateBinOp(opcode, dividend, CreateSelect(active, divisor, ConstantInt::get(type, 1)));
  return CreateIntrinsic(VPIntrinsic::getForOpcode(opcode), {type},
                         {dividend, divisor, active, getInt32(components_of(type))});
}

} // namespace rvx::compiler::lanes
