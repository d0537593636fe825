// Applies Variant::facts to the item function.
//
// Legal when:
// - The facts are true. The driver uses the code only for launches in which they are.
// - For a disjoint buffer: each access through an argument stays inside that argument's memory, as OpenCL demands.
//   Besides, the kernel has no atomic or volatile access to global memory. Kernels that were written for OpenCL 1.x
//   guard one buffer with a lock or a flag in another, without a fence, and work only while accesses keep their order.
// - For an integer: no loop has a barrier that only some iterations reach. Work-items may meet at such a barrier in
//   different iterations. With a constant bound the loop could be unrolled, and they would wait at different copies.
// - For an image: its descriptor is always readable and never changes during a launch.
#include "optimize/specialize.h"

#include "ir/primitives.h"
#include "rvx/kernel/image.h"
#include "workgroup/item_function.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

using namespace llvm;

namespace rvx::compiler {
namespace {

using Kind = ArgumentFact::Kind;

std::optional<uint64_t> fact_about(const Variant &variant, uint32_t argument, Kind kind) {
  for (const ArgumentFact &fact : variant.facts)
    if (fact.argument == argument && fact.kind == kind)
      return fact.value;
  return std::nullopt;
}

/// The simple loads at a constant distance from `base`, each with that distance.
SmallVector<std::pair<LoadInst *, uint64_t>> loads_from(Value &base) {
  SmallVector<std::pair<LoadInst *, uint64_t>> loads;
  SmallVector<std::pair<Value *, uint64_t>> pending{{&base, 0}};
  while (!pending.empty()) {
    const auto [pointer, offset] = pending.pop_back_val();
    for (User *user : pointer->users())
      if (auto *load = dyn_cast<LoadInst>(user); load && load->isSimple()) {
        loads.emplace_back(load, offset);
      } else if (auto *address = dyn_cast<GetElementPtrInst>(user)) {
        APInt step(address->getDataLayout().getIndexTypeSizeInBits(address->getType()), 0);
        if (address->accumulateConstantOffset(address->getDataLayout(), step))
          pending.emplace_back(address, offset + step.getSExtValue());
      }
  }
  return loads;
}

/// The loads with which make-item-function reads arguments, each with the argument's number.
SmallVector<std::pair<LoadInst *, uint32_t>> argument_loads(Function &item, const KernelInfo &info) {
  SmallVector<std::pair<LoadInst *, uint32_t>> loads;
  for (const auto &[load, offset] : loads_from(*item.getArg(ArgumentsParameter))) {
    const auto argument = std::ranges::find(info.arguments, offset, &ArgumentInfo::offset);
    if (argument != info.arguments.end() && argument->size == item.getDataLayout().getTypeStoreSize(load->getType()))
      loads.emplace_back(load, argument - info.arguments.begin());
  }
  return loads;
}

bool orders_global_accesses(const Instruction &instruction) {
  if (!instruction.isAtomic() && !instruction.isVolatile())
    return false;
  return isa<FenceInst>(instruction) || any_of(instruction.operand_values(), [](const Value *operand) {
           return operand->getType()->isPointerTy() && operand->getType()->getPointerAddressSpace() != LocalSpace &&
                  !isa<AllocaInst>(getUnderlyingObject(operand));
         });
}

bool skips_barrier_in_some_iterations(Function &item) {
  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  return any_of(calls_of(item, Primitive::Barrier), [&](const CallInst *barrier) {
    SmallVector<BasicBlock *> latches;
    if (const Loop *loop = loops.getLoopFor(barrier->getParent()))
      loop->getLoopLatches(latches);
    return any_of(latches, [&](BasicBlock *latch) { return !dominators.dominates(barrier->getParent(), latch); });
  });
}

/// Whether it is a work-item's id along y, but for sums with other values.
bool is_row_id(const Value &value, unsigned depth = 0) {
  constexpr unsigned max_depth = 6;
  if (primitive_of(value) == Primitive::LocalId)
    return local_id_dimension(value) == 1;
  return depth < max_depth && isa<AddOperator, CastInst>(value) &&
         any_of(cast<User>(value).operand_values(), [&](const Value *term) { return is_row_id(*term, depth + 1); });
}

/// Whether `use` bounds a loop whose counter is added to that id, as in a filter's `y + r`. The vectoriser lets
/// neighbouring rows share the loads of such a loop, which gains more than unrolling it.
bool bounds_rows_of_filter(const Use &use) {
  const auto *test = dyn_cast<ICmpInst>(use.getUser());
  const auto *counter = test ? dyn_cast<PHINode>(test->getOperand(1 - use.getOperandNo())) : nullptr;
  return counter && any_of(counter->users(), [](const User *sum) { return isa<AddOperator>(sum) && is_row_id(*sum); });
}

Constant *constant_with_bits(Type *type, uint64_t bits) {
  if (type->isPointerTy())
    return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt64Ty(type->getContext()), bits), type);
  return ConstantInt::get(type, APInt(64, bits).zextOrTrunc(type->getIntegerBitWidth()));
}

