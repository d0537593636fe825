#include "frontend/unusual.h"

#include "ir/primitives.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// What Clang emits for ordinary OpenCL C and C++. Every device has code for these.
constexpr Intrinsic::ID usual_intrinsics[] = {
    Intrinsic::abs,    Intrinsic::bswap,   Intrinsic::ceil,       Intrinsic::copysign, Intrinsic::ctlz,
    Intrinsic::ctpop,  Intrinsic::cttz,    Intrinsic::expect,     Intrinsic::fabs,     Intrinsic::floor,
    Intrinsic::fma,    Intrinsic::fmuladd, Intrinsic::fshl,       Intrinsic::fshr,     Intrinsic::is_fpclass,
    Intrinsic::maxnum, Intrinsic::memcpy,  Intrinsic::memmove,    Intrinsic::memset,   Intrinsic::minnum,
    Intrinsic::smax,   Intrinsic::smin,    Intrinsic::sqrt,       Intrinsic::trap,     Intrinsic::trunc,
    Intrinsic::umax,   Intrinsic::umin,    Intrinsic::is_constant};

bool has_unusual_type(const Value *value) {
  const Type *type = value->getType();
  return type->getScalarSizeInBits() > long_bits || type->getScalarType()->isBFloatTy() || type->isScalableTy();
}

bool is_unusual_call(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  if (!callee)
    return true;
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
    return !intrinsic->isAssumeLikeIntrinsic() && !is_contained(usual_intrinsics, callee->getIntrinsicID());
  return callee->getName() == "__rvx_read_csr" || callee->getName() == "__rvx_abort";
}

/// An atomic access that is not aligned to its size becomes a call of a library that the device does not have.
bool is_unusual_atomic(const Instruction &access) {
  const auto is_misaligned = [&](Align alignment, const Value *value) {
    return alignment.value() < access.getDataLayout().getTypeStoreSize(value->getType());
  };
  if (const auto *update = dyn_cast<AtomicRMWInst>(&access))
    return is_misaligned(update->getAlign(), update);
  if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&access))
    return is_misaligned(swap->getAlign(), swap->getNewValOperand());
  if (const auto *store = dyn_cast<StoreInst>(&access))
    return is_misaligned(store->getAlign(), store->getValueOperand());
  const auto *load = dyn_cast<LoadInst>(&access);
  return load && is_misaligned(load->getAlign(), load);
}

bool is_unusual(const Instruction &instruction) {
  if (has_unusual_type(&instruction) || any_of(instruction.operand_values(), has_unusual_type))
    return true;
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return is_unusual_call(*call);
  if (const auto *variable = dyn_cast<AllocaInst>(&instruction))
    return !variable->isStaticAlloca();
  return isa<VAArgInst, IndirectBrInst>(instruction) || instruction.isEHPad() ||
         (instruction.isAtomic() && is_unusual_atomic(instruction));
}

} // namespace

bool has_unusual_code(const Function &function) { return any_of(instructions(function), is_unusual); }

} // namespace rvx::compiler
