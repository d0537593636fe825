// Moves the stores of a block below the loads that lie among them, so that neighbouring accesses can move together.
//
// Legal when: from the first store to the last there is no other side effect, and no volatile or atomic access. The
// stores keep their order. Each load that a store passes is invariant, or lies a constant distance from that store
// relative to their bases. For one base, that distance shows that they do not overlap. For two, a test at run time
// does, and the original order runs if it fails.
#include "vectorize/analysis/walks.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_stores = 64;
constexpr uint64_t max_distance = 1024;

/// A block's stores, and how far apart each pair of buffers must start for them to pass the loads among them.
struct Stretch {
  Instruction *start = nullptr; ///< the first of the loads that lead up to the first store, or that store
  SmallVector<StoreInst *> stores;
  MapVector<std::pair<Value *, Value *>, uint64_t> distances;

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

std::optional<Stretch> find_stretch(BasicBlock &block, ScalarEvolution &evolution) {
  Stretch stretch;
  for (Instruction &instruction : block)
    if (auto *store = dyn_cast<StoreInst>(&instruction))
      stretch.stores.push_back(store);
  if (stretch.stores.size() < 2 || stretch.stores.size() > max_stores)
    return std::nullopt;
  stretch.start = stretch.stores.front();
  for (Instruction *earlier = stretch.start->getPrevNode();
       earlier && !earlier->mayHaveSideEffects() && !isa<AllocaInst>(earlier); earlier = earlier->getPrevNode())
    if (isa<LoadInst>(earlier) && !earlier->getType()->isPointerTy() &&
        !earlier->hasMetadata(LLVMContext::MD_invariant_load))
      stretch.start = earlier;
  for (Instruction &instruction :
       make_range(stretch.start->getIterator(), std::next(stretch.stores.back()->getIterator()))) {
    if (!isa<LoadInst, StoreInst>(instruction) ? instruction.mayReadOrWriteMemory() || instruction.mayHaveSideEffects()
                                               : instruction.isVolatile() || instruction.isAtomic())
      return std::nullopt;
    if (auto *load = dyn_cast<LoadInst>(&instruction); load && !load->hasMetadata(LLVMContext::MD_invariant_load))
      for (StoreInst *store : stretch.stores)
        if (store->comesBefore(load) && !stretch.note(*load, *store, evolution))
          return std::nullopt;
  }
  return stretch.distances.empty() ? std::nullopt : std::optional(std::move(stretch));
}

Value *are_apart(const Stretch &stretch) {
  IRBuilder<> builder(stretch.start);
  Value *apart = builder.getTrue();
  for (const auto &[buffers, distance] : stretch.distances) {
    Value *source = builder.CreatePtrToInt(buffers.first, builder.getInt64Ty());
    Value *gap = builder.CreateSub(source, builder.CreatePtrToInt(buffers.second, builder.getInt64Ty()));
    apart = builder.CreateAnd(
        builder.CreateICmpUGE(builder.CreateAdd(gap, builder.getInt64(distance)), builder.getInt64(2 * distance)),
        apart);
  }
  return apart;
}

void delay(const Stretch &stretch, Value *apart) {
  BasicBlock *before = stretch.stores.front()->getParent();
  BasicBlock *delayed = before->splitBasicBlock(stretch.start, "stores.delayed");
  BasicBlock *after = delayed->splitBasicBlock(stretch.stores.back()->getNextNode(), "stores.done");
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
  for (StoreInst *store : stretch.stores)
    store->moveBefore(delayed->getTerminator()->getIterator());

  before->getTerminator()->eraseFromParent();
  IRBuilder<>(before).CreateCondBr(apart, delayed, in_order,
                                   MDBuilder(before->getContext()).createBranchWeights(200, 1));
}

} // namespace

void delay_stores(Function &function) {
  SmallVector<Stretch, 1> stretches;
  {
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    Evolution evolution(function, dominators, loops);
    for (BasicBlock &block : function)
      if (auto stretch = find_stretch(block, evolution.scalars))
        stretches.push_back(std::move(*stretch));
  }
  // All tests come first, since a stretch may define the buffer that another asks about.
  const SmallVector<Value *> tests = to_vector(map_range(stretches, are_apart));
  for (const auto &[stretch, test] : zip(stretches, tests))
    delay(stretch, test);
}

} // namespace rvx::compiler::lanes
