// Tells the device library (lib/kernel/device/races.h) of each access to local memory, each barrier and each atomic.
// The library keeps the shadow memory, and decides what a race is.
#include "check/races.h"

#include "attributes.h"
#include "check/accesses.h"
#include "check/objects.h"
#include "rvx/kernel/races.h"
#include "rvx_protocol.h"
#include "workgroup/locals.h"
#include "workgroup/report.h"
#include "workgroup/work_item.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using kernel::AccessKind;
using PatternMatch::m_SpecificInt;

/// The shadow may take a quarter of the stack. Local memory that it then cannot cover is not checked.
constexpr uint64_t stack_share = 4;

/// The arrays of work-group functions are in the local address space too, but lie on the stack and have no races.
bool may_be_local(const MemoryAccess &access) {
  Value *origin = strip_offsets(access.pointer);
  const unsigned space = origin->getType()->getPointerAddressSpace();
  const auto *variable = dyn_cast<GlobalVariable>(origin);
  return variable ? is_in_local_memory(*variable) : space != GlobalSpace && space != ConstantSpace;
}

AccessKind kind_of(const MemoryAccess &access) {
  const Instruction &instruction = *access.instruction;
  if (isa<AtomicCmpXchgInst>(instruction))
    return AccessKind::CompareAndSwap;
  if (access.writes)
    return instruction.isAtomic() ? AccessKind::AtomicWrite : AccessKind::Write;
  return instruction.isAtomic()     ? AccessKind::AtomicRead
         : instruction.isVolatile() ? AccessKind::VolatileRead
                                    : AccessKind::Read;
}

/// Clang loads a whole vector for `v.x`, while another work-item may be writing `v.y`. So a component counts as read
/// only if it is used. One that is picked by a variable index is not known, and does not count.
bool is_component_used(const Value &vector, unsigned component) {
  const unsigned count = cast<FixedVectorType>(vector.getType())->getNumElements();
  return any_of(vector.uses(), [&](const Use &use) {
    const User &user = *use.getUser();
    if (isa<ExtractElementInst>(user))
      return match(user.getOperand(1), m_SpecificInt(component));
    if (isa<InsertElementInst>(user))
      return !match(user.getOperand(2), m_SpecificInt(component)) && is_component_used(user, component);
    const auto *shuffle = dyn_cast<ShuffleVectorInst>(&user);
    return !shuffle || any_of(enumerate(shuffle->getShuffleMask()), [&](const auto &lane) {
      return lane.value() == int(use.getOperandNo() * count + component) && is_component_used(user, lane.index());
    });
  });
}

class RaceChecker {
public:
  RaceChecker(const ItemFunction &item, const KernelInfo &info, const Variant &variant)
      : function(*item.function), info(info), builder(function.getContext()), objects(function, info, builder),
        work_item(builder, variant, item.grid, info.argument_bytes) {}

  void run(const Target &target) {
    SmallVector<MemoryAccess> accesses, synchronising;
    for (const MemoryAccess &access : find_shared_accesses(function)) {
      if (may_be_local(access))
        add_parts(access, accesses);
      if (access.instruction->isAtomic() || access.instruction->isVolatile())
        synchronising.push_back(access);
    }
    if (accesses.empty() || !start(target, granule_of(accesses)))
      return;
    // Each call goes right after its instruction, and so before those that were added earlier.
    for (const MemoryAccess &access : synchronising) {
      if (access.writes && access.instruction->isAtomic())
        call_after(*access.instruction, "release");
      // An atomic whose result is dropped, as in a histogram, tells the work-item nothing about the others.
      if (!access.instruction->use_empty())
        call_after(*access.instruction, "acquire");
    }
    for (const MemoryAccess &access : reverse(accesses))
      check(access);
    for (CallInst *barrier : calls_of(function, {Primitive::Barrier, Primitive::SubGroupBarrier}))
      note_barrier(*barrier);
  }

private:
  void add_parts(const MemoryAccess &access, SmallVectorImpl<MemoryAccess> &accesses) {
    const auto *type = dyn_cast<FixedVectorType>(access.instruction->getType());
    const auto is_used = [&](unsigned component) { return is_component_used(*access.instruction, component); };
    if (!type || all_of(seq(type->getNumElements()), is_used))
      return accesses.push_back(access);
    builder.SetInsertPoint(access.instruction);
    const uint64_t bytes = function.getDataLayout().getTypeStoreSize(type->getElementType());
    for (const unsigned component : seq(type->getNumElements()))
      if (is_used(component))
        accesses.push_back({access.instruction,
                            builder.CreateConstGEP1_64(type->getElementType(), access.pointer, component),
                            size_constant(builder, bytes), commonAlignment(access.alignment, bytes), false});
  }

  static Align granule_of(ArrayRef<MemoryAccess> accesses) {
    Align granule(kernel::max_granule_bytes);
    for (const MemoryAccess &access : accesses) {
      const auto *bytes = dyn_cast<ConstantInt>(access.bytes);
      granule = commonAlignment(std::min(granule, access.alignment), bytes ? bytes->getZExtValue() : 1);
    }
    return granule;
  }

