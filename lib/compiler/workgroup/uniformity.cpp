// Legal when: work-items that wait at the same time wait at the same barrier. They may have come there in different
// iterations of a loop, and others may have returned. A value counts as uniform only if it is pure and all that it
// depends on, through operands or through branches, is uniform too. So no load is, but those of what never changes.
#include "workgroup/uniformity.h"

#include "ir/primitives.h"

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
  for (CallInst *barrier : barriers)
    barrier_blocks.insert(barrier->getParent());
  SmallVector<BasicBlock *> returns;
  for (BasicBlock &block : function)
    if (isa<ReturnInst>(block.getTerminator()))
      returns.push_back(&block);
  before_barrier = blocks_before(barrier_blocks.getArrayRef(), [](BasicBlock *) { return false; });
  before_return = blocks_before(returns, [&](BasicBlock *block) { return barrier_blocks.contains(block); });

  for (Instruction &instruction : instructions(function))
    if (!is_pure(instruction))
      mark(instruction);
  const PostDominatorTree tree(function);
  while (!pending.empty()) {
    Instruction *instruction = pending.pop_back_val();
    if (instruction->isTerminator())
      follow_divergence(*instruction->getParent(), tree);
    for (User *user : instruction->users())
      mark(*cast<Instruction>(user));
  }
}

void GroupUniformity::mark(Instruction &instruction) {
  if (varying.insert(&instruction).second)
    pending.push_back(&instruction);
}

// Work-items that part at a branch meet again at its post-dominator or at a barrier. Until then, and there, they may
// enter a block from different sides or a different number of times.
void GroupUniformity::follow_divergence(BasicBlock &branch, const PostDominatorTree &tree) {
  if (!before_barrier.contains(&branch))
    return;
  const DomTreeNode *parent = tree.getNode(&branch)->getIDom();
  const BasicBlock *join = parent ? parent->getBlock() : nullptr;
  const SmallVector<BasicBlock *> sides(successors(&branch));
  const auto is_barrier = [&](BasicBlock *block) { return barrier_blocks.contains(block); };
  BlockSet apart = blocks_after(sides, [&](BasicBlock *block) { return block == join || is_barrier(block); });
  const bool some_wait = any_of(apart, is_barrier);
  returns_early |= before_return.contains(&branch) && some_wait;
  // While some wait at a barrier, the others pass the post-dominator alone, and may come round to that barrier later.
  if (some_wait)
    apart = blocks_after(sides, is_barrier);

  // Those that can reach no barrier do not count, and the others may all have gone one way.
  if (count_if(sides, [&](BasicBlock *side) { return before_barrier.contains(side); }) < 2)
    return;
  for (BasicBlock *block : apart)
    for (PHINode &phi : block->phis())
      mark(phi);
}

} // namespace rvx::compiler
