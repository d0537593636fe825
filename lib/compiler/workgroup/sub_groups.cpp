// Sub-groups in scalar code. Each lane runs until its next stop. Then the lanes at the earliest stop exchange their
// values and go on, while the others wait. That order brings lanes that have parted together again as a SIMD
// machine would, so a ballot sees just the lanes that took the same path.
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

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr Primitive sub_group_primitives[] = {Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle};

/// Stops the lanes at the end of each iteration of a loop with stops, so that none starts the next one alone.
void add_iteration_stops(Function &function) {
  DominatorTree tree(function);
  LoopInfo loops(tree);
  SmallSetVector<BasicBlock *, 4> headers;
  SmallPtrSet<BasicBlock *, 4> with_stop;
  for (CallInst *stop : calls_of(function, sub_group_primitives)) {
    if (is_yield(*stop))
      continue;
    with_stop.insert(stop->getParent());
    for (Loop *loop = loops.getLoopFor(stop->getParent()); loop; loop = loop->getParentLoop())
      headers.insert(loop->getHeader());
  }
  for (BasicBlock *header : headers) {
    SmallVector<BasicBlock *> latches;
    loops.getLoopFor(header)->getLoopLatches(latches);
    if (latches.size() == 1 && with_stop.contains(latches.front()))
      continue;
    BasicBlock *end = SplitBlockPredecessors(header, latches, ".again", &tree, &loops);
    IRBuilder<> builder(end->getTerminator());
    create_sub_group_barrier(builder);
  }
}

/// The stops in an order that control follows but for back edges, with each loop's together. Work-group barriers come
/// last, since the whole sub-group must come to one before it can pass.
SmallVector<CallInst *> ordered_stops(Function &function) {
  const DominatorTree tree(function);
  const LoopInfo loops(tree);
  DenseMap<BasicBlock *, unsigned> numbers;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    numbers.try_emplace(block, numbers.size());
  const auto position = [&](CallInst *stop) {
    SmallVector<unsigned> path{numbers.lookup(stop->getParent())};
    for (const Loop *loop = loops.getLoopFor(stop->getParent()); loop; loop = loop->getParentLoop())
      path.insert(path.begin(), numbers.lookup(loop->getHeader()));
    return path;
  };
  SmallVector<CallInst *> stops = calls_of(function, sub_group_primitives);
  sort(stops, [&](CallInst *a, CallInst *b) { return position(a) < position(b); });
  append_range(stops, calls_of(function, Primitive::Barrier));
  return stops;
}

class LaneScheduler {
public:
  LaneScheduler(const ItemFunction &item, const Variant &variant)
      : item(item), variant(variant), function(*item.function), stops(ordered_stops(function)),
        builder(function.getContext()) {}

