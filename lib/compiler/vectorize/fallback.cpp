// Legal when: always. Each form means what the item function does, and the hints only keep LLVM from vectorising.
#include "vectorize/fallback.h"

#include "attributes.h"
#include "vectorize/analysis/cost.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

using namespace llvm;

namespace rvx::compiler::lanes {

Fallback::Fallback(Function &item, const Device &device, PassRunner &passes, bool may_combine)
    : item_(item), device_(device), passes_(passes), cycles_(HUGE_VAL) {
  const bool has_vectors = any_of(instructions(item), [](Instruction &each) { return each.getType()->isVectorTy(); });
  consider(has_vectors ? "scalarizer<load-store>,instsimplify," : "", 1);
  if (has_vectors)
    consider("", costs::more_code_pays);
  if (may_combine)
    consider("delay-stores,combine-scalars,", costs::more_code_pays);
}

Fallback::~Fallback() {
  if (function_)
    function_->eraseFromParent();
}

void Fallback::consider(StringRef pipeline, double share) {
  ValueToValueMapTy map;
  Function *copy = CloneFunction(&item_, map);
  // Unlike simplify-control-flow, this keeps the hints, which scalar code can use.
  passes_.run(*copy, pipeline + "lower-switch,fold-branches,fix-irreducible,loop-simplify,lcssa");
  if (!passes_.has_failed()) {
    const BlockOrder order(*copy);
    const Frequencies frequencies(order, device_);
    if (const double cycles = frequencies.cycles_without_lanes(); cycles < share * cycles_) {
      bool wants_vector_loops = false;
      for (const Loop *loop : order.loops().getLoopsInPreorder()) {
        const bool pays = frequencies.unit_stride(loop);
        wants_vector_loops |= pays;
        // With a scalar epilogue, a loop that turns out to be short runs no vector code.
        add_loop_hint(*loop->getLoopLatch()->getTerminator(),
                      pays ? "llvm.loop.vectorize.predicate.enable" : "llvm.loop.vectorize.enable",
                      ConstantInt::getFalse(copy->getContext()));
      }
      copy->addFnAttr(no_lanes_attribute, wants_vector_loops ? wants_loop_vectorizer : "");
      cycles_ = cycles;
      std::swap(function_, copy);
    }
  }
  if (copy)
    copy->eraseFromParent();
}

Function *Fallback::release() { return std::exchange(function_, nullptr); }

} // namespace rvx::compiler::lanes
