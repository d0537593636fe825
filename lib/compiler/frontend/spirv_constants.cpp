// The translator makes an LLVM constant expression of each OpSpecConstantOp, and crashes on those that LLVM no longer
// has, most conversions among them. Specialisation constants have their values by now, so the results can be worked
// out.
#include "frontend/spirv_module.h"

#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace rvx::compiler::spirv {
namespace {

using llvm::CmpInst;
using llvm::Constant;
using LlvmOp = llvm::Instruction;

// clang-format off
const std::map<Op, unsigned> casts{
    {Op::OpUConvert, LlvmOp::ZExt}, {Op::OpSConvert, LlvmOp::SExt}, {Op::OpFConvert, LlvmOp::FPExt},
    {Op::OpConvertFToU, LlvmOp::FPToUI}, {Op::OpConvertFToS, LlvmOp::FPToSI}, {Op::OpConvertUToF, LlvmOp::UIToFP},
    {Op::OpConvertSToF, LlvmOp::SIToFP}, {Op::OpBitcast, LlvmOp::BitCast}};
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
    Constant *x = value_of(operation[3], lane), *y = value_of(operation[4], lane);
    if (!x)
      return nullptr;
    if (const auto cast = casts.find(opcode); cast != casts.end())
      return convert(cast->second, x, type);
    if (opcode == Op::OpSelect)
      return x->isOneValue() ? y : value_of(operation[5], lane);
    if (opcode == Op::OpSNegate)
      return llvm::ConstantExpr::getNeg(x);
    if (opcode == Op::OpNot || opcode == Op::OpLogicalNot)
      return llvm::ConstantExpr::getNot(x);
    if (opcode == Op::OpFNegate)
      return llvm::ConstantFoldUnaryInstruction(LlvmOp::FNeg, x);
    if (y && y->getType() != x->getType()) // the count of a shift
      y = convert(LlvmOp::ZExt, y, x->getType());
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

  /// `cast` is the form that widens.
  static Constant *convert(unsigned cast, Constant *value, llvm::Type *type) {
    if (type->getScalarSizeInBits() < value->getType()->getScalarSizeInBits())
      cast = cast == LlvmOp::FPExt                          ? LlvmOp::FPTrunc
             : cast == LlvmOp::ZExt || cast == LlvmOp::SExt ? LlvmOp::Trunc
                                                            : cast;
    const bool is_valid = llvm::CastInst::castIsValid(static_cast<LlvmOp::CastOps>(cast), value, type);
    return is_valid ? llvm::ConstantFoldCastInstruction(cast, value, type) : nullptr;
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
