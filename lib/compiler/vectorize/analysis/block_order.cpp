// Orders the blocks so that only back edges lead backwards.
//
// Legal when: the function is reducible and in loop-simplify form, and has no unreachable blocks.
#include "vectorize/analysis/block_order.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace rvx::compiler::lanes {

BlockOrder::BlockOrder(Function &function) : function_(function), dominators_(function), loops_(dominators_) {
  assert(all_of(loops_.getLoopsInPreorder(), [](const Loop *loop) { return loop->isLoopSimplifyForm(); }));
  place_blocks();
  assert(block_index_.size() == function.size() && "a block is unreachable");
  link();
}

void BlockOrder::place_blocks() {
  // What a block of a loop dominates outside the loop counts as dominated by the preheader, and so follows the loop.
  DenseMap<BasicBlock *, SmallVector<BasicBlock *, 2>> children;
  const ReversePostOrderTraversal<Function *> forward(&function_);
  for (BasicBlock *block : drop_begin(forward)) {
    BasicBlock *parent = dominators_[block]->getIDom()->getBlock();
    for (Loop *loop = loops_.getLoopFor(parent); loop && !loop->contains(block); loop = loop->getParentLoop())
      parent = loop->getLoopPreheader();
    children[parent].push_back(block);
  }

  std::vector<Node> stack{{&function_.getEntryBlock()}};
  while (!stack.empty()) {
    const Node node = stack.back();
    const unsigned index = nodes_.size();
    stack.pop_back();
    nodes_.push_back(node);
    if (node.is_loop_end()) {
      loop_end_index_[node.loop] = index;
      nodes_.back().parent = index_of(node.loop->getLoopLatch());
      continue;
    }
    block_index_[node.block] = index;
    if (node.is_header())
      stack.push_back({nullptr, node.loop});
    for (BasicBlock *child : reverse(children[node.block]))
      stack.push_back({child, loops_.getLoopFor(child), index});
  }
  nodes_.emplace_back();
}

void BlockOrder::link() {
  for (unsigned index = 0; index < size(); ++index) {
    Node &node = nodes_[index];
    if (!node.block)
      continue;
    if (isa<ReturnInst>(node.block->getTerminator()))
      node.successors.push_back(end());
    for (BasicBlock *successor : llvm::successors(node.block)) {
      const unsigned target = index_of(successor);
      assert((target > index || dominators_.dominates(successor, node.block)) && "the function is irreducible");
      node.successors.push_back(target > index ? target : end_of_loop(loops_.getLoopFor(successor)));
    }
  }
  for (unsigned index = 1; index < end(); ++index) {
    const auto stays_before = [&](const Node &earlier) {
      return all_of(earlier.successors, [&](unsigned target) { return target <= index; });
    };
    Node &node = nodes_[index];
    node.follows_parent = std::all_of(&nodes_[node.parent], &node, stays_before);
  }
}

} // namespace rvx::compiler::lanes
