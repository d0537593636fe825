// To save an operation on one path, the optimiser computes a value on every path and joins the copies in a phi. Where
// lanes take different paths that phi would count as varying, and so would each address made of it.
//
// Legal when: every incoming value is the same arithmetic on the same operands, which dominate the join. Each path has
// thus done that arithmetic already, so it cannot trap. The result keeps only the flags that all the copies have.
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_depth = 4;

/// If all `copies` are the same arithmetic on values that dominate `join`, does it once more at `place`. Else null.
Value *recompute(ArrayRef<Value *> copies, BasicBlock &join, BasicBlock::iterator place,
                 const DominatorTree &dominators, unsigned depth = 0) {
  auto *first = dyn_cast<Instruction>(copies.front());
  if (all_equal(copies) && (!first || dominators.properlyDominates(first->getParent(), &join)))
    return copies.front();
  const auto is_like_first = [&](Value *copy) {
    return isa<CastInst, BinaryOperator, GetElementPtrInst>(copy) && first->isSameOperationAs(cast<Instruction>(copy));
  };
  if (!first || depth == max_depth || !all_of(copies, is_like_first))
    return nullptr;
  SmallVector<Value *> operands;
  for (unsigned index = 0; index < first->getNumOperands(); ++index) {
    const auto operand_of = [&](Value *copy) { return cast<Instruction>(copy)->getOperand(index); };
    if (!operands.emplace_back(recompute(to_vector(map_range(copies, operand_of)), join, place, dominators, depth + 1)))
      return nullptr;
  }
  Instruction *shared = first->clone();
  for (auto [use, operand] : zip(shared->operands(), operands))
    use.set(operand);
  for (Value *copy : copies)
    shared->andIRFlags(copy);
  shared->insertBefore(place);
  return shared;
}

} // namespace

void fold_equal_phis(Function &function, Analyses &analyses) {
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  for (BasicBlock *join : ReversePostOrderTraversal(&function)) {
    const BasicBlock::iterator place = join->getFirstInsertionPt();
    for (PHINode &phi : join->phis())
      if (phi.getNumIncomingValues() > 1 && phi.getType()->isIntOrPtrTy())
        if (Value *shared = recompute(SmallVector<Value *>(phi.incoming_values()), *join, place, dominators))
          phi.replaceAllUsesWith(shared);
  }
  drop_dead_code(function);
}

} // namespace rvx::compiler::lanes
