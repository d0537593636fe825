// Lowers barriers by running each region (see regions.h) for all work-items, and then the region after the barrier at
// which they arrived:
//
//   A; barrier(); B;    becomes    for (each work-item) A;  for (each work-item) B;
//
// In a chunk function, the loops run over chunks of work-items.
//
// Legal when:
// - The conditions of regions.cpp hold, and the work-items that have not returned all come to the same barrier.
// - No work-item waits for a later one between two barriers, unless progress.cpp has given it a yield.
// - For a loop to be marked parallel: the kernel has no data race. Volatile and atomic accesses, fences, calls and
//   private memory that work-items use one after another are left unmarked, and LLVM ignores the mark in a loop that
//   has any. optimize/program_order.cpp keeps the order within one work-item.
#include "workgroup/loops.h"
#include "workgroup/regions.h"
#include "workgroup/report.h"
#include "workgroup/scheduling.h"
#include "workgroup/uniformity.h"
#include "workgroup/work_item.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

Size3 chunk_counts(const ItemFunction &item) {
  return {divideCeil(item.grid[0], item.chunk[0]), divideCeil(item.grid[1], item.chunk[1]),
          divideCeil(item.grid[2], item.chunk[2])};
}

class GroupLoops {
public:
  GroupLoops(const ItemFunction &item, ArrayRef<CallInst *> barriers, const Variant &variant, bool parallel)
      : item(item), counts(chunk_counts(item)), check(variant.check && !barriers.empty()), parallel(parallel),
        uniformity(*item.function, barriers),
        regions(*item.function, barriers, {volume(counts), &uniformity, variant.debug, true}),
        builder(&item.function->getEntryBlock()) {}

  /// Tells whether the regions share their code.
  bool emit() {
    next = builder.CreateAlloca(builder.getInt32Ty(), nullptr, "next");
    if (uniformity.may_return_early() && !check)
      returned = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), volume(counts)), nullptr, "returned");
    for (unsigned region = 0; region < regions.count(); ++region)
      heads.push_back(region != 0 && regions.shares_code() ? heads.front() : CountedLoop::new_block(builder, "region"));
    heads.push_back(CountedLoop::new_block(builder, "end"));
    if (regions.shares_code()) {
      builder.CreateStore(builder.getInt32(0), next);
      if (returned)
        builder.CreateMemSet(returned, builder.getInt8(0), volume(counts), Align());
    }
    builder.CreateBr(heads.front());
    if (regions.shares_code())
      emit_region(std::nullopt);
    else
      for (unsigned region = 0; region < regions.count(); ++region)
        emit_region(region);
    builder.SetInsertPoint(heads.back());
    builder.CreateRetVoid();
    regions.erase_original();
    return regions.shares_code();
  }

