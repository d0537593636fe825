#include "ir/large_code.h"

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

bool has_long_block(const Function &function) {
  constexpr unsigned max_scheduled_instructions = 5000;
  return any_of(function, [](const BasicBlock &block) { return block.size() > max_scheduled_instructions; });
}

} // namespace rvx::compiler
