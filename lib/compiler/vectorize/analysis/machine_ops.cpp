#include "vectorize/analysis/machine_ops.h"

#include "ir/device_builtins.h"
#include "ir/primitives.h"
#include "vectorize/analysis/cost_table.h"
#include "vectorize/analysis/operations.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using enum InstructionClass;

unsigned bits_of(const Instruction &instruction, const Value *value) {
  Type *element = value->getType()->getScalarType();
  return element->isSingleValueType() ? instruction.getDataLayout().getTypeSizeInBits(element).getFixedValue()
                                      : long_bits;
}

bool makes_no_code(const Instruction &instruction) {
  return isa<PHINode, FreezeInst, AllocaInst, ExtractValueInst, InsertValueInst, AddrSpaceCastInst, PtrToIntInst,
             PtrToAddrInst, IntToPtrInst, ReturnInst, UnreachableInst>(instruction) ||
         isAssumeLikeIntrinsic(&instruction);
}

bool divides_by_constant(const Instruction &instruction) {
  return instruction.isIntDivRem() && isa<Constant>(instruction.getOperand(1));
}

MachineOps scalar_call_ops(const CallInst &call) {
  if (const auto primitive = primitive_of(call))
    return primitive == Primitive::LocalId
               ? MachineOps{}
               : MachineOps{bookkeeping(primitive == Primitive::Barrier ? costs::barrier : costs::sub_group_function)};
  if (is_lane_query(call))
    return {};
  const bool is_double = call.getType()->isDoubleTy();
  switch (call.getIntrinsicID()) {
  case Intrinsic::not_intrinsic:
    return {bookkeeping(costs::call)};
  case Intrinsic::fma:
  case Intrinsic::fmuladd:
    return {{is_double ? DoubleMultiplyAdd : FloatMultiplyAdd}};
  case Intrinsic::sqrt:
    return {{is_double ? DoubleSquareRoot : FloatSquareRoot}};
  default:
    return {{call.getType()->isFloatingPointTy() ? FloatSign : Integer}};
  }
}

/// Moving one component of an OpenCL vector to or from a scalar register, or all of them about.
std::optional<MachineOps> component_ops(const Instruction &instruction) {
  if (!isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(instruction))
    return std::nullopt;
  const Value *vector = instruction.getOperand(0);
  const auto op = [&](InstructionClass kind) {
    return MachineOp{kind, 1, bits_of(instruction, vector), components_of(vector->getType())};
  };
  if (isa<ExtractElementInst>(instruction))
    return MachineOps{op(VectorSlideDown), op(VectorToScalar)};
  if (splat_source(instruction))
    return isa<ShuffleVectorInst>(instruction) ? MachineOps{op(VectorMove)} : MachineOps{};
  return isa<InsertElementInst>(instruction) ? MachineOps{{VectorConfigure}, op(VectorFromScalar), op(VectorSlideUp)}
                                             : MachineOps{op(VectorLoad), op(VectorGather)};
}

MachineOps vector_cast_ops(const CastInst &cast, unsigned elements) {
  const unsigned from = bits_of(cast, cast.getOperand(0)), to = bits_of(cast, &cast);
  if (isa<BitCastInst>(cast))
    return {};
  if (from == 1)
    return {{VectorMove, 1, to, elements}, {VectorMerge, 1, to, elements}};
  if (to == 1)
    return {{VectorLogic, 1, from, elements}, {VectorCompare, 1, from, elements}};
  if (isa<TruncInst>(cast))
    return narrowing_ops(from, to, elements);
  if (isa<ZExtInst, SExtInst>(cast)) {
    // RVV's sums and products can double the width of their operands themselves.
    const bool may_fold = all_of(cast.users(), [](const User *user) { return isa<AddOperator, MulOperator>(user); });
    return {{VectorConfigure}, {VectorExtend, may_fold ? costs::often_folded : 1, to, elements}};
  }
  if (from == to)
    return {{VectorFloatConvert, 1, to, elements}};
  return {{VectorConfigure}, {VectorFloatResize, 1, std::max(from, to) / 2, elements}};
}

