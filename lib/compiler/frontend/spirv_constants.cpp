// The translator makes an LLVM constant expression of each OpSpecConstantOp, and crashes on those that LLVM no longer
// has, most conversions among them. Specialisation constants have their values by now, so the results can be worked
// out.
#include "frontend/spirv_module.h"

#include <llvm/ADT/APSInt.h>
#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace rvx::compiler::spirv {
namespace {

using llvm::CmpInst;
using llvm::Constant;
using LlvmOp = llvm::Instruction;

// clang-format off
const std::map<Op, unsigned> arithmetic{
    {Op::OpIAdd, LlvmOp::Add}, {Op::OpISub, LlvmOp::Sub}, {Op::OpIMul, LlvmOp::Mul}, {Op::OpUDiv, LlvmOp::UDiv},
    {Op::OpSDiv, LlvmOp::SDiv}, {Op::OpUMod, LlvmOp::URem}, {Op::OpSRem, LlvmOp::SRem}, {Op::OpSMod, LlvmOp::SRem},
    {Op::OpFAdd, LlvmOp::FAdd}, {Op::OpFSub, LlvmOp::FSub}, {Op::OpFMul, LlvmOp::FMul}, {Op::OpFDiv, LlvmOp::FDiv},
    {Op::OpFRem, LlvmOp::FRem}, {Op::OpFMod, LlvmOp::FRem}, {Op::OpShiftLeftLogical, LlvmOp::Shl},
    {Op::OpShiftRightLogical, LlvmOp::LShr}, {Op::OpShiftRightArithmetic, LlvmOp::AShr}, {Op::OpBitwiseOr, LlvmOp::Or},
    {Op::OpBitwiseXor, LlvmOp::Xor}, {Op::OpBitwiseAnd, LlvmOp::And}, {Op::OpLogicalOr, LlvmOp::Or},
    {Op::OpLogicalAnd, LlvmOp::And}};
const std::map<Op, CmpInst::Predicate> comparisons{
    {Op::OpIEqual, CmpInst::ICMP_EQ}, {Op::OpINotEqual, CmpInst::ICMP_NE}, {Op::OpLogicalEqual, CmpInst::ICMP_EQ},
    {Op::OpLogicalNotEqual, CmpInst::ICMP_NE}, {Op::OpULessThan, CmpInst::ICMP_ULT}, {Op::OpSLessThan, CmpInst::ICMP_SLT},
    {Op::OpUGreaterThan, CmpInst::ICMP_UGT}, {Op::OpSGreaterThan, CmpInst::ICMP_SGT},
    {Op::OpULessThanEqual, CmpInst::ICMP_ULE}, {Op::OpSLessThanEqual, CmpInst::ICMP_SLE},
    {Op::OpUGreaterThanEqual, CmpInst::ICMP_UGE}, {Op::OpSGreaterThanEqual, CmpInst::ICMP_SGE}};
// clang-format on

/// A result that SPIR-V leaves undefined, as of a division by zero, becomes zero.
llvm::APInt bits_of(const Constant &value) {
  if (const auto *real = llvm::dyn_cast<llvm::ConstantFP>(&value))
    return real->getValueAPF().bitcastToAPInt();
  const auto *integer = llvm::dyn_cast<llvm::ConstantInt>(&value);
  return integer ? integer->getValue() : llvm::APInt::getZero(value.getType()->getScalarSizeInBits());
}

/// Each function gives null for what it cannot work out.
class Folder {
public:
  explicit Folder(Definitions &definitions) : definitions_(definitions) {}

