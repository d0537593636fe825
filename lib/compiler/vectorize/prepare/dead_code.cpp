// Deletes the instructions that nothing needs. LLVM's `dce` would leave cycles of phis, and its `adce` changes the
// control flow.
//
// Legal when: always.
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rvx::compiler::lanes {

void drop_dead_code(Function &function) {
  DenseSet<const Instruction *> live;
  SmallVector<const Instruction *> pending;
  for (const Instruction &instruction : instructions(function))
    if (!wouldInstructionBeTriviallyDead(&instruction) && live.insert(&instruction).second)
      pending.push_back(&instruction);
  while (!pending.empty())
    for (const Value *operand : pending.pop_back_val()->operands())
      if (const auto *needed = dyn_cast<Instruction>(operand); needed && live.insert(needed).second)
        pending.push_back(needed);
  SmallVector<Instruction *> dead;
  for (Instruction &instruction : instructions(function))
    if (!live.contains(&instruction)) {
      instruction.dropAllReferences();
      dead.push_back(&instruction);
    }
  for (Instruction *instruction : dead)
    instruction->eraseFromParent();
}

} // namespace rvx::compiler::lanes
