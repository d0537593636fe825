#include "vectorize/prepare/analyses.h"

#include "ir/primitives.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rvx::compiler::lanes {

void register_analyses(FunctionAnalysisManager &manager) {
  manager.registerPass([] { return PassInstrumentationAnalysis(); });
  manager.registerPass([] { return AssumptionAnalysis(); });
  manager.registerPass([] { return CycleAnalysis(); });
  manager.registerPass([] { return DominatorTreeAnalysis(); });
  manager.registerPass([] { return LazyValueAnalysis(); });
  manager.registerPass([] { return LoopAnalysis(); });
  manager.registerPass([] { return TargetIRAnalysis(); });
  manager.registerPass([] { return TargetLibraryAnalysis(); });
}

void remove_dead_code(Function &function) {
  // Marking what is needed also finds cycles of dead phis.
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

Uniformity guess_uniformity(Function &function) {
  return Uniformity(function, {.is_source = [](const Instruction &instruction) {
                      return primitive_of(instruction) ||
                             isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
                    }});
}

} // namespace rvx::compiler::lanes