  Constant *component(const Instruction &operation, uint32_t lane) {
    const auto opcode = static_cast<Op>(operation[2]);
    llvm::Type *type = scalar_type(definitions_.element_of(operation[0]));
    if (!type)
      return nullptr;
    if (opcode == Op::OpCompositeExtract) {
      Id part = operation[3];
      for (size_t index = 4; index < operation.operands.size(); ++index)
        part = constituent(part, operation[index]);
      return value_of(part, lane);
    }
    if (opcode == Op::OpCompositeInsert && definitions_.is_vector(operation[0]))
      return value_of(operation[operation[5] == lane ? 3 : 4], lane);
    if (opcode == Op::OpVectorShuffle) {
      const uint32_t index = operation[5 + lane], first_width = definitions_[definitions_.type_of(operation[3])][2];
      return index < first_width ? value_of(operation[3], index) : value_of(operation[4], index - first_width);
    }
    Constant *x = value_of(operation[3], lane), *y = value_of(operation[4], lane);
    if (!x)
      return nullptr;
    if (opcode >= Op::OpConvertFToU && opcode <= Op::OpFConvert)
      return convert(operation, x, type);
    if (opcode == Op::OpBitcast)
      return llvm::CastInst::isBitCastable(x->getType(), type) ? llvm::ConstantExpr::getBitCast(x, type) : nullptr;
    if (opcode == Op::OpSelect)
      return x->isOneValue() ? y : value_of(operation[5], lane);
    if (opcode == Op::OpSNegate)
      return llvm::ConstantExpr::getNeg(x);
    if (opcode == Op::OpNot || opcode == Op::OpLogicalNot)
      return llvm::ConstantExpr::getNot(x);
    if (opcode == Op::OpFNegate)
      return llvm::ConstantFoldUnaryInstruction(LlvmOp::FNeg, x);
    if (y && y->getType() != x->getType()) // the count of a shift
      y = llvm::ConstantInt::get(context_, bits_of(*y).zextOrTrunc(x->getType()->getScalarSizeInBits()));
    if (const auto comparison = comparisons.find(opcode); y && comparison != comparisons.end())
      return llvm::ConstantFoldCompareInstruction(comparison->second, x, y);
    return y && arithmetic.contains(opcode) ? calculate(opcode, x, y) : nullptr;
  }

private:
  llvm::Type *scalar_type(Id id) {
    const Instruction &type = definitions_[id];
    if (type.opcode == Op::OpTypeBool)
      return llvm::Type::getInt1Ty(context_);
    if (type.opcode == Op::OpTypeInt && llvm::is_contained({8U, 16U, 32U, 64U}, type[1]))
      return llvm::Type::getIntNTy(context_, type[1]);
    if (type.opcode != Op::OpTypeFloat)
      return nullptr;
    return type[1] == 16   ? llvm::Type::getHalfTy(context_)
           : type[1] == 32 ? llvm::Type::getFloatTy(context_)
                           : llvm::Type::getDoubleTy(context_);
  }

  Id constituent(Id composite, uint32_t index) {
    const Instruction &whole = definitions_[composite];
    const bool is_list = whole.opcode == Op::OpConstantComposite || whole.opcode == Op::OpSpecConstantComposite;
    return is_list ? whole[2 + size_t{index}] : 0;
  }

  /// A scalar stands for every lane.
  Constant *value_of(Id id, uint32_t lane) {
    const Id element = constituent(id, lane);
    const Instruction &constant = definitions_[element != 0 ? element : id];
    llvm::Type *type = scalar_type(definitions_.element_of(constant[0]));
    if (!type)
      return nullptr;
    switch (constant.opcode) {
    case Op::OpConstantTrue:
    case Op::OpSpecConstantTrue:
      return Constant::getAllOnesValue(type);
    case Op::OpConstantFalse:
    case Op::OpSpecConstantFalse:
    case Op::OpConstantNull:
      return Constant::getNullValue(type);
    case Op::OpConstant:
    case Op::OpSpecConstant: {
      const llvm::APInt bits(64, constant[2] | uint64_t{constant[3]} << 32);
      return llvm::ConstantExpr::getBitCast(llvm::ConstantInt::get(context_, bits.trunc(type->getScalarSizeInBits())),
                                            type);
    }
    default:
      return nullptr;
    }
  }

