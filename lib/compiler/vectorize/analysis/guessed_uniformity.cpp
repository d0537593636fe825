#include "vectorize/analysis/guessed_uniformity.h"

#include "ir/primitives.h"

using namespace llvm;

namespace rvx::compiler::lanes {

Uniformity guess_uniformity(Function &function) {
  const auto is_source = [](const Instruction &instruction) {
    return primitive_of(instruction) || isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
  };
  return Uniformity(function, {is_source});
}

} // namespace rvx::compiler::lanes
