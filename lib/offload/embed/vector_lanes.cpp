// A team of one thread can still fill a vector, if its vector ranges are shared among the work-items of a group. Then
// every work-item also runs the code outside those ranges, which the program means to run once. This file proves that
// the result is the same, and adds the barriers that make it so:
//
// - Outside the ranges all work-items have the same values, since nothing of a work-item's own leaves a range.
// - A barrier stands at each end of a range, and on both sides of a store outside. So no work-item sees memory that
//   another has changed ahead of it, and all store the same value.
// - An atomic operation outside the ranges is made by the first work-item alone.
#include "embed/stages.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace rvx::offload {
using namespace llvm;
namespace {

constexpr StringLiteral barrier_function = "_Z7barrierj", local_id_function = "_Z12get_local_idj";

StringRef callee_name(const Value &value) {
  const auto *call = dyn_cast<CallBase>(&value);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

bool is_lane_id(const Value &value) {
  return is_contained({local_id_function, StringLiteral("_Z13get_global_idj")}, callee_name(value));
}

/// Where the instruction writes, if it writes through one pointer.
Value *written_address(Instruction &instruction) {
  if (auto *transfer = dyn_cast<MemIntrinsic>(&instruction))
    return transfer->getRawDest();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return instruction.getOperand(0);
  return isa<StoreInst>(instruction) ? getLoadStorePointerOperand(&instruction) : nullptr;
}

bool is_private(const Value *address) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(address, objects);
  return all_of(objects, IsaPred<AllocaInst>);
}

/// As `sincos` and `frexp` may. No barrier is put around such a call.
bool returns_through_shared_memory(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && !isa<IntrinsicInst>(call) && call->mayWriteToMemory() &&
         any_of(call->args(),
                [](const Value *argument) { return argument->getType()->isPointerTy() && !is_private(argument); });
}

class VectorRanges {
public:
  explicit VectorRanges(Function &entry) : entry_(entry) {}

  bool can_share_among_lanes() {
    if (!find_ranges() || !is_kept_in_its_range(*entry_.getArg(0)))
      return false;
    return all_of(instructions(entry_), [&](Instruction &instruction) {
      return has_known_effects(instruction) && (ranges_.lookup(&instruction) || can_repeat(instruction)) &&
             (!isa<AllocaInst>(instruction) || is_kept_in_its_range(instruction)) &&
             all_of(instruction.operand_values(), [&](Value *operand) { return may_use(instruction, *operand); });
    });
  }

  void add_barriers() {
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(entry_)))) {
      if (is_contained({vector_range_start, vector_range_end}, callee_name(*instruction)))
        add_barrier_before(*instruction);
      const Value *address = written_address(*instruction);
      if (!address || ranges_.lookup(instruction) || is_private(address))
        continue;
      add_barrier_before(*instruction);
      add_barrier_before(*instruction->getNextNode());
      if (instruction->isAtomic())
        leave_to_first_lane(*instruction);
    }
  }

