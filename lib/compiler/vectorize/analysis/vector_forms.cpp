// Legal when: a form computes for each element what its built-in does, and nothing else, so that it may also run on
// lanes that are switched off. A parameter that it takes as a scalar must be the same in all lanes.
#include "vectorize/analysis/vector_forms.h"

#include "ir/device_builtins.h"

#include <llvm/IR/Instructions.h>
#include <llvm/TargetParser/RISCVTargetParser.h>

using namespace llvm;

namespace rvx::compiler::lanes {

std::optional<VectorForm> vector_form_for(const CallInst &call, const Shapes &shapes) {
  if (!call.getCalledFunction())
    return {};
  std::optional<VectorForm> best;
  // First the fewest unused elements, then the fewest scalars to splat, then the fewest calls.
  std::tuple<unsigned, unsigned, unsigned> least;
  const unsigned lanes = shapes.chunk().lanes;
  for (Function *form : vector_forms_of(*call.getCalledFunction())) {
    unsigned vectors = 0;
    bool suits = true;
    for (const auto &[argument, parameter] : zip(call.args(), form->args())) {
      vectors += parameter.getType()->isVectorTy();
      suits &= parameter.getType()->isVectorTy() || shapes.is_uniform(argument);
    }
    const unsigned elements = cast<ScalableVectorType>(form->getReturnType())->getMinNumElements() *
                              (shapes.device().vlen / RISCV::RVVBitsPerBlock);
    const std::tuple work{std::max(elements, lanes), vectors, unsigned(divideCeil(lanes, elements))};
    if (suits && (!best || work < least)) {
      best = {form, elements};
      least = work;
    }
  }
  return best;
}

} // namespace rvx::compiler::lanes
