// Legal when: the loop has no barrier or sub-group function, and is in loop-simplify and LCSSA form. LLVM does the
// rest.
#include "vectorize/prepare/unroll_walks.h"

#include "attributes.h"
#include "ir/primitives.h"
#include "vectorize/analysis/guessed_uniformity.h"
#include "vectorize/chunk.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_loop_instructions = 40;
// With several words in flight, one is taken apart while the next is loaded.
constexpr unsigned word_bytes = 8, words_per_round = 4, max_copies = 16;

/// How often to copy the loop; 0 if it is no such walk, or its trips differ between work-items.
unsigned copies_for(const Loop &loop, ScalarEvolution &evolution, const Uniformity &uniformity) {
  BasicBlock &block = *loop.getHeader();
  const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
  if (loop.getNumBlocks() != 1 || block.size() > max_loop_instructions || !branch || !branch->isConditional() ||
      uniformity.is_divergent(branch->getCondition()))
    return 0;
  unsigned copies = 0;
  for (Instruction &instruction : block) {
    // Loads do not move together past a store.
    if (instruction.mayHaveSideEffects() || primitive_of(instruction))
      return 0;
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || uniformity.is_uniform(load->getPointerOperand()))
      continue;
    const uint64_t bytes = load->getDataLayout().getTypeStoreSize(load->getType());
    // This only chooses the loop, so it may take for granted that an index does not wrap.
    SmallVector<const SCEVPredicate *> assumed;
    const SCEVAddRecExpr *walk =
        evolution.convertSCEVToAddRecWithPredicates(evolution.getSCEV(load->getPointerOperand()), &loop, assumed);
    const auto *step = walk && walk->getLoop() == &loop ? dyn_cast<SCEVConstant>(walk->getOperand(1)) : nullptr;
    if (step && step->getAPInt() == bytes && bytes < word_bytes && isPowerOf2_64(bytes))
      copies = std::max<unsigned>(copies, std::min<uint64_t>(words_per_round * word_bytes / bytes, max_copies));
  }
  const unsigned most_trips = evolution.getSmallConstantMaxTripCount(&loop);
  return most_trips != 0 && most_trips <= copies ? 0 : copies;
}

} // namespace

bool unroll_walks(Function &function, FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  SmallVector<std::pair<Loop *, unsigned>> walks;
  const Uniformity uniformity = guess_uniformity(function);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->isLoopSimplifyForm() && loop->getOutermostLoop()->isRecursivelyLCSSAForm(dominators, loops))
      if (const unsigned copies = copies_for(*loop, evolution, uniformity))
        walks.emplace_back(loop, copies);

  bool changed = false;
  OptimizationRemarkEmitter remarks(&function);
  for (const auto &[loop, copies] : walks) {
    const unsigned trips = evolution.getSmallConstantTripCount(loop);
    UnrollLoopOptions options{};
    options.Count = copies;
    options.Runtime = trips == 0 || trips % copies != 0;
    options.AllowExpensiveTripCount = true;
    Loop *remainder = nullptr;
    const LoopUnrollResult result =
        UnrollLoop(loop, options, &loops, &evolution, &dominators, &analyses.getResult<AssumptionAnalysis>(function),
                   &analyses.getResult<TargetIRAnalysis>(function), &remarks, true, &remainder);
    changed |= result != LoopUnrollResult::Unmodified;
    if (result != LoopUnrollResult::PartiallyUnrolled)
      continue;
    Constant *count = ConstantInt::get(Type::getInt32Ty(function.getContext()), copies);
    add_loop_hint(*loop->getLoopLatch()->getTerminator(), unrolled_hint, count);
    if (remainder) {
      add_loop_hint(*remainder->getLoopLatch()->getTerminator(), remainder_hint, count);
      remainder->getLoopLatch()->getTerminator()->setMetadata(loop_number_metadata, nullptr);
    }
  }
  return changed;
}

} // namespace rvx::compiler::lanes
