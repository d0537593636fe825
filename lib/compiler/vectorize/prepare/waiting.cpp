// Loops through which work-items synchronise with each other.
#include "vectorize/prepare/prepare.h"

#include "vectorize/chunk.h"
#include "workgroup/primitives.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using namespace PatternMatch;

constexpr StringLiteral retry_loop_mark = "rvx-retry-loop";

/// `function` and all that it calls.
SmallSetVector<Function *, 8> reachable_from(Function &function) {
  SmallSetVector<Function *, 8> functions;
  functions.insert(&function);
  for (size_t index = 0; index < functions.size(); ++index)
    for (Instruction &instruction : instructions(*functions[index]))
      if (auto *call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction())
        functions.insert(call->getCalledFunction());
  return functions;
}

/// Whether it reads memory in a way that may see what another work-item has just done.
bool is_poll(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return !load->isSimple() && !is_private(load->getPointerOperand());
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction);
}

bool polls(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (!call || !call->getCalledFunction())
    return is_poll(instruction);
  return any_of(reachable_from(*call->getCalledFunction()),
                [](Function *callee) { return any_of(instructions(*callee), is_poll); });
}

Value *without_bitcasts(Value *value) {
  while (isa<BitCastInst>(value))
    value = cast<BitCastInst>(value)->getOperand(0);
  return value;
}

/// Whether the loop repeats only when its one compare-and-swap finds that the value it last saw has changed.
/// Such a loop waits for nobody, unlike one that expects a value of its own choice.
bool is_retry_loop(const Loop &loop) {
  AtomicCmpXchgInst *swap = nullptr;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      if (primitive_of(instruction) && primitive_of(instruction) != Primitive::LocalId)
        return false;
      if (auto *found = dyn_cast<AtomicCmpXchgInst>(&instruction); found && std::exchange(swap, found))
        return false;
    }
  if (!swap || !loop.isInnermost() || !loop.isLoopInvariant(swap->getPointerOperand()))
    return false;

  const auto is_read = [&](Value *value) {
    value = without_bitcasts(value);
    return match(value, m_ExtractValue<0>(m_Specific(swap))) ||
           (isa<LoadInst>(value) && loop.contains(cast<LoadInst>(value)) &&
            cast<LoadInst>(value)->getPointerOperand() == swap->getPointerOperand());
  };
  Value *expected = without_bitcasts(swap->getCompareOperand());
  if (auto *phi = dyn_cast<PHINode>(expected); phi && phi->getParent() == loop.getHeader())
    expected = phi->getIncomingValueForBlock(loop.getLoopLatch());
  if (!is_read(expected))
    return false;

  // Every way back to the header must pass a branch that leaves on success.
  for (BasicBlock *block = loop.getLoopLatch(); block && loop.contains(block); block = block->getSinglePredecessor()) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    if (!branch || !branch->isConditional())
      continue;
    ICmpInst::Predicate predicate = ICmpInst::ICMP_EQ;
    if (match(branch->getCondition(), m_ExtractValue<1>(m_Specific(swap))) ||
        (match(branch->getCondition(),
               m_c_ICmp(predicate, m_ExtractValue<0>(m_Specific(swap)), m_Specific(swap->getCompareOperand()))) &&
         ICmpInst::isEquality(predicate)))
      return !loop.contains(branch->getSuccessor(predicate == ICmpInst::ICMP_EQ ? 0 : 1));
  }
  return false;
}

bool exit_depends_on_poll(const Loop &loop, const DominatorTree &dominators) {
  SmallVector<const Instruction *> pending;
  SmallPtrSet<const Instruction *, 16> dependent;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      // All lanes come to a barrier in every round, so none is left waiting for its turn.
      if (primitive_of(instruction) == Primitive::Barrier && dominators.dominates(block, loop.getLoopLatch()))
        return false;
      if (polls(instruction))
        pending.push_back(&instruction);
    }
  bool steers = false, writes_private = false;
  const auto add_all = [&](function_ref<bool(const Instruction &)> chosen) {
    for (BasicBlock *block : loop.blocks())
      for (Instruction &instruction : *block)
        if (chosen(instruction))
          pending.push_back(&instruction);
  };
  const auto writes_own_memory = [](const Instruction &instruction) {
    const auto *store = dyn_cast<StoreInst>(&instruction);
    return store ? store->getPointerAddressSpace() == PrivateSpace
                 : isa<CallInst>(instruction) && instruction.mayWriteToMemory();
  };
  while (!pending.empty()) {
    const Instruction *instruction = pending.pop_back_val();
    if (!loop.contains(instruction) || !dependent.insert(instruction).second)
      continue;
    if (instruction->isTerminator() && loop.isLoopExiting(instruction->getParent()))
      return true;
    for (const User *user : instruction->users())
      pending.push_back(cast<Instruction>(user));
    if (instruction->isTerminator() && !std::exchange(steers, true))
      add_all([&](const Instruction &other) {
        const BasicBlock *block = other.getParent();
        return isa<PHINode>(other) ? block != loop.getHeader()
                                   : (other.isTerminator() || writes_own_memory(other)) &&
                                         !dominators.dominates(block, loop.getLoopLatch());
      });
    if (writes_own_memory(*instruction) && !std::exchange(writes_private, true))
      add_all([](const Instruction &other) {
        return isa<LoadInst>(other) && cast<LoadInst>(other).getPointerAddressSpace() == PrivateSpace;
      });
  }
  return false;
}

} // namespace

SmallVector<Function *> outline_retry_loops(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<SmallVector<BasicBlock *>> regions;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (is_retry_loop(*loop)) {
      regions.emplace_back(loop->getBlocks());
      for (BasicBlock *block : loop->blocks())
        for (Instruction &instruction : make_early_inc_range(*block))
          if (primitive_of(instruction))
            instruction.moveBefore(loop->getLoopPreheader()->getTerminator());
    }
  SmallVector<Function *> outlined;
  for (const auto &region : regions)
    if (Function *body = CodeExtractor(region).extractCodeRegion(CodeExtractorAnalysisCache(function))) {
      body->addFnAttr(retry_loop_mark);
      body->removeFnAttr(Attribute::NoInline);
      outlined.push_back(body);
    }
  return outlined;
}

bool may_wait_for_work_item(Function &function) {
  for (Function *callee : reachable_from(function)) {
    if (callee->isDeclaration() || callee->hasFnAttribute(retry_loop_mark))
      continue;
    DominatorTree dominators(*callee);
    LoopInfo loops(dominators);
    for (Loop *loop : loops.getLoopsInPreorder()) {
      const auto block_polls = [](BasicBlock *block) { return any_of(*block, polls); };
      if (any_of(loop->blocks(), block_polls) &&
          (!loop->getLoopLatch() || (!is_retry_loop(*loop) && exit_depends_on_poll(*loop, dominators))))
        return true;
    }
  }
  return false;
}

} // namespace rvx::compiler::lanes
