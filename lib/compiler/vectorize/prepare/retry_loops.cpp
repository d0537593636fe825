// Moves each loop that retries a compare-and-swap into a function of its own.
//
// Legal when: the loop has no barrier and no sub-group function, which is_retry_loop checks. The lanes then run it one
// after the other, as work-items may, and each ends without the help of another.
#include "vectorize/prepare/prepare.h"

#include "ir/primitives.h"
#include "ir/waiting.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

namespace rvx::compiler::lanes {

SmallVector<Function *> outline_retry_loops(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<SmallVector<BasicBlock *>> regions;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (is_retry_loop(*loop)) {
      regions.emplace_back(loop->getBlocks());
      for (BasicBlock *block : loop->blocks())
        for (Instruction &instruction : make_early_inc_range(*block))
          if (primitive_of(instruction))
            instruction.moveBefore(loop->getLoopPreheader()->getTerminator()->getIterator());
    }
  SmallVector<Function *> outlined;
  for (const auto &region : regions)
    if (Function *body = CodeExtractor(region).extractCodeRegion(CodeExtractorAnalysisCache(function))) {
      body->removeFnAttr(Attribute::NoInline);
      outlined.push_back(body);
    }
  return outlined;
}

} // namespace rvx::compiler::lanes