  void emit() {
    for (unsigned stop = 0; stop < stops.size(); ++stop)
      if (is_yield(*stops[stop]))
        yields.push_back(stop + 1);
    isolate_stops(function, stops);
    // Declared outside the function for now, so that Regions does not take them for private memory.
    const auto placeholder = [&] { return new Argument(builder.getPtrTy()); };
    const std::unique_ptr<Argument> own_outbox(placeholder()), inbox_place(placeholder()), votes_place(placeholder());
    for (CallInst *stop : stops)
      exchange_through_memory(*stop, own_outbox.get(), inbox_place.get(), votes_place.get());
    Regions regions(function, stops, {sub_group_size, nullptr, variant.debug});

    builder.SetInsertPoint(&function.getEntryBlock());
    builder.SetCurrentDebugLocation({});
    Type *word = builder.getInt32Ty();
    waiting = builder.CreateAlloca(ArrayType::get(word, sub_group_size), nullptr, "waiting");
    outbox = builder.CreateAlloca(ArrayType::get(builder.getInt64Ty(), sub_group_size), nullptr, "outbox");
    inbox = builder.CreateAlloca(outbox->getAllocatedType(), nullptr, "inbox");
    votes = builder.CreateAlloca(word, nullptr, "votes");
    start_lanes(regions.count());
    if (!yields.empty())
      start_rounds();

    pick = CountedLoop::new_block(builder, "pick");
    BasicBlock *end = CountedLoop::new_block(builder, "end");
    SwitchInst *choice = builder.CreateSwitch(pick_region(), end);
    // The lanes at all yields get a turn together: those at a later one may hold what those at the earliest wait for.
    BasicBlock *after_yields = yields.empty() ? nullptr : CountedLoop::new_block(builder, "lanes");
    for (unsigned region = 0; region < regions.count(); ++region) {
      const bool is_after_yield = is_contained(yields, region);
      BasicBlock *head = is_after_yield ? after_yields : CountedLoop::new_block(builder, "lanes");
      choice->addCase(builder.getInt32(region), head);
      if (is_after_yield)
        continue;
      builder.SetInsertPoint(head);
      emit_region(regions, region, own_outbox.get());
      builder.CreateBr(pick);
    }
    if (after_yields) {
      builder.SetInsertPoint(after_yields);
      for (const unsigned region : yields)
        emit_region(regions, region, own_outbox.get());
      builder.CreateBr(pick);
    }
    builder.SetInsertPoint(end);
    builder.CreateRetVoid();
    regions.erase_original();
    inbox_place->replaceAllUsesWith(inbox);
    votes_place->replaceAllUsesWith(votes);
  }

private:
  Value *element(AllocaInst *array, Value *index) {
    return builder.CreateInBoundsGEP(array->getAllocatedType()->getArrayElementType(), array, index);
  }

  Value *waiting_region(Value *lane) { return builder.CreateLoad(builder.getInt32Ty(), element(waiting, lane)); }

  Value *first_id(unsigned dimension) { return create_local_id(builder, dimension, item.grid[dimension]); }

  void exchange_through_memory(CallInst &stop, Value *own_outbox, Value *shared_inbox, Value *shared_votes) {
    if (stop.arg_empty())
      return;
    Type *wide = builder.getInt64Ty();
    builder.SetInsertPoint(stop.getParent()->getSinglePredecessor()->getTerminator());
    builder.CreateStore(builder.CreateZExt(builder.CreateFreeze(stop.getArgOperand(0)), wide), own_outbox);
    builder.SetInsertPoint(&stop.getParent()->getSingleSuccessor()->front());
    Value *place = primitive_of(stop) == Primitive::Ballot
                       ? shared_votes
                       : builder.CreateInBoundsGEP(wide, shared_inbox, stop.getArgOperand(1));
    stop.replaceAllUsesWith(builder.CreateLoad(stop.getType(), place));
    for (Use &argument : stop.args())
      argument = PoisonValue::get(argument->getType());
  }

  void start_lanes(unsigned finished) {
    CountedLoop lanes(builder, sub_group_size, "lane");
    builder.CreateStore(builder.CreateSelect(exists(lanes.index()), builder.getInt32(0), builder.getInt32(finished)),
                        element(waiting, lanes.index()));
    builder.CreateStore(builder.getInt64(0), element(outbox, lanes.index()));
    lanes.close();
  }

  Value *exists(Value *lane) {
    if (item.grid[0] % sub_group_size == 0)
      return builder.getTrue();
    return builder.CreateICmpULT(builder.CreateAdd(first_id(0), lane), builder.getInt32(item.grid[0]));
  }

