// Gives the code under a branch such as `if (i < n)` a copy for the chunks whose lanes all take that branch. The copy
// needs no mask: its accesses are plain ones, which LLVM can move and merge, and no register is kept for the mask.
//
// Legal when: the copy is entered only by work-items that would take the branch, and has no barrier or sub-group
// function, at which chunks that run different copies would have to meet. It is of all that the branch's edge
// dominates, so other code uses its values only through phis. It lies inside the branch's own loop, and lacks that
// loop's latch, so the loops keep their form.
//
// A loop such as `for (i = id; i < n; i += size)` gets a copy too, which runs for as long as all lanes go on. That is
// legal when its only exit is from its latch: the original then takes over from the start of the next iteration.
#include "ir/primitives.h"
#include "vectorize/analysis/cost.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_nesting = 6;

struct Edge {
  BranchInst *branch;
  unsigned successor;
  SmallVector<BasicBlock *> region;
  BasicBlock *preheader = nullptr; ///< if the edge is the back edge of a loop, whose blocks are the region
};

/// No two lanes are equal to one number.
bool is_never_taken_by_all(const BranchInst &branch, unsigned successor) {
  const auto *test = dyn_cast<ICmpInst>(branch.getCondition());
  return test && test->getPredicate() == (successor == 0 ? ICmpInst::ICMP_EQ : ICmpInst::ICMP_NE);
}

/// Whether the blocks may be copied, and have a vector access that would lose its mask.
bool is_worth_copying(ArrayRef<BasicBlock *> region, const Shapes &shapes) {
  bool gains = false;
  for (const BasicBlock *block : region)
    for (const Instruction &instruction : *block) {
      if (const auto primitive = primitive_of(instruction); primitive && primitive != Primitive::LocalId)
        return false;
      gains |= isa<LoadInst, StoreInst>(instruction) && form_of(instruction, shapes) != Form::Scalar &&
               shapes.is_mostly_full(block);
    }
  return gains;
}

/// Empty if the edge leaves its loop, or leads to that loop's latch.
SmallVector<BasicBlock *> region_under(const BranchInst &branch, unsigned successor, const BlockOrder &order) {
  BasicBlock *first = branch.getSuccessor(successor);
  if (!first->getSinglePredecessor() || is_never_taken_by_all(branch, successor))
    return {};
  SmallVector<BasicBlock *> region;
  order.dominators().getDescendants(first, region);
  const Loop *loop = order.loops().getLoopFor(branch.getParent());
  const auto stays_inside = [&](BasicBlock *block) { return loop->contains(block) && block != loop->getLoopLatch(); };
  return !loop || all_of(region, stays_inside) ? region : SmallVector<BasicBlock *>();
}

/// Of the branches that all lanes come to, and that are not yet `done`.
SmallVector<Edge, 2> find_edges(const Shapes &shapes, SmallPtrSetImpl<const BranchInst *> &done) {
  const BlockOrder &order = shapes.order();
  const Frequencies frequencies(order, shapes.device());
  SmallVector<Edge, 2> edges;
  for (unsigned node = 0; node < order.end(); ++node) {
    if (!shapes.divergence()[node].diverges || shapes.diverges_on_data(node) ||
        frequencies.runs(node) < costs::worth_reporting)
      continue;
    BasicBlock *block = order[node].block;
    auto *branch = cast<BranchInst>(block->getTerminator());
    const Loop *loop = order[node].loop;
    const bool closes_loop = loop && loop->getLoopLatch() == block && loop->getExitingBlock() == block;
    const unsigned entered_at = closes_loop ? order.index_of(loop->getLoopPreheader()) : node;
    if (shapes.divergence()[entered_at].mask_owner != 0 || !done.insert(branch).second)
      continue;
    for (const unsigned successor : {0, 1}) {
      Edge edge{branch, successor};
      if (!closes_loop)
        edge.region = region_under(*branch, successor, order);
      else if (branch->getSuccessor(successor) == loop->getHeader() && !is_never_taken_by_all(*branch, successor))
        edge = {branch, successor, to_vector(loop->blocks()), loop->getLoopPreheader()};
      if (is_worth_copying(edge.region, shapes))
        edges.push_back(std::move(edge));
    }
  }
  return edges;
}

/// Puts a test for all lanes before a branch. Returns the block that then has the branch.
BasicBlock *test_all_first(BranchInst &branch, unsigned successor, BasicBlock *if_all) {
  BasicBlock *before = branch.getParent(), *undecided = before->splitBasicBlock(&branch, "not_all");
  if_all->replacePhiUsesWith(undecided, before);
  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(before);
  builder.SetCurrentDebugLocation(branch.getDebugLoc());
  Value *taken = successor == 0 ? branch.getCondition() : builder.CreateNot(branch.getCondition());
  builder.CreateCondBr(builder.CreateCall(declare(LaneQuery::All, *before->getParent()), taken), if_all, undecided,
                       likely_branch_weights(branch.getContext()));
  return undecided;
}

void add_unmasked_copy(const Edge &edge) {
  ValueToValueMapTy map;
  const auto copy_of = [&](Value *value) { return map.count(value) ? static_cast<Value *>(map[value]) : value; };
  SmallVector<BasicBlock *> copies;
  for (BasicBlock *block : edge.region)
    map[block] = copies.emplace_back(CloneBasicBlock(block, map, ".all", block->getParent()));
  remapInstructionsInBlocks(copies, map);
  for (const auto &[block, copy] : zip(edge.region, copies))
    for (BasicBlock *after : successors(block))
      if (!map.count(after))
        for (PHINode &phi : after->phis())
          phi.addIncoming(copy_of(phi.getIncomingValueForBlock(block)), copy);

  BasicBlock *first = edge.branch->getSuccessor(edge.successor), *first_copy = cast<BasicBlock>(map[first]);
  if (!edge.preheader) {
    test_all_first(*edge.branch, edge.successor, first_copy);
    return;
  }
  // The loop starts in its copy, which leads to the original once the lanes may disagree.
  auto &latch = *cast<BranchInst>(map[edge.branch]);
  BasicBlock *undecided = test_all_first(latch, edge.successor, first_copy);
  // Out here the loop's own comparison would come through a phi, which has no scalar test.
  if (auto *test = dyn_cast<ICmpInst>(latch.getCondition())) {
    Instruction *again = test->clone();
    again->insertBefore(latch.getIterator());
    latch.setCondition(again);
  }
  latch.setSuccessor(edge.successor, first);
  latch.setMetadata(LLVMContext::MD_loop, nullptr);
  edge.preheader->getTerminator()->replaceSuccessorWith(first, first_copy);
  for (PHINode &phi : first->phis()) {
    phi.setIncomingValueForBlock(edge.preheader, copy_of(phi.getIncomingValueForBlock(edge.branch->getParent())));
    phi.replaceIncomingBlockWith(edge.preheader, undecided);
  }
}

void restore_loop_form(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop *loop : to_vector(loops))
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (Loop *loop : loops)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);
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
    restore_loop_form(function);
  }
  return changed;
}

} // namespace rvx::compiler::lanes
