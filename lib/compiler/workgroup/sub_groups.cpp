// Runs sub-group functions in scalar code, by making the item function one that runs the 8 work-items ("lanes") of a
// sub-group.
//
// The function is cut into regions at its sync points (see regions.h): sub-group primitives and work-group barriers.
// Each lane has the number of the region that it runs next, and a small scheduler does this:
//
//   while some lane has not returned:
//     r = the lowest next region of any lane
//     deliver the operands that the lanes have sent to their ballot or shuffle
//     for each lane whose next region is r:  run r, up to a sync point or a return
//
// Regions are numbered in the order of the control flow, so a lane that is ahead waits until the others have caught up
// or gone past. Lanes that diverged at a branch thus reconverge as on a SIMD machine, and a ballot sees just the lanes
// that took the same path.
//
// Work-group barriers remain, for lower-barriers. A yield (see progress.h) lets the other sub-groups run by passing a
// work-group barrier too. The time from one such barrier to the next is a phase. A sub-group that has come to one of
// the kernel's own barriers, or to the end, stays there until a phase in which no sub-group has yielded.
//
// Legal when:
// - The item function has the form that primitives.h describes, and the conditions of regions.cpp hold.
// - Each sub-group function is in the loops that the source has it in, which convergence.cpp sees to.
// - No work-item holds a lock at a sub-group function while another of its sub-group waits for that lock.
#include "workgroup/locals.h"
#include "workgroup/loops.h"
#include "workgroup/progress.h"
#include "workgroup/regions.h"
#include "workgroup/report.h"
#include "workgroup/scheduling.h"
#include "workgroup/work_item.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr Primitive sub_group_primitives[] = {Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle};

/// Adds a sync point at the end of each iteration of a loop that has sub-group primitives, so that no lane starts the
/// next iteration ahead of the others.
void add_iteration_sync_points(Function &function) {
  DominatorTree tree(function);
  LoopInfo loops(tree);
  SmallSetVector<BasicBlock *, 4> headers;
  SmallPtrSet<BasicBlock *, 4> with_sync_point;
  for (CallInst *point : calls_of(function, sub_group_primitives)) {
    if (is_yield(*point))
      continue;
    with_sync_point.insert(point->getParent());
    for (Loop *loop = loops.getLoopFor(point->getParent()); loop; loop = loop->getParentLoop())
      headers.insert(loop->getHeader());
  }
  for (BasicBlock *header : headers) {
    SmallVector<BasicBlock *> latches;
    loops.getLoopFor(header)->getLoopLatches(latches);
    if (latches.size() == 1 && with_sync_point.contains(latches.front()))
      continue;
    BasicBlock *end = SplitBlockPredecessors(header, latches, ".again", &tree, &loops);
    IRBuilder<> builder(end->getTerminator());
    create_sub_group_barrier(builder);
  }
}

/// The sync points in reverse post-order, with those of each loop kept together. Work-group barriers come last, since
/// the whole sub-group must come to one before it can pass.
SmallVector<CallInst *> ordered_sync_points(Function &function) {
  const DominatorTree tree(function);
  const LoopInfo loops(tree);
  DenseMap<BasicBlock *, unsigned> numbers;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    numbers.try_emplace(block, numbers.size());
  const auto position = [&](CallInst *point) {
    SmallVector<unsigned> path{numbers.lookup(point->getParent())};
    for (const Loop *loop = loops.getLoopFor(point->getParent()); loop; loop = loop->getParentLoop())
      path.insert(path.begin(), numbers.lookup(loop->getHeader()));
    return path;
  };
  SmallVector<CallInst *> sync_points = calls_of(function, sub_group_primitives);
  sort(sync_points, [&](CallInst *a, CallInst *b) { return position(a) < position(b); });
  append_range(sync_points, calls_of(function, Primitive::Barrier));
  return sync_points;
}

class LaneScheduler {
public:
  LaneScheduler(const ItemFunction &item, const Variant &variant)
      : item(item), variant(variant), function(*item.function), sync_points(ordered_sync_points(function)),
        builder(function.getContext()) {}

