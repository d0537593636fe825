// Replaces the loads that merged rows make from one address by one, and orders the block so that each is used up soon.
//
// Legal when: the block has no effect but plain stores, and no row loads after it has stored. All stores can then go
// last, in their order: a store passes only the loads of other rows, which are other work-items, so that they do not
// read what it writes. Before the stores, memory does not change, and any order that keeps the operands first will do.
#include "vectorize/prepare/share_row_loads.h"

#include "attributes.h"
#include "vectorize/analysis/polynomials.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Constants.h>

#include <map>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

/// Empty for what all rows share.
std::optional<unsigned> row_of(const Instruction &instruction) {
  const MDNode *tag = instruction.getMetadata(row_metadata);
  return tag ? std::optional<unsigned>(mdconst::extract<ConstantInt>(tag->getOperand(1))->getZExtValue())
             : std::nullopt;
}

auto body_of(BasicBlock &block) { return make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator()); }

bool loads_before_it_stores(BasicBlock &block) {
  SmallSetVector<unsigned, 8> have_stored;
  for (const Instruction &instruction : body_of(block)) {
    const std::optional<unsigned> row = row_of(instruction);
    if (const auto *store = dyn_cast<StoreInst>(&instruction); store && store->isSimple() && row)
      have_stored.insert(*row);
    else if (instruction.mayHaveSideEffects() || isa<AllocaInst>(instruction) ||
             (instruction.mayReadFromMemory() && !instruction.hasMetadata(LLVMContext::MD_invariant_load) &&
              (row ? have_stored.contains(*row) : !have_stored.empty())))
      return false;
  }
  return true;
}

/// Replaces each load of a row by the first that has the same type and key. Tells whether there was any.
template <typename Key>
bool merge_loads_by(BasicBlock &block, function_ref<Key(Value *address)> key_of) {
  std::map<std::pair<Type *, Key>, LoadInst *> first;
  SmallVector<std::pair<LoadInst *, LoadInst *>> repeats;
  for (Instruction &instruction : block)
    if (auto *load = dyn_cast<LoadInst>(&instruction); load && row_of(*load))
      if (const auto [entry, is_new] = first.try_emplace({load->getType(), key_of(load->getPointerOperand())}, load);
          !is_new)
        repeats.emplace_back(load, entry->second);
  for (const auto &[load, earlier] : repeats) {
    earlier->dropPoisonGeneratingMetadata();
    load->replaceAllUsesWith(earlier);
    load->eraseFromParent();
  }
  return !repeats.empty();
}

/// SCEV knows more about ranges, and so about clamps. Polynomials see through products.
bool merge_equal_loads(BasicBlock &block, ScalarEvolution &evolution) {
  const bool merged = merge_loads_by<const SCEV *>(block, [&](Value *address) { return evolution.getSCEV(address); });
  Polynomials polynomials;
  return merge_loads_by<Polynomials::Polynomial>(block, [&](Value *address) { return polynomials.of(address); }) ||
         merged;
}

/// Goes through the rows one after the other, but lets each row use a loaded value as soon as it can.
class Sorter {
public:
  explicit Sorter(BasicBlock &block) {
    for (Instruction &instruction : body_of(block)) {
      (isa<StoreInst>(instruction) ? stores_ : by_row_[row_of(instruction)]).push_back(&instruction);
      waiting_.insert(&instruction);
    }
    for (const auto &[row, instructions] : by_row_)
      for (Instruction *instruction : instructions)
        place(*instruction);
    for (Instruction *store : stores_)
      place(*store);
  }

private:
  bool is_waiting(Value *value) const { return isa<Instruction>(value) && waiting_.contains(cast<Instruction>(value)); }

  void place(Instruction &instruction) {
    for (Value *operand : instruction.operands())
      if (is_waiting(operand))
        place(*cast<Instruction>(operand));
    if (!waiting_.erase(&instruction))
      return;
    instruction.moveBefore(instruction.getParent()->getTerminator()->getIterator());
    for (User *user : instruction.users())
      if (auto *next = cast<Instruction>(user);
          is_waiting(next) && !next->mayReadOrWriteMemory() &&
          none_of(next->operand_values(), [&](Value *operand) { return is_waiting(operand); }))
        place(*next);
  }

  std::map<std::optional<unsigned>, SmallVector<Instruction *>> by_row_;
  SmallVector<Instruction *> stores_;
  SmallPtrSet<Instruction *, 32> waiting_;
};

} // namespace

void share_row_loads(Function &function, FunctionAnalysisManager &analyses) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  bool changed = false;
  for (BasicBlock &block : function)
    if (!loops.getLoopFor(&block) && loads_before_it_stores(block) &&
        merge_equal_loads(block, analyses.getResult<ScalarEvolutionAnalysis>(function))) {
      const Sorter sorted(block);
      changed = true;
    }
  // A row now uses values that are tagged as another's, so skew-rows must not rebuild one row from another by the tags.
  if (changed)
    for (BasicBlock &block : function)
      for (Instruction &instruction : block)
        instruction.setMetadata(row_metadata, nullptr);
}

} // namespace rvx::compiler::lanes
