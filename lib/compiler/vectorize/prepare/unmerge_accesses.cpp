// The optimiser merges `c ? a[i] : b[j]` into one access at a chosen address, and does the same for stores on both
// sides of a branch. For lanes that turns two contiguous accesses into a gather, so this takes them apart again.
//
// Legal when: each work-item runs exactly one of the copies, at the address that it would have chosen. So a select must
// have a scalar condition, which is frozen before it is branched on. An access moves up into the predecessors of a phi
// only if that is no loop header, and nothing before the access in its block has side effects or reads mutable memory.
#include "ir/primitives.h"
#include "vectorize/analysis/guessed_uniformity.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_depth = 8;
constexpr unsigned max_sides = 3;

class Unmerger {
public:
  Unmerger(Function &function, const LoopInfo &loops) : uniformity_(guess_uniformity(function)) {
    for (const Loop *loop : loops.getLoopsInPreorder())
      for (const PHINode &phi : loop->getHeader()->phis())
        inductions_.insert(&phi);
  }

  void unmerge(Instruction &access) {
    merge_ = nullptr;
    chain_.clear();
    Value *address = getLoadStorePointerOperand(&access);
    if (!find_merge(address, 0) || !merge_)
      return;
    if (auto *select = dyn_cast<SelectInst>(merge_))
      split_select(access, *select);
    else
      split_phi(access, *cast<PHINode>(merge_));
  }

private:
  static bool is_step(const Value *value) { return isa<GetElementPtrInst, CastInst, BinaryOperator>(value); }

  /// Whether it is arithmetic on ids and uniform values, and so probably affine.
  bool is_regular(const Value *value, unsigned depth = 0) const {
    if (uniformity_.is_uniform(value) || primitive_of(*value) == Primitive::LocalId || inductions_.contains(value))
      return true;
    return depth < max_depth && (is_step(value) || isa<ICmpInst>(value)) &&
           all_of(cast<User>(value)->operands(), [&](const Value *operand) { return is_regular(operand, depth + 1); });
  }

  /// Whether the value would be regular but for one phi or select. Fills in `merge_` and `chain_`.
  bool find_merge(Value *value, unsigned depth) {
    auto *instruction = dyn_cast<Instruction>(value);
    const auto are_regular = [&](auto &&values) {
      return all_of(values, [&](Value *side) { return is_regular(side); });
    };
    if (isa<PHINode>(value) && !inductions_.contains(value)) {
      if ((merge_ && merge_ != value) || instruction->getNumOperands() > max_sides || instruction->getNumOperands() < 2)
        return uniformity_.is_uniform(value);
      merge_ = instruction;
      return are_regular(instruction->operand_values());
    }
    if (isa<SelectInst>(value) && !is_regular(instruction->getOperand(0))) {
      if ((merge_ && merge_ != value) || instruction->getOperand(0)->getType()->isVectorTy())
        return false;
      merge_ = instruction;
      return are_regular(drop_begin(instruction->operand_values()));
    }
    if (!is_step(value) || !instruction || instruction->isIntDivRem() || depth == max_depth)
      return is_regular(value);
    if (!all_of(instruction->operand_values(), [&](Value *operand) { return find_merge(operand, depth + 1); }))
      return false;
    if (any_of(instruction->operand_values(),
               [&](Value *operand) { return operand == merge_ || chain_.contains(dyn_cast<Instruction>(operand)); }))
      chain_.insert(instruction);
    return true;
  }

  Instruction *copy_access(Instruction &access, Instruction *before, DenseMap<Value *, Value *> map) {
    Instruction *copy = nullptr;
    SmallVector<Instruction *> originals(chain_.getArrayRef());
    originals.push_back(&access);
    for (Instruction *original : originals) {
      map[original] = copy = original->clone();
      copy->insertBefore(before->getIterator());
      uniformity_.mark_divergent(*copy);
      for (Use &use : copy->operands())
        if (Value *replacement = map.lookup(use.get()))
          use.set(replacement);
    }
    return copy;
  }

  void replace(Instruction &access, BasicBlock &join, ArrayRef<Instruction *> copies) {
    if (isa<LoadInst>(access)) {
      PHINode *loaded = PHINode::Create(access.getType(), copies.size(), "", join.begin());
      for (Instruction *copy : copies)
        loaded->addIncoming(copy, copy->getParent());
      uniformity_.mark_divergent(*loaded);
      access.replaceAllUsesWith(loaded);
    }
    uniformity_.forget(access);
    access.eraseFromParent();
  }

  void split_select(Instruction &access, SelectInst &select) {
    Instruction *if_true = nullptr, *if_false = nullptr;
    SplitBlockAndInsertIfThenElse(new FreezeInst(select.getCondition(), "", access.getIterator()), &access, &if_true,
                                  &if_false);
    replace(access, *access.getParent(),
            {copy_access(access, if_true, {{&select, select.getTrueValue()}}),
             copy_access(access, if_false, {{&select, select.getFalseValue()}})});
  }

  void split_phi(Instruction &access, PHINode &phi) {
    BasicBlock *join = phi.getParent();
    if (access.getParent() != join)
      return;
    // All that comes before the access moves with it, so it must be the address and nothing that touches memory.
    SetVector<Instruction *> needed;
    for (Instruction &earlier : make_range(join->getFirstNonPHIIt(), access.getIterator())) {
      if (earlier.mayHaveSideEffects() ||
          (earlier.mayReadFromMemory() && !earlier.hasMetadata(LLVMContext::MD_invariant_load)))
        return;
      needed.insert(&earlier);
    }
    chain_ = needed;
    SmallVector<Instruction *> copies;
    for (BasicBlock *from : to_vector(phi.blocks())) {
      DenseMap<Value *, Value *> sides;
      for (PHINode &each : join->phis())
        sides[&each] = each.getIncomingValueForBlock(from);
      BasicBlock *edge = from->getSingleSuccessor() ? from : SplitBlockPredecessors(join, from, ".side");
      copies.push_back(copy_access(access, edge->getTerminator(), sides));
    }
    replace(access, *join, copies);
  }

  Uniformity uniformity_;
  SmallPtrSet<const Value *, 16> inductions_;
  Instruction *merge_ = nullptr;   ///< the phi or select that chooses the address
  SetVector<Instruction *> chain_; ///< what leads from there to the access, and is copied with it
};

} // namespace

void unmerge_accesses(Function &function, Analyses &analyses) {
  Unmerger unmerger(function, analyses.getResult<LoopAnalysis>(function));
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
    if (isa<LoadInst, StoreInst>(instruction))
      unmerger.unmerge(*instruction);
  drop_dead_code(function);
}

} // namespace rvx::compiler::lanes
