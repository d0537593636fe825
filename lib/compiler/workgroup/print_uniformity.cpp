#include "ir/primitives.h"
#include "workgroup/regions.h"
#include "workgroup/uniformity.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace rvx::compiler {

void print_group_uniformity(raw_ostream &out, Function &function) {
  const SmallVector<CallInst *> barriers = calls_of(function, Primitive::Barrier);
  isolate_sync_points(function, barriers);
  const GroupUniformity uniformity(function, barriers);
  out << "group uniformity of " << function.getName() << ":\n";
  for (const Instruction &instruction : instructions(function))
    if (!instruction.getType()->isVoidTy())
      out << "  " << instruction.getNameOrAsOperand()
          << (uniformity.is_uniform(instruction) ? ": uniform\n" : ": divergent\n");
  out << (uniformity.may_return_early() ? "  some may return early\n" : "  none returns early\n");
}

} // namespace rvx::compiler
