#include "ir/large_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

bool has_loop(const Function &function, function_ref<bool(const Loop *)> wanted) {
  // Each level of a nest takes a block.
  if (function.size() <= std::min(max_loop_depth, max_optimized_blocks))
    return false;
  const LoopInfo loops{DominatorTree(const_cast<Function &>(function))};
  return any_of(loops.getLoopsInPreorder(), [&](const Loop *loop) { return loop->isInnermost() && wanted(loop); });
}

} // namespace

bool has_deep_nest(const Function &function) {
  return has_loop(function, [](const Loop *loop) { return loop->getLoopDepth() > max_loop_depth; });
}

bool has_large_loop(const Function &function) {
  return has_loop(function, [](const Loop *loop) {
    return loop->getLoopDepth() > max_loop_depth || loop->getNumBlocks() > max_optimized_blocks;
  });
}

} // namespace rvx::compiler