  /// False if the stack has no room for a shadow.
  bool start(const Target &target, Align granule) {
    Module &module = *function.getParent();
    const uint64_t items = work_item.group_items(), room = target.stack_bytes / stack_share;
    const uint64_t fixed_bytes = sizeof(kernel::Shadow) + items * sizeof(kernel::ShadowItem);
    if (room < fixed_bytes)
      return false;
    builder.SetInsertPoint(function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder.SetCurrentDebugLocation({});
    Value *memory =
        load_parameter(builder, ContextParameter, offsetof(rvx_group_context, local_memory), builder.getInt64Ty());
    Value *used = builder.getInt64(0);
    uint64_t most = info.static_local_bytes;
    for (GlobalVariable *variable : to_vector(make_pointer_range(module.globals())))
      if (is_in_local_memory(*variable)) {
        const Objects::Bounds bounds = objects.around(variable);
        Value *end = builder.CreateAdd(builder.CreateSub(bounds[0], memory), bounds[1]);
        used = builder.CreateBinaryIntrinsic(Intrinsic::umax, used, end);
        most = local_argument_index(*variable) ? target.local_memory_bytes : most;
      }
    const uint64_t cells =
        std::min(divideCeil(most, granule.value()), (room - fixed_bytes) / sizeof(kernel::ShadowCell));
    used = builder.CreateBinaryIntrinsic(Intrinsic::umin, used, builder.getInt64(cells * granule.value()));
    const uint64_t words = divideCeil(fixed_bytes + cells * sizeof(kernel::ShadowCell), sizeof(uint64_t));
    shadow = group_scratch(module, "shadow", builder.getInt64Ty(), words);
    const uint32_t team_size = function.hasFnAttribute(sub_group_attribute) ? sub_group_size : 1;
    call("start", builder.getVoidTy(),
         {memory, builder.CreateTrunc(used, builder.getInt32Ty()), builder.getInt32(Log2(granule)),
          builder.getInt32(items), builder.getInt32(team_size)});
    return true;
  }

  /// Every function of the library takes the shadow and the work-item first.
  CallInst *call(const Twine &name, Type *result, ArrayRef<Value *> rest) {
    SmallVector<Value *> arguments{builder.CreateAddrSpaceCast(shadow, builder.getPtrTy()),
                                   work_item.local_linear_id()};
    append_range(arguments, rest);
    const auto types = to_vector(map_range(arguments, [](Value *argument) { return argument->getType(); }));
    CallInst *made = builder.CreateCall(function.getParent()->getOrInsertFunction(
                                            ("__rvx_races_" + name).str(), FunctionType::get(result, types, false)),
                                        arguments);
    // The library knows an access by its return address.
    made->setCannotMerge();
    made->setTailCallKind(CallInst::TCK_NoTail);
    return made;
  }

  void go_after(Instruction &instruction) {
    builder.SetInsertPoint(instruction.getNextNode());
    builder.SetCurrentDebugLocation(instruction.getDebugLoc());
  }

  void call_after(Instruction &instruction, StringRef name, ArrayRef<Value *> rest = {}) {
    go_after(instruction);
    call(name, builder.getVoidTy(), rest);
  }

  void check(const MemoryAccess &access) {
    go_after(*access.instruction);
    Value *race =
        call("access", builder.getInt64Ty(),
             {builder.CreateAddrSpaceCast(access.pointer, builder.getPtrTy()),
              builder.CreateZExt(access.bytes, builder.getInt64Ty()), builder.getInt32(uint32_t(kind_of(access)))});
    Value *found = builder.CreateIsNotNull(race);
    Instruction *end = SplitBlockAndInsertIfThen(found, builder.GetInsertPoint(), true);
    builder.SetInsertPoint(end->getParent());
    end->eraseFromParent();
    builder.SetCurrentDebugLocation(access.instruction->getDebugLoc());
    const auto [begin, size, writable_size, name] =
        objects.around(builder.CreateAddrSpaceCast(access.pointer, builder.getPtrTy(LocalSpace)));
    emit_report(builder, {CheckKind::Race, work_item.local_linear_id(),
                          builder.CreatePtrToInt(access.pointer, builder.getInt64Ty()), race, begin, size, name});
  }

  void note_barrier(CallInst &barrier) {
    builder.SetInsertPoint(&barrier);
    Value *arrival = builder.CreateLoad(
        builder.getInt32Ty(), builder.CreateConstGEP1_64(builder.getInt8Ty(), shadow, offsetof(kernel::Shadow, now)));
    call_after(barrier, primitive_of(barrier) == Primitive::Barrier ? "barrier" : "sub_group_barrier", arrival);
  }

  Function &function;
  const KernelInfo &info;
  IRBuilder<> builder;
  Objects objects;
  WorkItem work_item;
  GlobalVariable *shadow = nullptr;
};

} // namespace

void add_race_checks(const ItemFunction &item, const KernelInfo &info, const Target &target, const Variant &variant) {
  assert(volume(item.chunk) == 1 && "only code for one work-item is instrumented");
  if (volume(variant.local_size) > 1 && any_of(item.function->getParent()->globals(), is_in_local_memory))
    RaceChecker(item, info, variant).run(target);
}

} // namespace rvx::compiler
