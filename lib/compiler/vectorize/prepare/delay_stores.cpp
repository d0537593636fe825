// Moves the stores of a block below the loads that lie among them, so that neighbouring accesses can move together.
//
// Legal when: from the first store to the last there is no other side effect, and no volatile or atomic access. The
// stores keep their order. Each load that a store passes is invariant, or lies a constant distance from that store
// relative to their bases. For one base, that distance shows that they do not overlap. For two, a test at run time
// does, and the original order runs if it fails.
#include "vectorize/chunk.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_stores = 64;
constexpr uint64_t max_distance = 1024;

/// A block's stores, and how far apart each pair of buffers must start for them to pass the loads among them.
struct StoreRun {
  Instruction *start = nullptr; ///< the first of the loads that lead up to the first store, or that store
  SmallVector<StoreInst *> stores;
  MapVector<std::pair<Value *, Value *>, uint64_t> distances;

  /// Records what it takes for `store` to move below `load`. False if no test could allow that.
  bool note(LoadInst &load, StoreInst &store, ScalarEvolution &evolution) {
    const SCEV *read = evolution.getSCEV(load.getPointerOperand()),
               *written = evolution.getSCEV(store.getPointerOperand());
    const auto *source = dyn_cast<SCEVUnknown>(evolution.getPointerBase(read));
    const auto *target = dyn_cast<SCEVUnknown>(evolution.getPointerBase(written));
    const auto *offset = dyn_cast<SCEVConstant>(
        evolution.getMinusSCEV(evolution.removePointerBase(read), evolution.removePointerBase(written)));
    if (!source || !target || !offset || offset->getAPInt().abs().ugt(max_distance))
      return false;
    const DataLayout &layout = load.getDataLayout();
    const uint64_t apart = offset->getAPInt().abs().getZExtValue();
    const uint64_t size =
        std::max(layout.getTypeStoreSize(load.getType()), layout.getTypeStoreSize(getLoadStoreType(&store)));
    if (source == target)
      return apart >= size;
    for (const SCEVUnknown *base : {source, target})
      if (auto *defined = dyn_cast<Instruction>(base->getValue());
          defined && defined->getParent() == load.getParent() && !defined->comesBefore(start))
        return false;
    uint64_t &distance = distances[{source->getValue(), target->getValue()}];
    distance = std::max(distance, apart + size);
    return true;
  }
};

std::optional<StoreRun> find_store_run(BasicBlock &block, ScalarEvolution &evolution) {
  StoreRun run;
  for (Instruction &instruction : block)
    if (auto *store = dyn_cast<StoreInst>(&instruction))
      run.stores.push_back(store);
  if (run.stores.size() < 2 || run.stores.size() > max_stores)
    return std::nullopt;
  run.start = run.stores.front();
  for (Instruction *earlier = run.start->getPrevNode();
       earlier && !earlier->mayHaveSideEffects() && !isa<AllocaInst>(earlier); earlier = earlier->getPrevNode())
    if (isa<LoadInst>(earlier) && !earlier->getType()->isPointerTy() &&
        !earlier->hasMetadata(LLVMContext::MD_invariant_load))
      run.start = earlier;
  for (Instruction &instruction : make_range(run.start->getIterator(), std::next(run.stores.back()->getIterator()))) {
    if (!isa<LoadInst, StoreInst>(instruction) ? instruction.mayReadOrWriteMemory() || instruction.mayHaveSideEffects()
                                               : instruction.isVolatile() || instruction.isAtomic())
      return std::nullopt;
    if (auto *load = dyn_cast<LoadInst>(&instruction); load && !load->hasMetadata(LLVMContext::MD_invariant_load))
      for (StoreInst *store : run.stores)
        if (store->comesBefore(load) && !run.note(*load, *store, evolution))
          return std::nullopt;
  }
  return run.distances.empty() ? std::nullopt : std::optional(std::move(run));
}

Value *are_apart(const StoreRun &run) {
  IRBuilder<> builder(run.start);
  Value *apart = builder.getTrue();
  for (const auto &[buffers, distance] : run.distances) {
    Type *type = run.start->getDataLayout().getIntPtrType(buffers.first->getType());
    Value *source = builder.CreatePtrToInt(buffers.first, type);
    Value *gap = builder.CreateSub(source, builder.CreatePtrToInt(buffers.second, type));
    // |gap| >= distance, as one unsigned comparison.
    Value *shifted = builder.CreateAdd(gap, ConstantInt::get(type, distance));
    apart = builder.CreateAnd(builder.CreateICmpUGE(shifted, ConstantInt::get(type, 2 * distance)), apart);
  }
  return apart;
}

void delay(const StoreRun &run, Value *apart) {
  BasicBlock *before = run.stores.front()->getParent();
  BasicBlock *delayed = before->splitBasicBlock(run.start, "stores.delayed");
  BasicBlock *after = delayed->splitBasicBlock(run.stores.back()->getNextNode(), "stores.done");
  ValueToValueMapTy map;
  BasicBlock *in_order = CloneBasicBlock(delayed, map, ".in_order", before->getParent());
  remapInstructionsInBlocks({in_order}, map);
  for (Instruction &value : *delayed)
    if (value.isUsedOutsideOfBlock(delayed)) {
      PHINode *either = PHINode::Create(value.getType(), 2, "", after->begin());
      value.replaceUsesOutsideBlock(either, delayed);
      either->addIncoming(&value, delayed);
      either->addIncoming(map[&value], in_order);
    }
  for (StoreInst *store : run.stores)
    store->moveBefore(delayed->getTerminator()->getIterator());

  before->getTerminator()->eraseFromParent();
  IRBuilder<>(before).CreateCondBr(apart, delayed, in_order, likely_branch_weights(before->getContext()));
}

} // namespace

void delay_stores(Function &function, Analyses &analyses) {
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  SmallVector<StoreRun, 1> runs;
  for (BasicBlock &block : function)
    if (auto run = find_store_run(block, evolution))
      runs.push_back(std::move(*run));
  // All tests come first, since one run may define the buffer that another asks about.
  const SmallVector<Value *> tests = to_vector(map_range(runs, are_apart));
  for (const auto &[run, test] : zip(runs, tests))
    delay(run, test);
}

} // namespace rvx::compiler::lanes
