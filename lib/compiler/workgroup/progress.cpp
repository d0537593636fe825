#include "workgroup/progress.h"

#include "workgroup/locals.h"
#include "workgroup/work_item.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr StringLiteral yield_metadata = "rvx.yield";

void create_yield(IRBuilderBase &builder) {
  create_sub_group_barrier(builder)->setMetadata(yield_metadata, MDNode::get(builder.getContext(), {}));
}

/// Whether it reads the same place in every iteration, for what another work-item may write there.
bool is_poll(const Instruction &instruction, const Loop &loop) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return !load->isSimple() && load->getPointerAddressSpace() != PrivateSpace &&
           loop.isLoopInvariant(load->getPointerOperand());
  return isa<AtomicCmpXchgInst, AtomicRMWInst>(instruction) && loop.hasLoopInvariantOperands(&instruction);
}

bool ends_by_polling(const Loop &loop) {
  SmallVector<BasicBlock *> exiting;
  loop.getExitingBlocks(exiting);
  SetVector<const Instruction *> causes;
  for (const BasicBlock *block : exiting)
    causes.insert(block->getTerminator());
  for (size_t next = 0; next < causes.size(); ++next) {
    const Instruction &cause = *causes[next];
    if (is_poll(cause, loop))
      return true;
    for (const Value *operand : cause.operands())
      if (const auto *source = dyn_cast<Instruction>(operand); source && loop.contains(source))
        causes.insert(source);
    if (const auto *merge = dyn_cast<PHINode>(&cause))
      for (const BasicBlock *from : merge->blocks())
        for (const BasicBlock *chooser : {from, from->getSinglePredecessor()})
          if (chooser && loop.contains(chooser))
            causes.insert(chooser->getTerminator());
  }
  return false;
}

/// A swap that expects what it last saw is an update, which needs nobody else to end.
bool is_retry_loop(const Loop &loop) {
  return any_of(loop.blocks(), [&](const BasicBlock *block) {
    return any_of(*block, [&](const Instruction &instruction) {
      const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction);
      return swap && !loop.isLoopInvariant(swap->getCompareOperand());
    });
  });
}

/// A sub-group that yields lets the others run on, so a barrier has to count the work-items that have come to it.
void count_arrivals(ItemFunction &item) {
  Function &function = *item.function;
  const SmallVector<CallInst *> barriers = calls_of(function, Primitive::Barrier);
  BasicBlock &entry = function.getEntryBlock();
  for (Instruction &instruction : make_early_inc_range(drop_begin(entry)))
    if (isa<AllocaInst>(instruction)) // they must stay before the first stop
      instruction.moveBefore(&entry.front());
  IRBuilder<> builder(&*entry.getFirstNonPHIOrDbgOrAlloca());
  Type *word = builder.getInt64Ty();
  Value *arrived = group_scratch(*function.getParent(), "arrived", word, 1), *due = builder.CreateAlloca(word);
  builder.CreateStore(builder.getInt64(0), arrived, true);
  builder.CreateStore(builder.getInt64(0), due);
  create_yield(builder);
  const auto add_to = [&](Value *counter, uint64_t amount) {
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(word, counter, true), builder.getInt64(amount)), counter,
                        true);
  };
  for (CallInst *barrier : barriers) {
    builder.SetInsertPoint(barrier);
    add_to(arrived, 1);
    add_to(due, volume(item.grid));
    BasicBlock *wait = SplitBlock(barrier->getParent(), barrier), *after = SplitBlock(wait, barrier);
    wait->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(wait);
    create_yield(builder);
    builder.CreateCondBr(builder.CreateICmpULT(builder.CreateLoad(word, arrived, true), builder.CreateLoad(word, due)),
                         wait, after);
    barrier->eraseFromParent();
  }
}

} // namespace

bool is_yield(const CallInst &stop) { return stop.getMetadata(yield_metadata) != nullptr; }

bool add_yields(ItemFunction &item) {
  Function &function = *item.function;
  if (!function.hasFnAttribute(sub_group_attribute) || volume(item.grid) <= sub_group_size)
    return false;
  DominatorTree tree(function);
  LoopInfo loops(tree);
  SmallVector<Loop *> polling = loops.getLoopsInPreorder();
  erase_if(polling, [](const Loop *loop) { return !ends_by_polling(*loop) || is_retry_loop(*loop); });
  for (const Loop *loop : polling) {
    SmallVector<BasicBlock *> latches;
    loop->getLoopLatches(latches);
    IRBuilder<> builder(SplitBlockPredecessors(loop->getHeader(), latches, ".yield", &tree, &loops)->getTerminator());
    create_yield(builder);
  }
  if (!polling.empty())
    count_arrivals(item);
  return !polling.empty();
}

} // namespace rvx::compiler
