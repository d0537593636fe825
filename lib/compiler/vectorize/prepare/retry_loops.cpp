// Moves each loop that retries an atomic update into a function of its own.
//
// Legal when: the loop has no barrier and no sub-group function, which is_retry_loop checks. The lanes then run it one
// after the other, as work-items may, and each ends without the help of another.
#include "vectorize/prepare/prepare.h"

#include "attributes.h"
#include "ir/primitives.h"
#include "ir/retry.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

namespace rvx::compiler::lanes {

void outline_retry_loops(Function &function, Analyses &analyses) {
  if (function.hasFnAttribute(retry_loop_attribute))
    return;
  SmallVector<SmallVector<BasicBlock *>> regions;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (const Loop *outer = loop->getParentLoop();
        loop->isLoopSimplifyForm() && is_retry_loop(*loop) && !(outer && is_retry_loop(*outer))) {
      regions.emplace_back(loop->getBlocks());
      // Only the item function may ask for a local id.
      for (BasicBlock *block : loop->blocks())
        for (Instruction &instruction : make_early_inc_range(*block))
          if (primitive_of(instruction))
            instruction.moveBefore(loop->getLoopPreheader()->getTerminator()->getIterator());
    }
  for (const auto &region : regions)
    if (Function *body = CodeExtractor(region).extractCodeRegion(CodeExtractorAnalysisCache(function))) {
      body->removeFnAttr(Attribute::NoInline);
      body->addFnAttr(retry_loop_attribute);
    }
}

} // namespace rvx::compiler::lanes
