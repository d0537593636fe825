#include "ir/large_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;

namespace rvx::compiler {

bool has_large_loop(const Function &function) {
  if (function.size() <= max_optimized_blocks)
    return false;
  const LoopInfo loops{DominatorTree(const_cast<Function &>(function))};
  return any_of(loops.getLoopsInPreorder(),
                [](const Loop *loop) { return loop->isInnermost() && loop->getNumBlocks() > max_optimized_blocks; });
}

} // namespace rvx::compiler