  void emit() {
    for (unsigned point = 0; point < sync_points.size(); ++point)
      if (is_yield(*sync_points[point]))
        yields.push_back(point + 1);
    isolate_sync_points(function, sync_points);
    // Regions would give each lane its own copy of an alloca, but these buffers are for all lanes. So placeholders
    // stand for them until the regions have been emitted.
    const auto placeholder = [&] { return new Argument(builder.getPtrTy()); };
    const std::unique_ptr<Argument> send_slot(placeholder()), receive_placeholder(placeholder()),
        ballot_placeholder(placeholder());
    for (CallInst *point : sync_points)
      exchange_through_memory(*point, send_slot.get(), receive_placeholder.get(), ballot_placeholder.get());
    Regions regions(function, sync_points, {sub_group_size, nullptr, variant.debug});

    builder.SetInsertPoint(&function.getEntryBlock());
    builder.SetCurrentDebugLocation({});
    Type *word = builder.getInt32Ty();
    next_regions = builder.CreateAlloca(ArrayType::get(word, sub_group_size), nullptr, "waiting");
    send_buffer = builder.CreateAlloca(ArrayType::get(builder.getInt64Ty(), sub_group_size), nullptr, "outbox");
    receive_buffer = builder.CreateAlloca(send_buffer->getAllocatedType(), nullptr, "inbox");
    ballot_result = builder.CreateAlloca(word, nullptr, "votes");
    start_lanes(regions.count());
    if (!yields.empty())
      start_phases();

    dispatch = CountedLoop::new_block(builder, "pick");
    BasicBlock *end = CountedLoop::new_block(builder, "end");
    SwitchInst *choice = builder.CreateSwitch(emit_dispatch(), end);
    // The regions after all yields run in one step. Otherwise lanes that spin at the earliest yield would starve a lane
    // at a later one, which may hold the lock that they wait for.
    BasicBlock *after_yields = yields.empty() ? nullptr : CountedLoop::new_block(builder, "lanes");
    for (unsigned region = 0; region < regions.count(); ++region) {
      const bool is_after_yield = is_contained(yields, region);
      BasicBlock *head = is_after_yield ? after_yields : CountedLoop::new_block(builder, "lanes");
      choice->addCase(builder.getInt32(region), head);
      if (is_after_yield)
        continue;
      builder.SetInsertPoint(head);
      emit_region(regions, region, send_slot.get());
      builder.CreateBr(dispatch);
    }
    if (after_yields) {
      builder.SetInsertPoint(after_yields);
      for (const unsigned region : yields)
        emit_region(regions, region, send_slot.get());
      builder.CreateBr(dispatch);
    }
    builder.SetInsertPoint(end);
    builder.CreateRetVoid();
    regions.erase_original();
    receive_placeholder->replaceAllUsesWith(receive_buffer);
    ballot_placeholder->replaceAllUsesWith(ballot_result);
  }

private:
  Value *element(AllocaInst *array, Value *index) {
    return builder.CreateInBoundsGEP(array->getAllocatedType()->getArrayElementType(), array, index);
  }

  Value *next_region_of(Value *lane) { return builder.CreateLoad(builder.getInt32Ty(), element(next_regions, lane)); }

  Value *first_id(unsigned dimension) { return create_local_id(builder, dimension, item.grid[dimension]); }

  /// Splits a ballot or a shuffle in two: a store of the lane's operand before the sync point, and a load of the result
  /// after it.
  void exchange_through_memory(CallInst &point, Value *send_slot, Value *received, Value *ballot) {
    if (point.arg_empty())
      return;
    Type *wide = builder.getInt64Ty();
    builder.SetInsertPoint(point.getParent()->getSinglePredecessor()->getTerminator());
    builder.CreateStore(builder.CreateZExt(builder.CreateFreeze(point.getArgOperand(0)), wide), send_slot);
    builder.SetInsertPoint(&point.getParent()->getSingleSuccessor()->front());
    Value *place = primitive_of(point) == Primitive::Ballot
                       ? ballot
                       : builder.CreateInBoundsGEP(wide, received, point.getArgOperand(1));
    point.replaceAllUsesWith(builder.CreateLoad(point.getType(), place));
    for (Use &argument : point.args())
      argument = PoisonValue::get(argument->getType());
  }

  void start_lanes(unsigned finished) {
    CountedLoop lanes(builder, sub_group_size, "lane");
    builder.CreateStore(builder.CreateSelect(exists(lanes.index()), builder.getInt32(0), builder.getInt32(finished)),
                        element(next_regions, lanes.index()));
    builder.CreateStore(builder.getInt64(0), element(send_buffer, lanes.index()));
    lanes.close();
  }

  /// A group's last sub-group may have fewer than 8 lanes.
  Value *exists(Value *lane) {
    if (item.grid[0] % sub_group_size == 0)
      return builder.getTrue();
    return builder.CreateICmpULT(builder.CreateAdd(first_id(0), lane), builder.getInt32(item.grid[0]));
  }

