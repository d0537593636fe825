// Gives the code under a branch such as `if (i < n)` a copy for the chunks whose lanes all take that branch. The copy
// needs no mask: its accesses are plain ones, which LLVM can move and merge, and no register is kept for the mask.
//
// Legal when: the copy is entered only by work-items that would take the branch, and has no barrier or sub-group
// function, at which chunks that run different copies would have to meet. It is of all that the branch's edge
// dominates, so other code uses its values only through phis. It lies inside the branch's own loop, and lacks that
// loop's latch, so the loops keep their form.
#include "ir/primitives.h"
#include "vectorize/analysis/cost.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_nesting = 6;

struct Edge {
  BranchInst *branch;
  unsigned successor;
  SmallVector<BasicBlock *> region;
};

/// No two lanes are equal to one number.
bool is_never_taken_by_all(const BranchInst &branch, unsigned successor) {
  const auto *test = dyn_cast<ICmpInst>(branch.getCondition());
  return test && test->getPredicate() == (successor == 0 ? ICmpInst::ICMP_EQ : ICmpInst::ICMP_NE);
}

/// Empty if the blocks under an edge may not be copied, or have no vector access that would lose its mask.
SmallVector<BasicBlock *> region_under(const BranchInst &branch, unsigned successor, const Shapes &shapes) {
  const BlockOrder &order = shapes.order();
  BasicBlock *first = branch.getSuccessor(successor);
  if (!first->getSinglePredecessor() || is_never_taken_by_all(branch, successor))
    return {};
  SmallVector<BasicBlock *> region;
  order.dominators().getDescendants(first, region);
  const Loop *loop = order.loops().getLoopFor(branch.getParent());
  bool gains = false;
  for (BasicBlock *block : region) {
    if (loop && (!loop->contains(block) || block == loop->getLoopLatch()))
      return {};
    for (const Instruction &instruction : *block) {
      if (const auto primitive = primitive_of(instruction); primitive && primitive != Primitive::LocalId)
        return {};
      gains |= isa<LoadInst, StoreInst>(instruction) && form_of(instruction, shapes) != Form::Scalar &&
               shapes.is_mostly_full(block);
    }
  }
  return gains ? region : SmallVector<BasicBlock *>();
}

/// Of the branches that all lanes come to, and that are not yet `done`.
SmallVector<Edge, 2> find_edges(const Shapes &shapes, SmallPtrSetImpl<const BranchInst *> &done) {
  const BlockOrder &order = shapes.order();
  const Frequencies frequencies(order, shapes.device());
  SmallVector<Edge, 2> edges;
  for (unsigned node = 0; node < order.end(); ++node) {
    const Divergence::Step &step = shapes.divergence()[node];
    if (!step.diverges || step.mask_owner != 0 || frequencies.runs(node) < costs::worth_reporting)
      continue;
    auto *branch = cast<BranchInst>(order[node].block->getTerminator());
    if (!shapes.is_mostly_uniform(branch->getCondition()) || !done.insert(branch).second)
      continue;
    for (const unsigned successor : {0, 1})
      if (auto region = region_under(*branch, successor, shapes); !region.empty())
        edges.push_back({branch, successor, std::move(region)});
  }
  return edges;
}

void add_unmasked_copy(const Edge &edge) {
  BasicBlock *before = edge.branch->getParent();
  Function &function = *before->getParent();
  BasicBlock *undecided = before->splitBasicBlock(edge.branch, "not_all");

  ValueToValueMapTy map;
  SmallVector<BasicBlock *> copies;
  for (BasicBlock *block : edge.region)
    map[block] = copies.emplace_back(CloneBasicBlock(block, map, ".all", &function));
  remapInstructionsInBlocks(copies, map);
  auto *first = cast<BasicBlock>(map[edge.branch->getSuccessor(edge.successor)]);
  first->replacePhiUsesWith(undecided, before);
  for (const auto &[block, copy] : zip(edge.region, copies))
    for (BasicBlock *after : successors(block))
      if (!map.count(after))
        for (PHINode &phi : after->phis()) {
          Value *value = phi.getIncomingValueForBlock(block);
          phi.addIncoming(map.count(value) ? static_cast<Value *>(map[value]) : value, copy);
        }

  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(before);
  builder.SetCurrentDebugLocation(edge.branch->getDebugLoc());
  Value *taken = edge.successor == 0 ? edge.branch->getCondition() : builder.CreateNot(edge.branch->getCondition());
  builder.CreateCondBr(builder.CreateCall(declare(LaneQuery::All, function), taken), first, undecided,
                       likely_branch_weights(function.getContext()));
}

} // namespace

bool unmask_full_chunks(Function &function, const Chunk &chunk, const Device &device) {
  if (chunk.count() * chunk.items() != volume(chunk.local_size))
    return false;
  SmallPtrSet<const BranchInst *, 8> done;
  int64_t budget = max_unmasked_instructions;
  bool changed = false;
  for (unsigned depth = 0; depth < max_nesting; ++depth) {
    const BlockOrder order(function);
    bool copied = false;
    for (const Edge &edge : find_edges(Shapes(order, chunk, device), done)) {
      int64_t size = 0;
      for (const BasicBlock *block : edge.region)
        size += block->size();
      if (size > budget)
        continue;
      budget -= size;
      add_unmasked_copy(edge);
      changed = copied = true;
      // The masked loops now run seldom, and would only take time to compile if they were unrolled.
      for (BasicBlock *block : edge.region)
        if (const Loop *loop = order.loops().getLoopFor(block); loop && loop->getLoopLatch() == block)
          add_loop_hint(*block->getTerminator(), "llvm.loop.unroll.disable", nullptr);
    }
    if (!copied)
      break;
  }
  return changed;
}

} // namespace rvx::compiler::lanes
