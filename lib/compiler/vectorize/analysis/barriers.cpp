// In `while (n) { if (busy) continue; barrier(); --n; }` work-items come to the barrier in different iterations. A
// chunk would pass it once in each of those, with only some of its lanes, so such a kernel must not be vectorised.
//
// Legal when: this reports every divergent branch that comes before a barrier and has both sides in a loop around that
// barrier. Only loop-invariant conditions are excepted: a work-item that such a condition keeps from the barrier never
// gets there, so in a valid program it keeps either all work-items away or none.
#include "vectorize/analysis/barriers.h"

#include "ir/primitives.h"

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

bool diverges_within(const Loop &loop, unsigned index, const Shapes &shapes) {
  if (!shapes.divergence()[index].diverges)
    return false;
  const BasicBlock *block = shapes.order()[index].block;
  return !loop.isLoopExiting(block) &&
         !loop.getOutermostLoop()->isLoopInvariant(cast<BranchInst>(block->getTerminator())->getCondition());
}

} // namespace

bool may_reach_barrier_out_of_step(const Shapes &shapes) {
  const BlockOrder &order = shapes.order();
  for (const CallInst *barrier : calls_of(order.function(), {Primitive::Barrier}))
    for (unsigned index = order.index_of(barrier->getParent()); index != 0; index = order[index].parent) {
      const BlockOrder::Node &node = order[index];
      if (!node.loop || shapes.divergence()[index].mask_owner != index ||
          order.dominators().dominates(node.block, node.loop->getLoopLatch()))
        continue;
      for (unsigned earlier = node.parent; earlier < index; ++earlier)
        if (diverges_within(*node.loop, earlier, shapes))
          return true;
    }
  return false;
}

} // namespace rvx::compiler::lanes