  /// Picks the region to run, and delivers the results of the sync point before it. The operands are copied to a second
  /// buffer, because one lane may send its next operand before a later lane has read this one.
  Value *earliest_region() {
    SmallVector<Value *, sub_group_size> regions;
    for (unsigned lane = 0; lane < sub_group_size; ++lane)
      regions.push_back(next_region_of(builder.getInt32(lane)));
    Value *earliest = regions.front(), *ballot = builder.getInt32(0);
    for (Value *region : drop_begin(regions))
      earliest = builder.CreateBinaryIntrinsic(Intrinsic::umin, earliest, region);
    for (unsigned lane = 0; lane < sub_group_size; ++lane) {
      Value *sent = builder.CreateLoad(builder.getInt64Ty(), element(send_buffer, builder.getInt32(lane)));
      builder.CreateStore(sent, element(receive_buffer, builder.getInt32(lane)));
      Value *vote = builder.CreateAnd(builder.CreateICmpEQ(regions[lane], earliest), builder.CreateIsNotNull(sent));
      ballot = builder.CreateOr(ballot, builder.CreateShl(builder.CreateZExt(vote, builder.getInt32Ty()), lane));
    }
    builder.CreateStore(ballot, ballot_result);
    return earliest;
  }

  /// Emits the head of the scheduler's loop, and gives the region to run. All work-group barriers become one call here,
  /// which the function's start passes too. Barrier lowering copies all code that can follow each barrier, and here
  /// each copy would be the whole function. Checked code keeps its barriers apart, so that it can tell which one a
  /// work-item came to.
  Value *emit_dispatch() {
    const size_t barriers =
        count_if(sync_points, [](CallInst *point) { return primitive_of(*point) == Primitive::Barrier; });
    if ((barriers == 0 || variant.check) && yields.empty()) {
      builder.CreateBr(dispatch);
      builder.SetInsertPoint(dispatch);
      return earliest_region();
    }
    BasicBlock *start = builder.GetInsertBlock(), *wait = CountedLoop::new_block(builder, "wait");
    BasicBlock *go = CountedLoop::new_block(builder, "go");
    builder.CreateBr(wait);
    builder.SetInsertPoint(dispatch);
    Value *earliest = earliest_region();
    // The regions after barriers have the highest numbers, and the next number stands for the function's end. If there
    // are yields, a sub-group waits at the end as well, since the others still need it to pass their barrier.
    const auto needs_whole_group = [&](Value *region) {
      Value *rank = builder.CreateSub(region, builder.getInt32(sync_points.size() + 1 - barriers));
      return builder.CreateICmpULT(rank, builder.getInt32(barriers + !yields.empty()));
    };
    builder.CreateCondBr(builder.CreateOr(needs_whole_group(earliest), follows_yield(earliest)), wait, go);

    const auto earliest_or = [&](Value *otherwise, BasicBlock *from) {
      PHINode *region = builder.CreatePHI(builder.getInt32Ty(), 2);
      region->addIncoming(earliest, dispatch);
      region->addIncoming(otherwise, from);
      return region;
    };
    builder.SetInsertPoint(wait);
    Value *after_barrier = earliest_or(builder.getInt32(0), start);
    if (yields.empty()) {
      create_barrier(builder);
      builder.CreateBr(go);
    } else {
      Value *any_yielded = end_phase(follows_yield(after_barrier));
      builder.CreateCondBr(builder.CreateAnd(any_yielded, needs_whole_group(after_barrier)), dispatch, go);
    }
    builder.SetInsertPoint(go);
    return earliest_or(after_barrier, wait);
  }

  Value *follows_yield(Value *region) {
    Value *found = builder.getFalse();
    for (const unsigned yield : yields)
      found = builder.CreateOr(builder.CreateICmpEQ(region, builder.getInt32(yield)), found);
    return found;
  }

  /// Where the group records the last phase in which a sub-group yielded. Even and odd phases have a word each, because
  /// the first sub-group starts the next phase before the last one has read the result of this one.
  Value *last_yield_phase(Value *phase) {
    Value *words = group_scratch(*function.getParent(), "yielded", builder.getInt64Ty(), 2);
    return builder.CreateInBoundsGEP(builder.getInt64Ty(), words, builder.CreateAnd(phase, 1));
  }

  void start_phases() {
    phase_count = builder.CreateAlloca(builder.getInt64Ty(), nullptr, "rounds");
    builder.CreateStore(builder.getInt64(0), phase_count);
    for (const unsigned parity : {0, 1})
      builder.CreateStore(builder.getInt64(0), last_yield_phase(builder.getInt64(parity)), true);
  }

