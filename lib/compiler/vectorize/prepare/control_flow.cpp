// Brings control flow into the form that the analyses need, with LLVM's own utilities.
//
// Legal when: every terminator is a branch, a switch, a return or `unreachable`. No instruction with an effect is
// copied or moved. Hints are dropped, together with the metadata whose meaning depends on them.
#include "vectorize/prepare/analyses.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

/// Hints are about one work-item, and would keep dead vectors alive.
void remove_hints(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    instruction.dropDbgRecords();
    // The scopes of `restrict` separate the accesses of one call by one work-item, and only its hint says which call.
    instruction.setMetadata(LLVMContext::MD_alias_scope, nullptr);
    instruction.setMetadata(LLVMContext::MD_noalias, nullptr);
    if (auto *hint = dyn_cast<IntrinsicInst>(&instruction); hint && hint->isAssumeLikeIntrinsic() && hint->use_empty())
      hint->eraseFromParent();
  }
}

} // namespace

void simplify_control_flow(Function &function) {
  remove_hints(function);
  run_pass(LowerSwitchPass(), function);
  for (BasicBlock &block : function)
    ConstantFoldTerminator(&block);
  removeUnreachableBlocks(function);
  run_pass(FixIrreduciblePass(), function);

  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop *loop : to_vector(loops))
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (Loop *loop : loops)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);
  remove_dead_code(function);
}

} // namespace rvx::compiler::lanes
