#include "vectorize/chunk.h"

#include "ir/primitives.h"
#include "vectorize/analysis/schedule.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/RISCVISAInfo.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

StringRef name_of(LaneQuery query) {
  return std::array{"__rvx_lane", "__rvx_lane_count", "__rvx_active_lanes", "__rvx_all_lanes"}[unsigned(query)];
}

} // namespace

Device Device::of(const Target &target, const DataLayout &layout) {
  Device device{target.vlen,
                0,
                0,
                false,
                target.max_buffer_bytes,
                target.stack_bytes,
                layout.getPointerSizeInBits(),
                target.local_memory_bytes,
                &costs_of(target)};
  auto isa = RISCVISAInfo::parseArchString(target.isa, true);
  if (!isa) {
    consumeError(isa.takeError());
    return device;
  }
  device.integer_bits = (*isa)->getMaxELen();
  device.float_bits = (*isa)->getMaxELenFp();
  device.has_half = (*isa)->hasExtension("zvfhmin");
  return device;
}

bool Device::supports(const Type *element) const {
  if (element->isPointerTy())
    return integer_bits >= pointer_bits;
  if (element->isHalfTy())
    return has_half;
  const unsigned bits = element->getScalarSizeInBits();
  if (element->isFloatTy() || element->isDoubleTy())
    return bits <= float_bits;
  return element->isIntegerTy() && (bits == 1 || (bits >= 8 && bits <= integer_bits && isPowerOf2_32(bits)));
}

std::optional<unsigned> Chunk::dimension() const {
  for (unsigned candidate = 0; candidate < 3; ++candidate)
    if (extent[candidate] == items())
      return candidate;
  return std::nullopt;
}

uint64_t Chunk::offset(unsigned lane, unsigned dimension) const {
  uint64_t rest = lane;
  for (unsigned lower = 0; lower < dimension; ++lower)
    rest /= extent[lower];
  return rest % extent[dimension];
}

bool is_private(const Value *pointer) { return isa<AllocaInst>(getUnderlyingObject(pointer)); }

bool is_private_or_local(const Value *pointer) {
  return pointer->getType()->getPointerAddressSpace() == LocalSpace || is_private(pointer);
}

MDNode *likely_branch_weights(LLVMContext &context) {
  constexpr uint32_t fast_paths_per_fallback = 200;
  return MDBuilder(context).createBranchWeights(fast_paths_per_fallback, 1);
}

void add_loop_hint(Instruction &back_edge, StringRef name, Constant *value) {
  LLVMContext &context = back_edge.getContext();
  Metadata *label = MDString::get(context, name);
  MDNode *hint = value ? MDNode::get(context, {label, ConstantAsMetadata::get(value)}) : MDNode::get(context, label);
  back_edge.setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(
                                                  context, back_edge.getMetadata(LLVMContext::MD_loop), {}, {hint}));
}

void forbid_vectorizing(Instruction &back_edge) {
  add_loop_hint(back_edge, "llvm.loop.vectorize.enable", ConstantInt::getFalse(back_edge.getContext()));
}

Function *declare(LaneQuery query, Function &caller) {
  Type *number = caller.getDataLayout().getIndexType(caller.getContext(), PrivateSpace);
  Type *flag = Type::getInt1Ty(caller.getContext());
  FunctionType *type =
      query == LaneQuery::All ? FunctionType::get(flag, flag, false) : FunctionType::get(number, false);
  auto *function = cast<Function>(caller.getParent()->getOrInsertFunction(name_of(query), type).getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return function;
}

bool is_call_of(LaneQuery query, const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && call->getCalledOperand()->getName() == name_of(query);
}

bool is_lane_query(const Value &value) {
  using enum LaneQuery;
  return any_of(std::array{Index, Count, Active, All}, [&](LaneQuery query) { return is_call_of(query, value); });
}

} // namespace rvx::compiler::lanes