  /// Rounds as the operation's FPRoundingMode says, and clamps if it has SaturatedConversion.
  Constant *convert(const Instruction &operation, Constant *value, llvm::Type *type) {
    using llvm::RoundingMode;
    constexpr RoundingMode modes[] = {RoundingMode::NearestTiesToEven, RoundingMode::TowardZero,
                                      RoundingMode::TowardPositive, RoundingMode::TowardNegative};
    const Definitions::Decorations &decorations = definitions_.decorations_of(operation[1]);
    const auto stated = decorations.find(spv::Decoration::FPRoundingMode);
    const RoundingMode mode =
        modes[stated != decorations.end() ? stated->second % std::size(modes) : type->isIntegerTy()];
    const auto opcode = static_cast<Op>(operation[2]);
    const bool is_signed = opcode == Op::OpSConvert || opcode == Op::OpConvertSToF || opcode == Op::OpConvertFToS;
    const unsigned bits = type->getScalarSizeInBits();
    const auto *real = llvm::dyn_cast<llvm::ConstantFP>(value);
    bool ignored = false;
    if (type->isFloatingPointTy()) {
      llvm::APFloat result = real ? real->getValue() : llvm::APFloat(type->getFltSemantics());
      if (real)
        result.convert(type->getFltSemantics(), mode, &ignored);
      else
        result.convertFromAPInt(bits_of(*value), is_signed, mode);
      return llvm::ConstantFP::get(context_, result);
    }
    if (real) { // this saturates, whatever the decorations
      llvm::APSInt result(bits, !is_signed);
      real->getValue().convertToInteger(result, mode, &ignored);
      return llvm::ConstantInt::get(context_, result);
    }
    const llvm::APInt whole = bits_of(*value);
    if (bits < whole.getBitWidth() && decorations.contains(spv::Decoration::SaturatedConversion))
      return llvm::ConstantInt::get(context_, is_signed ? whole.truncSSat(bits) : whole.truncUSat(bits));
    return llvm::ConstantInt::get(context_, is_signed ? whole.sextOrTrunc(bits) : whole.zextOrTrunc(bits));
  }

  static Constant *calculate(Op opcode, Constant *x, Constant *y) {
    Constant *result = llvm::ConstantFoldBinaryInstruction(arithmetic.at(opcode), x, y);
    // A modulus has the sign of the divisor, and LLVM's remainder that of the dividend.
    const bool is_modulus = opcode == Op::OpSMod || opcode == Op::OpFMod;
    if (is_modulus && result && !result->isZeroValue() && bits_of(*result).isNegative() != bits_of(*y).isNegative())
      return llvm::ConstantFoldBinaryInstruction(opcode == Op::OpSMod ? LlvmOp::Add : LlvmOp::FAdd, result, y);
    return result;
  }

  Definitions &definitions_;
  llvm::LLVMContext context_;
};

} // namespace

std::vector<Instruction> fold_constant(const Instruction &operation, Definitions &definitions) {
  constexpr uint32_t most_components = 16;
  const Id type = operation[0], element = definitions.element_of(type);
  Folder folder(definitions);
  std::vector<Instruction> components;
  for (uint32_t lane = 0; lane < (type == element ? 1 : std::min(definitions[type][2], most_components)); ++lane) {
    const Constant *value = folder.component(operation, lane);
    if (!value)
      return {};
    const llvm::APInt bits = bits_of(*value);
    const uint64_t number = bits.getZExtValue();
    if (bits.getBitWidth() == 1)
      components.push_back({number ? Op::OpConstantTrue : Op::OpConstantFalse, {element, 0}});
    else
      components.push_back({Op::OpConstant, {element, 0, static_cast<uint32_t>(number)}});
    if (bits.getBitWidth() > 32)
      components.back().operands.push_back(number >> 32);
  }
  return components;
}

} // namespace rvx::compiler::spirv
