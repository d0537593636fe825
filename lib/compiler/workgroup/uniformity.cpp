// Legal when: work-items that wait at the same time wait at the same barrier. They may have come there in different
// iterations of a loop, and others may have returned. A value counts as uniform only if it is pure and all that it
// depends on, through operands or through branches, is uniform too. So a load is uniform only if it is invariant.
#include "workgroup/uniformity.h"

#include "ir/primitives.h"
#include "ir/uniformity.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace rvx::compiler {

bool is_pure(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return load->isSimple() && load->hasMetadata(LLVMContext::MD_invariant_load);
  return !instruction.mayReadOrWriteMemory() && !instruction.mayHaveSideEffects() && !isa<AllocaInst>(instruction) &&
         !primitive_of(instruction);
}

GroupUniformity::GroupUniformity(Function &function, ArrayRef<CallInst *> barriers) {
  if (barriers.empty())
    return;
  BlockSet barrier_blocks;
  for (CallInst *barrier : barriers)
    barrier_blocks.insert(barrier->getParent());
  SmallVector<BasicBlock *> returns;
  for (BasicBlock &block : function)
    if (isa<ReturnInst>(block.getTerminator()))
      returns.push_back(&block);
  const auto is_barrier = [&](BasicBlock *block) { return barrier_blocks.contains(block); };
  const BlockSet before_barrier = blocks_before(barrier_blocks.getArrayRef(), [](BasicBlock *) { return false; });
  const BlockSet before_return = blocks_before(returns, is_barrier);
  const PostDominatorTree tree(function);

  // Work-items that diverge at a branch reconverge at its post-dominator or at a barrier. Up to and including that
  // block, they may enter a block by different edges or a different number of times.
  const auto joins_after = [&](BasicBlock &branch) {
    if (!before_barrier.contains(&branch))
      return BlockSet();
    const DomTreeNode *parent = tree.getNode(&branch)->getIDom();
    const BasicBlock *post_dominator = parent ? parent->getBlock() : nullptr;
    const SmallVector<BasicBlock *> sides(successors(&branch));
    BlockSet joins =
        blocks_after(sides, [&](BasicBlock *block) { return block == post_dominator || is_barrier(block); });
    const bool some_wait = any_of(joins, is_barrier);
    returns_early_ |= before_return.contains(&branch) && some_wait;
    // While some wait at a barrier, the others pass the post-dominator, and may come round to that barrier later.
    if (some_wait)
      joins = blocks_after(sides, is_barrier);

    // If only one side leads to a barrier, all the work-items that ever wait at one took that side.
    if (count_if(sides, [&](BasicBlock *side) { return before_barrier.contains(side); }) < 2)
      joins.clear();
    return joins;
  };
  const Uniformity uniformity(function, {.is_source = std::not_fn(is_pure), .joins_after = joins_after});

  // The rules refer to this constructor's variables, so only the result is kept.
  for (const Instruction &instruction : instructions(function))
    if (uniformity.is_divergent(&instruction))
      divergent_.insert(&instruction);
}

} // namespace rvx::compiler