  /// Lets the other sub-groups run. Gives whether any sub-group yielded in this phase, and so has yet to come to the
  /// kernel's own barrier.
  Value *end_phase(Value *has_yielded) {
    Type *wide = builder.getInt64Ty();
    Value *phase = builder.CreateAdd(builder.CreateLoad(wide, phase_count), builder.getInt64(1));
    builder.CreateStore(phase, phase_count);
    Value *place = last_yield_phase(phase);
    builder.CreateStore(builder.CreateSelect(has_yielded, phase, builder.CreateLoad(wide, place, true)), place, true);
    create_barrier(builder);
    return builder.CreateICmpEQ(builder.CreateLoad(wide, place, true), phase);
  }

  /// For --check: reports a lane that is not at the barrier before `region`.
  void check_all_wait(unsigned region, const DebugLoc &location) {
    Value *first = builder.getInt32(0), *present = builder.getInt32(0), *absent = builder.getInt32(0);
    for (unsigned dimension = 3; dimension-- > 0;)
      first = builder.CreateAdd(builder.CreateMul(first, builder.getInt32(item.grid[dimension])), first_id(dimension));
    Value *any_absent = builder.getFalse();
    for (unsigned number = sub_group_size; number-- > 0;) {
      Value *lane = builder.getInt32(number),
            *waits = builder.CreateICmpEQ(next_region_of(lane), builder.getInt32(region));
      Value *is_absent = builder.CreateAnd(builder.CreateNot(waits), exists(lane));
      present = builder.CreateSelect(waits, lane, present);
      absent = builder.CreateSelect(is_absent, lane, absent);
      any_absent = builder.CreateOr(any_absent, is_absent);
    }
    report_barrier_if(builder, any_absent, location, builder.CreateAdd(first, present),
                      builder.CreateAdd(first, absent));
  }

  void emit_region(Regions &regions, unsigned region, Value *send_slot) {
    if (variant.check && region != 0 && primitive_of(*sync_points[region - 1]) == Primitive::Barrier) {
      const DebugLoc &location = sync_points[region - 1]->getDebugLoc();
      check_all_wait(region, location);
      create_barrier(builder)->setDebugLoc(location);
    }
    Regions::Placement placement{.preheader = builder.GetInsertBlock()};
    CountedLoop lanes(builder, sub_group_size, "lane");
    placement.item = lanes.index();
    placement.local_id = {builder.CreateAdd(first_id(0), placement.item, "", true, true), first_id(1), first_id(2)};
    placement.start = CountedLoop::new_block(builder, "turn");
    BasicBlock *latch = CountedLoop::new_block(builder, "turn.end");
    Value *sent = element(send_buffer, placement.item);
    builder.CreateCondBr(builder.CreateICmpEQ(next_region_of(placement.item), builder.getInt32(region)),
                         placement.start, latch);

    const Regions::Copy copy = regions.emit(region, placement);
    for (BasicBlock *block : copy.blocks)
      for (Instruction &instruction : *block)
        instruction.replaceUsesOfWith(send_slot, sent);
    for (const Regions::Exit &exit : copy.exits) {
      builder.SetInsertPoint(exit.block);
      builder.CreateStore(builder.getInt32(exit.next), element(next_regions, placement.item));
      builder.CreateBr(latch);
    }
    builder.SetInsertPoint(latch);
    // Eight copies of every region would cost more time to compile than they save.
    LLVMContext &context = builder.getContext();
    MDNode *loop = MDNode::getDistinct(
        context, {nullptr, MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))});
    loop->replaceOperandWith(0, loop);
    lanes.close()->setMetadata(LLVMContext::MD_loop, loop);
  }

  const ItemFunction &item;
  const Variant &variant;
  Function &function;
  SmallVector<CallInst *> sync_points;
  SmallVector<unsigned> yields; ///< the regions that start at a yield
  IRBuilder<> builder;
  BasicBlock *dispatch = nullptr;
  AllocaInst *next_regions = nullptr; ///< the region that each lane runs next
  AllocaInst *send_buffer = nullptr, *receive_buffer = nullptr, *ballot_result = nullptr;
  AllocaInst *phase_count = nullptr; ///< how many phases have ended; null without yields
};

} // namespace

void lower_sub_groups(ItemFunction &item, const Variant &variant) {
  EliminateUnreachableBlocks(*item.function);
  if (calls_of(*item.function, sub_group_primitives).empty())
    return;
  assert(volume(item.chunk) == 1 && "a chunk function has no sub-group primitives");
  assert((item.grid[0] % sub_group_size == 0 || volume(item.grid) == item.grid[0]) &&
         "make-item-function lays the group out so that no sub-group spans two rows");
  add_iteration_sync_points(*item.function);
  LaneScheduler(item, variant).emit();
  item.chunk = {sub_group_size, 1, 1};
}

} // namespace rvx::compiler
