// Forwards a store to the next iteration's load, as in `x[i] = f(x[i - 1])`. In lanes such a load is often strided.
// LLVM's own pass for this runs too late for the vectoriser, and adds tests at run time that differ between lanes.
//
// Legal when:
// - The loop is one block, and has no side effect but plain stores, so each iteration does both accesses.
// - The store's address is the load's in the next iteration, and in one iteration the two do not overlap.
// - No other store of the loop can write to the load's object.
// Both addresses lie in one object. If no object has more than 4 GiB, their low 32 bits are enough to compare them,
// so it does not matter whether an int index might wrap.
#include "optimize/recurrences.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Each load is compared with each store.
constexpr size_t max_stores = 16;

class LoopForwarder {
public:
  LoopForwarder(Loop &loop, ScalarEvolution &evolution, AAResults &aliasing, unsigned offset_bits)
      : loop_(loop), block_(*loop.getHeader()), evolution_(evolution), aliasing_(aliasing), offset_bits_(offset_bits) {}

  bool run() {
    for (Instruction &instruction : block_)
      if (auto *store = dyn_cast<StoreInst>(&instruction); store && store->isSimple())
        stores_.push_back(store);
      else if (instruction.mayHaveSideEffects())
        return false;
    if (stores_.empty() || stores_.size() > max_stores)
      return false;
    SmallVector<std::pair<LoadInst *, StoreInst *>> pairs;
    for (Instruction &instruction : block_)
      if (auto *load = dyn_cast<LoadInst>(&instruction); load && load->isSimple())
        if (StoreInst *store = only_store_to(*load);
            store && feeds_next_iteration(*store, *load) && is_computable_before(load->getPointerOperand()))
          pairs.emplace_back(load, store);
    for (const auto &[load, store] : pairs)
      forward(*store, *load);
    return !pairs.empty();
  }

private:
  StoreInst *only_store_to(LoadInst &load) const {
    const auto anywhere = [](const Instruction *access) {
      return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(access));
    };
    SmallVector<StoreInst *> writers(stores_);
    erase_if(writers, [&](StoreInst *store) { return aliasing_.isNoAlias(anywhere(store), anywhere(&load)); });
    return writers.size() == 1 ? writers.front() : nullptr;
  }

  bool feeds_next_iteration(StoreInst &store, LoadInst &load) const {
    const SCEV *read = evolution_.getSCEV(load.getPointerOperand()),
               *written = evolution_.getSCEV(store.getPointerOperand()), *base = evolution_.getPointerBase(read);
    if (load.getType() != store.getValueOperand()->getType() || base != evolution_.getPointerBase(written) ||
        !evolution_.isLoopInvariant(base, &loop_))
      return false;
    const auto offset_of = [&](const SCEV *address) {
      return evolution_.getTruncateOrZeroExtend(evolution_.removePointerBase(address),
                                                IntegerType::get(load.getContext(), offset_bits_));
    };
    const auto *walk = dyn_cast<SCEVAddRecExpr>(offset_of(read));
    const auto *step =
        walk && walk->getLoop() == &loop_ ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_)) : nullptr;
    return step && step->getAPInt().abs().uge(load.getDataLayout().getTypeStoreSize(load.getType())) &&
           evolution_.getMinusSCEV(offset_of(written), walk) == step;
  }

  bool is_computable_before(Value *value, unsigned depth = 0) const {
    constexpr unsigned max_depth = 8;
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !loop_.contains(instruction) || isa<PHINode>(instruction))
      return true;
    return depth < max_depth && isa<BinaryOperator, CastInst, GetElementPtrInst>(instruction) &&
           all_of(
               instruction->operand_values(), [&](Value *operand) { return is_computable_before(operand, depth + 1); });
  }

  /// Its value in the first iteration, computed in the preheader.
  Value *first_value(Value *value) const {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !loop_.contains(instruction))
      return value;
    if (auto *phi = dyn_cast<PHINode>(instruction))
      return phi->getIncomingValueForBlock(loop_.getLoopPreheader());
    Instruction *copy = instruction->clone();
    for (Use &operand : copy->operands())
      operand = first_value(operand);
    copy->insertBefore(loop_.getLoopPreheader()->getTerminator()->getIterator());
    return copy;
  }

  void forward(StoreInst &store, LoadInst &load) const {
    PHINode *carried = PHINode::Create(load.getType(), 2, "carried", block_.begin());
    carried->addIncoming(first_value(&load), loop_.getLoopPreheader());
    carried->addIncoming(store.getValueOperand(), &block_);
    load.replaceAllUsesWith(carried);
    load.eraseFromParent();
  }

  Loop &loop_;
  BasicBlock &block_;
  ScalarEvolution &evolution_;
  AAResults &aliasing_;
  const unsigned offset_bits_;
  SmallVector<StoreInst *> stores_;
};

} // namespace

bool forward_recurrences(Function &function, FunctionAnalysisManager &analyses, const Target &target) {
  const unsigned offset_bits = target.max_buffer_bytes <= uint64_t{1} << 32 ? 32 : 64;
  bool changed = false;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (loop->getNumBlocks() == 1 && loop->getLoopPreheader())
      changed |= LoopForwarder(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function),
                               analyses.getResult<AAManager>(function), offset_bits)
                     .run();
  return changed;
}

} // namespace rvx::compiler
