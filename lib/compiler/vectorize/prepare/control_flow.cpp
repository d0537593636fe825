// What simplify-control-flow needs besides LLVM's own passes.
//
// Legal when: always. Hints are dropped together with the metadata whose meaning depends on them.
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rvx::compiler::lanes {

// A hint is about one work-item, and would keep dead vectors alive.
void drop_hints(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    instruction.dropDbgRecords();
    // The scopes of `restrict` separate the accesses of one call by one work-item, and only its hint says which call.
    instruction.setMetadata(LLVMContext::MD_alias_scope, nullptr);
    instruction.setMetadata(LLVMContext::MD_noalias, nullptr);
    if (auto *hint = dyn_cast<IntrinsicInst>(&instruction); hint && hint->isAssumeLikeIntrinsic() && hint->use_empty())
      hint->eraseFromParent();
  }
}

void fold_branches(Function &function) {
  for (BasicBlock &block : function)
    ConstantFoldTerminator(&block);
  removeUnreachableBlocks(function);
}

} // namespace rvx::compiler::lanes
