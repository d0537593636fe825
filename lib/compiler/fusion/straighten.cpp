// OpenCV's kernels loop over the rows of a work-item, and on most devices there is one. The optimiser cannot see that,
// and no value passes in a register from one part's loop to the next.
//
// Legal when: the launch's footprint proves that no back edge is taken twice (Recipe::Part::goes_round_once). Once the
// first iteration has been peeled off, the loop's own back edge is then never taken. A loop with a call stays, since
// that may be a barrier.
#include "fusion/straighten.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopPeel.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

bool has_call(const BasicBlock *block) {
  return any_of(*block, [](const Instruction &each) { return isa<CallBase>(each) && !isa<IntrinsicInst>(each); });
}

} // namespace

void straighten_loops(Function &kernel) {
  DominatorTree tree(kernel);
  LoopInfo loops(tree);
  AssumptionCache assumptions(kernel);
  const TargetLibraryInfoImpl functions(kernel.getParent()->getTargetTriple());
  TargetLibraryInfo library(functions);
  ScalarEvolution evolution(kernel, library, assumptions, tree, loops);
  for (Loop *loop : loops.getLoopsInPreorder()) {
    if (!loop->isOutermost() || !loop->isInnermost() || any_of(loop->blocks(), has_call))
      continue;
    simplifyLoop(loop, &tree, &loops, &evolution, &assumptions, nullptr, false);
    formLCSSA(*loop, tree, &loops, &evolution);
    if (!canPeel(loop))
      continue;
    ValueToValueMapTy copies;
    peelLoop(loop, 1, false, &loops, &evolution, tree, &assumptions, true, copies);
    breakLoopBackedge(loop, tree, evolution, loops, nullptr);
  }
}

} // namespace rvx::compiler