  /// Also delivers what the lanes that wait there have sent: a lane's turn may end by sending something else.
  Value *earliest_region() {
    SmallVector<Value *, sub_group_size> regions;
    for (unsigned lane = 0; lane < sub_group_size; ++lane)
      regions.push_back(waiting_region(builder.getInt32(lane)));
    Value *earliest = regions.front(), *ballot = builder.getInt32(0);
    for (Value *region : drop_begin(regions))
      earliest = builder.CreateBinaryIntrinsic(Intrinsic::umin, earliest, region);
    for (unsigned lane = 0; lane < sub_group_size; ++lane) {
      Value *sent = builder.CreateLoad(builder.getInt64Ty(), element(outbox, builder.getInt32(lane)));
      builder.CreateStore(sent, element(inbox, builder.getInt32(lane)));
      Value *vote = builder.CreateAnd(builder.CreateICmpEQ(regions[lane], earliest), builder.CreateIsNotNull(sent));
      ballot = builder.CreateOr(ballot, builder.CreateShl(builder.CreateZExt(vote, builder.getInt32Ty()), lane));
    }
    builder.CreateStore(ballot, votes);
    return earliest;
  }

  /// All work-group barriers become one, which the start passes too: barrier lowering copies all that follows each
  /// barrier, and here that is the whole function. Only checked code must tell them apart.
  Value *pick_region() {
    const size_t barriers = count_if(stops, [](CallInst *stop) { return primitive_of(*stop) == Primitive::Barrier; });
    if ((barriers == 0 || variant.check) && yields.empty()) {
      builder.CreateBr(pick);
      builder.SetInsertPoint(pick);
      return earliest_region();
    }
    BasicBlock *start = builder.GetInsertBlock(), *wait = CountedLoop::new_block(builder, "wait");
    BasicBlock *go = CountedLoop::new_block(builder, "go");
    builder.CreateBr(wait);
    builder.SetInsertPoint(pick);
    Value *earliest = earliest_region();
    // The regions after barriers come last, and then the end. Where others may yield, the end is waited at as well.
    const auto needs_whole_group = [&](Value *region) {
      Value *rank = builder.CreateSub(region, builder.getInt32(stops.size() + 1 - barriers));
      return builder.CreateICmpULT(rank, builder.getInt32(barriers + !yields.empty()));
    };
    builder.CreateCondBr(builder.CreateOr(needs_whole_group(earliest), follows_yield(earliest)), wait, go);

    const auto unless_picked = [&](Value *otherwise, BasicBlock *from) {
      PHINode *region = builder.CreatePHI(builder.getInt32Ty(), 2);
      region->addIncoming(earliest, pick);
      region->addIncoming(otherwise, from);
      return region;
    };
    builder.SetInsertPoint(wait);
    Value *after_barrier = unless_picked(builder.getInt32(0), start);
    if (yields.empty()) {
      create_barrier(builder);
      builder.CreateBr(go);
    } else {
      Value *any_yielded = pass_round(follows_yield(after_barrier));
      builder.CreateCondBr(builder.CreateAnd(any_yielded, needs_whole_group(after_barrier)), pick, go);
    }
    builder.SetInsertPoint(go);
    return unless_picked(after_barrier, wait);
  }

  Value *follows_yield(Value *region) {
    Value *found = builder.getFalse();
    for (const unsigned yield : yields)
      found = builder.CreateOr(builder.CreateICmpEQ(region, builder.getInt32(yield)), found);
    return found;
  }

  /// The last round in which a sub-group yielded. Even and odd rounds have a word each, because the first sub-group is
  /// in the next round before the last has asked about this one.
  Value *last_yield(Value *round) {
    Value *words = group_scratch(*function.getParent(), "yielded", builder.getInt64Ty(), 2);
    return builder.CreateInBoundsGEP(builder.getInt64Ty(), words, builder.CreateAnd(round, 1));
  }

  void start_rounds() {
    rounds = builder.CreateAlloca(builder.getInt64Ty(), nullptr, "rounds");
    builder.CreateStore(builder.getInt64(0), rounds);
    for (const unsigned parity : {0, 1})
      builder.CreateStore(builder.getInt64(0), last_yield(builder.getInt64(parity)), true);
  }