/// Each size is at least 1 and fits an int, which lets clamps and tests of bounds fold.
void describe_field(LoadInst &field, uint64_t offset) {
  LLVMContext &context = field.getContext();
  field.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(context, {}));
  field.setMetadata(LLVMContext::MD_noundef, MDNode::get(context, {}));
  if (offset >= offsetof(rvx_image, width) && offset <= offsetof(rvx_image, array_size) &&
      field.getType()->isIntegerTy(32))
    field.setMetadata(LLVMContext::MD_range, MDBuilder(context).createRange(APInt(32, 1), APInt(32, INT32_MAX)));
}

void bind_image(LoadInst &image, std::optional<uint64_t> format) {
  std::map<std::pair<uint64_t, Type *>, Value *> fields;
  IRBuilder<> builder(image.getNextNode());
  builder.SetCurrentDebugLocation({});
  // Simplifying may delete instructions, so it waits until all loads have been seen.
  SmallVector<std::pair<WeakVH, Value *>> replacements;
  for (const auto &[load, offset] : loads_from(image)) {
    Value *&field = fields[{offset, load->getType()}];
    const bool is_order = offset == offsetof(rvx_image, channel_order);
    if (format && (is_order || offset == offsetof(rvx_image, channel_type)) && load->getType()->isIntegerTy(32)) {
      field = builder.getInt32(is_order ? kernel::order_of(*format) : kernel::type_of(*format));
    } else if (!field) {
      Value *address = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), &image, offset);
      field = builder.CreateAlignedLoad(load->getType(), address, commonAlignment(Align::Of<rvx_image>(), offset));
      describe_field(*cast<LoadInst>(field), offset);
    }
    replacements.emplace_back(load, field);
  }
  for (const auto &[load, field] : replacements)
    if (load)
      replaceAndRecursivelySimplify(cast<Instruction>(load), field);
}

} // namespace

void assume_arguments(Function &item, const KernelInfo &info, const Variant &variant) {
  const bool needs_order = any_of(*item.getParent(), [](const Function &function) {
    return any_of(instructions(function), orders_global_accesses);
  });
  const bool keeps_integers = skips_barrier_in_some_iterations(item);
  for (const auto &[load, argument] : argument_loads(item, info)) {
    const Kind kind = info.arguments[argument].kind == ArgumentKind::Sampler ? Kind::Sampler : Kind::Value;
    const auto value = kind == Kind::Value && keeps_integers ? std::nullopt : fact_about(variant, argument, kind);
    if (value && load->getType()->isIntOrPtrTy()) {
      load->replaceUsesWithIf(constant_with_bits(load->getType(), *value),
                              [](const Use &use) { return !bounds_rows_of_filter(use); });
      if (load->use_empty())
        load->eraseFromParent();
    } else if (!needs_order && fact_about(variant, argument, Kind::Disjoint)) {
      mark_restrict(*load);
    }
  }
}

void bind_images(Function &item, const KernelInfo &info, const Variant &variant) {
  SmallVector<std::pair<WeakVH, uint32_t>> images;
  for (const auto &[load, argument] : argument_loads(item, info))
    if (info.arguments[argument].kind == ArgumentKind::Image)
      images.emplace_back(load, argument);
  for (const auto &[load, argument] : images)
    if (load)
      bind_image(*cast<LoadInst>(load), fact_about(variant, argument, Kind::ImageFormat));
}

} // namespace rvx::compiler