private:
  Value *multiply_add(Value *a, uint64_t factor, Value *b) {
    return builder.CreateAdd(builder.CreateMul(a, builder.getInt32(factor), "", true, true), b, "", true, true);
  }

  /// Without a region, it emits the one loop that runs whichever is next.
  void emit_region(std::optional<unsigned> region) {
    BasicBlock *head = heads[region.value_or(0)];
    builder.SetInsertPoint(head);
    Value *wanted = region ? nullptr : builder.CreateLoad(builder.getInt32Ty(), next);
    builder.CreateStore(builder.getInt32(regions.count()), next);
    SmallVector<CountedLoop, 3> loops;
    Regions::Placement placement{.preheader = head, .item = builder.getInt32(0)};
    Value *linear_id = builder.getInt32(0);
    for (unsigned dimension = 3; dimension-- > 0;) {
      Value *index = loops.emplace_back(builder, counts[dimension], Twine("xyz"[dimension])).index();
      placement.local_id[dimension] = builder.CreateMul(index, builder.getInt32(item.chunk[dimension]), "", true, true);
      placement.item = multiply_add(placement.item, counts[dimension], index);
      linear_id = multiply_add(linear_id, item.grid[dimension], placement.local_id[dimension]);
    }
    placement.start = CountedLoop::new_block(builder, "turn");
    BasicBlock *latch = CountedLoop::new_block(builder, "turn.end");
    Value *flag = returned ? builder.CreateInBoundsGEP(builder.getInt8Ty(), returned, placement.item) : nullptr;
    SmallVector<BasicBlock *> body{builder.GetInsertBlock(), placement.start};
    // A work-item that has returned skips all later regions.
    if (flag && region != 0U)
      builder.CreateCondBr(builder.CreateIsNull(builder.CreateLoad(builder.getInt8Ty(), flag)), placement.start, latch);
    else
      builder.CreateBr(placement.start);

    const Regions::Copy copy = region ? regions.emit(*region, placement) : regions.emit_all(wanted, placement);
    for (const Regions::Exit &exit : copy.exits) {
      builder.SetInsertPoint(exit.block);
      const bool returns = exit.next == regions.count();
      if (check)
        check_arrival(exit, copy.exits, linear_id);
      if (flag && (region == 0U || returns))
        builder.CreateStore(builder.getInt8(returns), flag);
      if (!flag || !returns)
        builder.CreateStore(builder.getInt32(exit.next), next);
      builder.CreateBr(latch)->setDebugLoc(exit.location);
    }
    append_range(body, copy.blocks);

    builder.SetInsertPoint(latch);
    BranchInst *innermost = nullptr;
    for (CountedLoop &loop : reverse(loops))
      if (BranchInst *closing = loop.close(); !innermost)
        innermost = closing;
    if (parallel && region)
      mark_parallel(*innermost, body);
    go_to_next_region(copy.exits);
  }

  void go_to_next_region(ArrayRef<Regions::Exit> exits) {
    if (regions.shares_code()) {
      Value *is_done =
          builder.CreateICmpEQ(builder.CreateLoad(builder.getInt32Ty(), next), builder.getInt32(regions.count()));
      builder.CreateCondBr(is_done, heads.back(), heads.front());
      return;
    }
    SmallSetVector<unsigned, 4> targets;
    if (returned || exits.empty())
      targets.insert(regions.count());
    for (const Regions::Exit &exit : exits)
      targets.insert(exit.next);
    SwitchInst *choice = builder.CreateSwitch(builder.CreateLoad(builder.getInt32Ty(), next), heads[targets.front()]);
    for (const unsigned target : drop_begin(targets))
      choice->addCase(builder.getInt32(target), heads[target]);
  }

  /// For --check: every work-item must leave the region by the same exit as the first one did. If one of the two has
  /// returned, the report names the line of the barrier at which the other waits.
  void check_arrival(const Regions::Exit &exit, ArrayRef<Regions::Exit> exits, Value *linear_id) {
    Value *expected = builder.CreateLoad(builder.getInt32Ty(), next);
    Value *is_later = builder.CreateIsNotNull(linear_id), *first = builder.getInt32(0);
    if (exit.next != regions.count()) {
      Value *differs = builder.CreateAnd(is_later, builder.CreateICmpNE(expected, builder.getInt32(exit.next)));
      report_barrier_if(builder, differs, exit.location, linear_id, first);
      return;
    }
    for (const Regions::Exit &other : exits)
      if (other.next != regions.count()) {
        Value *waits = builder.CreateAnd(is_later, builder.CreateICmpEQ(expected, builder.getInt32(other.next)));
        report_barrier_if(builder, waits, other.location, first, linear_id);
      }
  }

  /// Whether no two work-items of a race-free kernel depend on each other through this access.
  bool is_independent(Instruction &access) const {
    const Value *pointer = getLoadStorePointerOperand(&access);
    if (!pointer || access.isVolatile() || access.isAtomic())
      return false;
    const unsigned space = pointer->getType()->getPointerAddressSpace();
    if (space != PrivateSpace && space != GenericSpace)
      return true;
    const Value *object = getUnderlyingObject(pointer);
    if (const auto *memory = dyn_cast<AllocaInst>(object))
      return memory == returned || !regions.is_shared_by_items(*memory);
    const unsigned origin = object->getType()->getPointerAddressSpace();
    return isa<Argument>(object) || (origin != PrivateSpace && origin != GenericSpace);
  }

  void mark_parallel(BranchInst &latch, ArrayRef<BasicBlock *> body) const {
    LLVMContext &context = latch.getContext();
    MDNode *group = MDNode::getDistinct(context, {});
    for (BasicBlock *block : body)
      for (Instruction &instruction : *block)
        if (is_independent(instruction) || isa<NoAliasScopeDeclInst, AssumeInst>(instruction))
          instruction.setMetadata(LLVMContext::MD_access_group, group);
    // Full unrolling comes before the loop vectoriser, and would leave it nothing to work on.
    MDNode *loop = MDNode::getDistinct(
        context, {nullptr, MDNode::get(context, {MDString::get(context, "llvm.loop.parallel_accesses"), group}),
                  MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))});
    loop->replaceOperandWith(0, loop);
    latch.setMetadata(LLVMContext::MD_loop, loop);
  }

  const ItemFunction &item;
  Size3 counts;
  bool check, parallel;
  GroupUniformity uniformity;
  Regions regions;
  IRBuilder<> builder;
  SmallVector<BasicBlock *> heads;
  AllocaInst *next = nullptr;     ///< the region to run after this one
  AllocaInst *returned = nullptr; ///< a flag for each chunk, if some may return before the others
};

} // namespace

bool lower_barriers(const ItemFunction &item, const Variant &variant, bool for_loop_vectorizer) {
  Function &function = *item.function;
  function.setNotConvergent();
  function.setMemoryEffects(MemoryEffects::unknown());
  EliminateUnreachableBlocks(function);
  assert(calls_of(function, {Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle}).empty() &&
         "the vectoriser or lower-sub-groups must run first");
  if (volume(chunk_counts(item)) == 1) {
    for (CallInst *call : calls_of(function, {Primitive::LocalId, Primitive::Barrier})) {
      if (!call->use_empty())
        call->replaceAllUsesWith(ConstantInt::get(call->getType(), 0));
      call->eraseFromParent();
    }
    return false;
  }
  const SmallVector<CallInst *> barriers = calls_of(function, Primitive::Barrier);
  isolate_sync_points(function, barriers);
  return GroupLoops(item, barriers, variant, for_loop_vectorizer).emit();
}

} // namespace rvx::compiler
