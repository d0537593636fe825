// Finds where lanes diverge and reconverge, by following every set of nodes at which lanes may be waiting.
//
// Legal when: `is_uniform` is true only of conditions on which all active lanes agree, and no work-item waits for
// another except at a barrier, since lanes that are ahead in the block order stand still until the others catch up.
#include "vectorize/analysis/divergence.h"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

/// The loops that control leaves on its way to `block`.
SmallVector<const Loop *, 0> loops_left(const BlockOrder &order, const BasicBlock *block) {
  SmallVector<const Loop *, 0> left;
  for (const BasicBlock *from : predecessors(block))
    for (const Loop *loop = order.loops().getLoopFor(from); loop && !loop->contains(block);
         loop = loop->getParentLoop())
      if (!is_contained(left, loop))
        left.push_back(loop);
  return left;
}

} // namespace

Divergence::Divergence(const BlockOrder &order, function_ref<bool(const Value *)> is_uniform) : order_(&order) {
  loops_left_.resize(order.size());
  for (unsigned index = 0; index < order.end() && !order.loops().empty(); ++index)
    if (const BasicBlock *block = order[index].block)
      loops_left_[index] = loops_left(order, block);
  size_t known = 0;
  do {
    known = divergent_loops_.size();
    steps_.assign(order.size(), {});
    waiting_.assign(order.size(), Nodes(order.size()));
    for (unsigned index = 0; index < order.end(); ++index)
      visit(index, is_uniform);
  } while (known != divergent_loops_.size());
}

unsigned Divergence::advance(Nodes waiting, std::optional<unsigned> certain) {
  if (waiting.none())
    return order_->end();
  const unsigned next = waiting.find_first();
  steps_[next].may_be_empty |= next != certain;
  waiting.reset(next).reset(waiting_[next]);
  waiting_[next] |= waiting;
  for (const unsigned later : waiting.set_bits()) {
    steps_[later].may_be_empty = true;
    for (const Loop *loop : loops_left_[later])
      if (next <= order_->end_of_loop(loop))
        divergent_loops_.insert(loop);
  }
  return next;
}

void Divergence::choose_mask(unsigned index) {
  const BlockOrder::Node &node = (*order_)[index];
  Step &step = steps_[index];
  step.mask_owner = index;
  if (index == 0 || (is_divergent(node.loop) && (node.is_header() || node.is_loop_end())))
    return;
  if (node.follows_parent || node.is_loop_end()) {
    step.mask_owner = steps_[node.parent].mask_owner;
    step.may_be_empty = false;
    return;
  }
  const auto owners = map_range(predecessors(node.block),
                                [&](const BasicBlock *from) { return steps_[order_->index_of(from)].mask_owner; });
  if (!step.may_be_empty && all_of(owners, [&](unsigned owner) { return owner == *owners.begin(); }))
    step.mask_owner = *owners.begin();
}

void Divergence::visit(unsigned index, function_ref<bool(const Value *)> is_uniform) {
  const BlockOrder::Node &node = (*order_)[index];
  Step &step = steps_[index];
  Nodes waiting = waiting_[index];
  choose_mask(index);

  if (node.is_loop_end() && is_divergent(node.loop)) {
    SmallVector<BasicBlock *> exits;
    node.loop->getExitBlocks(exits);
    const BasicBlock *header = node.loop->getHeader();
    for (const BasicBlock *exit : exits) {
      waiting.set(order_->index_of(exit));
      // A uniform exit from the header takes all the remaining lanes at once, so nothing accumulates there.
      if (exit->getSinglePredecessor() == header && !steps_[order_->index_of(header)].diverges)
        continue;
      Step &after = steps_[order_->index_of(exit)];
      after.accumulates = after.joins = true;
    }
  }
  if (step.may_be_empty)
    step.next_if_empty = advance(waiting, std::nullopt);
  if (!node.block)
    return;
  // Lanes that left in earlier iterations are picked up at the loop's end, so every way out must lead through it.
  if (node.is_header() && is_divergent(node.loop))
    waiting.set(order_->end_of_loop(node.loop));

  assert((isa<BranchInst, ReturnInst, UnreachableInst>(node.block->getTerminator())) && "switches must be lowered");
  const auto *branch = dyn_cast<BranchInst>(node.block->getTerminator());
  step.diverges = branch && branch->isConditional() && !is_uniform(branch->getCondition());
  for (const unsigned successor : node.successors) {
    Nodes onward = waiting;
    onward.set(successor);
    if (step.diverges)
      for (const unsigned side : node.successors)
        onward.set(side);
    const bool merges = waiting.test(successor) && (*order_)[successor].block;
    steps_[successor].joins |= merges;
    step.exits.push_back({advance(onward, step.diverges ? std::nullopt : std::optional(successor)), merges});
  }
}

} // namespace rvx::compiler::lanes