/// The classes of the instructions, in order.
SmallVector<InstructionClass, 4> vector_call_classes(const CallInst &call) {
  // A description's costs do not reach the compiler. Vendors mostly add some kind of multiplication.
  if (has_vector_forms(call))
    return {call.getType()->isFloatingPointTy() ? VectorFloatMultiplyAdd : VectorMultiplyAdd};
  switch (call.getIntrinsicID()) {
  case Intrinsic::fma:
  case Intrinsic::fmuladd:
    return {VectorFloatMultiplyAdd};
  case Intrinsic::sqrt:
    return {VectorFloatSquareRoot};
  case Intrinsic::fabs:
  case Intrinsic::copysign:
    return {VectorFloatSign};
  case Intrinsic::floor:
  case Intrinsic::ceil:
  case Intrinsic::trunc:
  case Intrinsic::rint:
  case Intrinsic::round:
  case Intrinsic::roundeven:
    return {VectorFloatSign, VectorFloatCompare, VectorFloatConvert, VectorFloatConvert, VectorFloatSign};
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return {VectorShift, VectorShift, VectorLogic};
  case Intrinsic::abs:
    return {VectorInteger, VectorInteger};
  default:
    return {call.getType()->isFPOrFPVectorTy() ? VectorFloatAdd : VectorInteger};
  }
}

/// A product that becomes part of a multiply-add.
bool is_only_added(const Value *value) {
  return isa<MulOperator>(value) && value->hasOneUse() && isa<AddOperator>(*value->user_begin());
}

SmallVector<InstructionClass, 4> vector_classes(const Instruction &instruction) {
  if (is_only_added(&instruction))
    return {};
  if (isa<AddOperator>(instruction) && any_of(instruction.operand_values(), is_only_added))
    return SmallVector<InstructionClass, 4>(count_if(instruction.operand_values(), is_only_added), VectorMultiplyAdd);
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return vector_call_classes(*call);
  if (instruction.getType()->isIntOrIntVectorTy(1) && !isa<CmpInst>(instruction))
    return {VectorMask};
  if (divides_by_constant(instruction))
    return {VectorMultiply, VectorShift, VectorShift, VectorInteger};
  if (instruction.isIntDivRem())
    return {VectorDivide};
  if (instruction.isShift() || instruction.isBitwiseLogicOp())
    return {instruction.isShift() ? VectorShift : VectorLogic};
  switch (instruction.getOpcode()) {
  case Instruction::Mul:
    return {VectorMultiply};
  case Instruction::FAdd:
  case Instruction::FSub:
    return {VectorFloatAdd};
  case Instruction::FMul:
    return {VectorFloatMultiply};
  case Instruction::FDiv:
    return {VectorFloatDivide};
  case Instruction::FNeg:
    return {VectorFloatSign};
  case Instruction::ICmp:
    return {VectorCompare};
  case Instruction::FCmp:
    return {VectorFloatCompare};
  case Instruction::Select:
    return {VectorMerge};
  default:
    return {VectorInteger};
  }
}

} // namespace

MachineOp access_op(Addressing addressing, bool is_store, unsigned bits, unsigned elements, bool masked) {
  constexpr InstructionClass classes[][2] = {
      {VectorLoad, VectorStore}, {VectorStridedLoad, VectorStridedStore}, {VectorIndexedLoad, VectorIndexedStore}};
  return {classes[unsigned(addressing)][is_store], 1, bits, elements, masked};
}

MachineOps narrowing_ops(unsigned from, unsigned to, unsigned elements) {
  MachineOps ops;
  for (unsigned bits = from / 2; bits >= std::max(to, 8U); bits /= 2)
    ops.append({{VectorConfigure, costs::often_folded}, {VectorNarrow, 1, bits, elements}});
  return ops;
}