private:
  /// Maps each instruction to the marker that starts its range. False if ranges nest, or have no one start.
  bool find_ranges() {
    DenseMap<BasicBlock *, Instruction *> range_at_start{{&entry_.getEntryBlock(), nullptr}};
    for (SmallVector<BasicBlock *> pending{&entry_.getEntryBlock()}; !pending.empty();) {
      BasicBlock *block = pending.pop_back_val();
      Instruction *range = range_at_start[block];
      for (Instruction &instruction : *block) {
        const StringRef name = callee_name(instruction);
        if (name == vector_range_start && std::exchange(range, &instruction))
          return false;
        ranges_[&instruction] = range;
        if (name == vector_range_end)
          range = nullptr;
      }
      for (BasicBlock *next : successors(block))
        if (const auto [known, is_new] = range_at_start.try_emplace(next, range); is_new)
          pending.push_back(next);
        else if (known->second != range)
          return false;
    }
    return true;
  }

  /// A function that was not inlined, or that another file defines, may hold anything.
  static bool has_known_effects(Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return !call || (call->getCalledFunction() && is_builtin(*call->getCalledFunction()));
  }

  /// Whether all work-items may do this outside the ranges, where the program has one do it.
  static bool can_repeat(Instruction &instruction) {
    if (isa<FenceInst>(instruction))
      return true;
    if (instruction.isAtomic())
      return written_address(instruction) && instruction.use_empty() && !is_private(written_address(instruction));
    return !instruction.isVolatile() && !isa<MemMoveInst>(instruction) && !returns_through_shared_memory(instruction) &&
           !is_contained({"printf", "get_cluster_id", "get_core_id"}, callee_name(instruction));
  }

  /// Whether the value is arithmetic on what was known outside the ranges, and on ids if `allow_ids`. LLVM shares such
  /// values between a range and the code after it.
  bool is_plain_arithmetic(Value &value, bool allow_ids) {
    auto *instruction = dyn_cast<Instruction>(&value);
    if (is_lane_id(value))
      return allow_ids;
    if (!instruction || !ranges_.lookup(instruction))
      return true;
    if (const auto known = is_plain_[allow_ids].find(instruction); known != is_plain_[allow_ids].end())
      return known->second;
    const bool is_plain =
        !isa<PHINode>(instruction) && !instruction->mayReadOrWriteMemory() &&
        all_of(instruction->operand_values(), [&](Value *operand) { return is_plain_arithmetic(*operand, allow_ids); });
    return is_plain_[allow_ids][instruction] = is_plain;
  }

  bool may_use(Instruction &user, Value &operand) {
    const Instruction *range = ranges_.lookup(&user);
    return (range && range == ranges_.lookup(dyn_cast<Instruction>(&operand))) ||
           is_plain_arithmetic(operand, range != nullptr);
  }

  /// Each work-item has its own copy of private memory, so what a range writes there is of use only in that range.
  bool is_kept_in_its_range(Value &memory) {
    SmallPtrSet<const Instruction *, 4> used_in;
    bool is_written_in_range = false;
    SetVector<Value *> addresses;
    addresses.insert(&memory);
    for (size_t next = 0; next < addresses.size(); ++next)
      for (User *user : addresses[next]->users()) {
        auto &instruction = *cast<Instruction>(user);
        if (isa<GetElementPtrInst, PHINode, SelectInst>(instruction)) {
          addresses.insert(&instruction);
        } else if (instruction.isLifetimeStartOrEnd()) {
          used_in.insert(ranges_.lookup(&instruction)); // declared outside, it would outlast one run of the range
        } else {
          const auto *store = dyn_cast<StoreInst>(&instruction);
          if ((store && store->getValueOperand() == addresses[next]) || isa<PtrToIntInst, InsertValueInst>(instruction))
            return false; // its address is lost from sight
          used_in.insert(ranges_.lookup(&instruction));
          const Value *written = written_address(instruction);
          const bool writes = written ? written == addresses[next] : instruction.mayWriteToMemory();
          is_written_in_range |= writes && ranges_.lookup(&instruction);
        }
      }
    return !is_written_in_range || used_in.size() == 1;
  }

  void add_barrier_before(Instruction &instruction) {
    constexpr unsigned local_and_global = 3;
    IRBuilder<> builder(&instruction);
    builder
        .CreateCall(
            entry_.getParent()->getOrInsertFunction(barrier_function, builder.getVoidTy(), builder.getInt32Ty()),
            builder.getInt32(local_and_global))
        ->setConvergent();
  }

  void leave_to_first_lane(Instruction &instruction) {
    IRBuilder<> builder(&instruction);
    Value *lane = builder.CreateCall(
        entry_.getParent()->getOrInsertFunction(local_id_function, builder.getInt64Ty(), builder.getInt32Ty()),
        builder.getInt32(0));
    Value *is_first = builder.CreateIsNull(lane);
    instruction.moveBefore(SplitBlockAndInsertIfThen(is_first, &instruction, false)->getIterator());
  }

  Function &entry_;
  DenseMap<const Instruction *, Instruction *> ranges_;
  std::array<DenseMap<const Instruction *, bool>, 2> is_plain_;
};

} // namespace

bool share_vector_ranges(Function &entry) {
  Module &module = *entry.getParent();
  answer(module, lanes_question, true);
  VectorRanges ranges(entry);
  if (!ranges.can_share_among_lanes())
    return false;
  ranges.add_barriers();
  return true;
}

} // namespace rvx::offload