  /// Lets the other sub-groups run. Returns whether any has only yielded, and so has yet to come to the barrier.
  Value *pass_round(Value *has_yielded) {
    Type *wide = builder.getInt64Ty();
    Value *round = builder.CreateAdd(builder.CreateLoad(wide, rounds), builder.getInt64(1));
    builder.CreateStore(round, rounds);
    Value *place = last_yield(round);
    builder.CreateStore(builder.CreateSelect(has_yielded, round, builder.CreateLoad(wide, place, true)), place, true);
    create_barrier(builder);
    return builder.CreateICmpEQ(builder.CreateLoad(wide, place, true), round);
  }

  void check_all_wait(unsigned region, const DebugLoc &location) {
    Value *first = builder.getInt32(0), *present = builder.getInt32(0), *absent = builder.getInt32(0);
    for (unsigned dimension = 3; dimension-- > 0;)
      first = builder.CreateAdd(builder.CreateMul(first, builder.getInt32(item.grid[dimension])), first_id(dimension));
    Value *any_absent = builder.getFalse();
    for (unsigned number = sub_group_size; number-- > 0;) {
      Value *lane = builder.getInt32(number),
            *waits = builder.CreateICmpEQ(waiting_region(lane), builder.getInt32(region));
      Value *is_absent = builder.CreateAnd(builder.CreateNot(waits), exists(lane));
      present = builder.CreateSelect(waits, lane, present);
      absent = builder.CreateSelect(is_absent, lane, absent);
      any_absent = builder.CreateOr(any_absent, is_absent);
    }
    report_barrier_if(builder, any_absent, location, builder.CreateAdd(first, present),
                      builder.CreateAdd(first, absent));
  }

  void emit_region(Regions &regions, unsigned region, Value *own_outbox) {
    if (variant.check && region != 0 && primitive_of(*stops[region - 1]) == Primitive::Barrier) {
      const DebugLoc &location = stops[region - 1]->getDebugLoc();
      check_all_wait(region, location);
      create_barrier(builder)->setDebugLoc(location);
    }
    Regions::Turn turn{.once = builder.GetInsertBlock()};
    CountedLoop lanes(builder, sub_group_size, "lane");
    turn.item = lanes.index();
    turn.local_id = {builder.CreateAdd(first_id(0), turn.item, "", true, true), first_id(1), first_id(2)};
    turn.start = CountedLoop::new_block(builder, "turn");
    BasicBlock *latch = CountedLoop::new_block(builder, "turn.end");
    Value *sent = element(outbox, turn.item);
    builder.CreateCondBr(builder.CreateICmpEQ(waiting_region(turn.item), builder.getInt32(region)), turn.start, latch);

    const Regions::Copy copy = regions.emit(region, turn);
    for (BasicBlock *block : copy.blocks)
      for (Instruction &instruction : *block)
        instruction.replaceUsesOfWith(own_outbox, sent);
    for (const Regions::Exit &exit : copy.exits) {
      builder.SetInsertPoint(exit.block);
      builder.CreateStore(builder.getInt32(exit.next), element(waiting, turn.item));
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
  SmallVector<CallInst *> stops;
  SmallVector<unsigned> yields; ///< the regions that start at one
  IRBuilder<> builder;
  BasicBlock *pick = nullptr;
  AllocaInst *waiting = nullptr; ///< the region that each lane runs next
  AllocaInst *outbox = nullptr, *inbox = nullptr, *votes = nullptr;
  AllocaInst *rounds = nullptr; ///< how often the sub-group has let the others run, if there are yields
};

} // namespace

void lower_sub_groups(ItemFunction &item, const Variant &variant) {
  EliminateUnreachableBlocks(*item.function);
  if (calls_of(*item.function, sub_group_primitives).empty())
    return;
  add_iteration_stops(*item.function);
  LaneScheduler(item, variant).emit();
  item.chunk = {sub_group_size, 1, 1};
}

} // namespace rvx::compiler