MachineOps vector_ops(const Instruction &instruction, unsigned elements, const Device &device) {
  if (makes_no_code(instruction))
    return {};
  const auto is_supported = [&](const Value *value) {
    Type *type = value->getType()->getScalarType();
    return isa<Function>(value) || type->isAggregateType() || device.supports(type) ||
           (type->isIntegerTy() && type->getIntegerBitWidth() < device.integer_bits);
  };
  if (!is_supported(&instruction) || !all_of(instruction.operand_values(), is_supported))
    return {{VectorSlideDown, costs::slides_per_unsupported_element * elements, int_bits, elements}};
  if (const auto *cast = dyn_cast<CastInst>(&instruction))
    return vector_cast_ops(*cast, elements);
  const bool goes_by_operand = isa<CmpInst, WithOverflowInst>(instruction);
  const unsigned bits = bits_of(instruction, goes_by_operand ? instruction.getOperand(0) : &instruction);
  MachineOps ops;
  for (const InstructionClass kind : vector_classes(instruction))
    ops.push_back({kind, 1, bits, elements});
  return ops;
}

MachineOps scalar_ops(const Instruction &instruction, const Device &device) {
  if (makes_no_code(instruction))
    return {};
  if (const auto ops = component_ops(instruction))
    return *ops;
  const bool is_store = isa<StoreInst>(instruction);
  const Value *data = is_store ? instruction.getOperand(0) : &instruction;
  if (data->getType()->isVectorTy() && (!isa<CallInst>(instruction) || isa<IntrinsicInst>(instruction))) {
    const unsigned elements = components_of(data->getType());
    return isa<LoadInst, StoreInst>(instruction)
               ? MachineOps{access_op(Addressing::Contiguous, is_store, bits_of(instruction, data), elements)}
               : vector_ops(instruction, elements, device);
  }
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return scalar_call_ops(*call);
  const bool is_wide = data->getType()->getScalarSizeInBits() > int_bits;
  if (divides_by_constant(instruction))
    return {{Multiply64}, {Shift}, {Integer}};
  if (instruction.isIntDivRem())
    return {{is_wide ? Divide64 : Divide32}};
  switch (instruction.getOpcode()) {
  case Instruction::Trunc:
    return {};
  case Instruction::GetElementPtr:
    return cast<GetElementPtrInst>(instruction).hasAllConstantIndices() ? MachineOps{} : MachineOps{{ShiftAdd}};
  case Instruction::Br:
    return cast<BranchInst>(instruction).isConditional() ? MachineOps{{Branch}} : MachineOps{};
  case Instruction::ICmp:
  case Instruction::ZExt:
  case Instruction::SExt:
    return {bookkeeping(costs::often_folded)};
  case Instruction::Select:
    return {{Branch}, {Integer}};
  case Instruction::Load:
    return {{Load}};
  case Instruction::Store:
    return {{Store}};
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg:
    return {{Atomic}};
  case Instruction::Mul:
    return {{is_wide ? Multiply64 : Multiply32}};
  case Instruction::FAdd:
  case Instruction::FSub:
    return {{is_wide ? DoubleAdd : FloatAdd}};
  case Instruction::FMul:
    return {{is_wide ? DoubleMultiply : FloatMultiply}};
  case Instruction::FDiv:
    return {{is_wide ? DoubleDivide : FloatDivide}};
  case Instruction::FNeg:
    return {{FloatSign}};
  case Instruction::FCmp:
    return {{FloatCompare}};
  case Instruction::BitCast:
    return {{FloatMove}};
  default:
    return {{isa<CastInst>(instruction) ? FloatConvert : Integer}};
  }
}

void carry_phis(Schedule &schedule, const BasicBlock &block) {
  for (const PHINode &phi : block.phis())
    if (const int edge = phi.getBasicBlockIndex(&block); edge >= 0)
      schedule.carry(&phi, phi.getIncomingValue(edge));
}

} // namespace rvx::compiler::lanes
