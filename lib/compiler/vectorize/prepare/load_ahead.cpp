// A list that is stored by columns has each iteration's entries on another cache line, far from the last. A prefetcher
// for streams does not follow that, and if the entries are indices, all else in the iteration waits for them. So the
// loop decides at its top whether it will go on, and if so loads the next entry then:
//
//   for (k = 0; k < n; ++k)              for (k = 0, next = list[i]; k < n; ++k) {
//     use(x[list[k * stride + i]]);  =>    j = next; if (k + 1 < n) next = list[(k + 1) * stride + i]; use(x[j]); }
//
// Legal when: the load is in the loop's header, and nothing in the loop can change what it reads. The loop has one
// exit, at its latch, and every instruction in it comes to an end. The exit's test and the next address are arithmetic
// on what is known at the top. So exactly the same addresses are loaded.
#include "vectorize/prepare/load_ahead.h"

#include "ir/primitives.h"
#include "vectorize/analysis/cost_table.h"
#include "vectorize/analysis/guessed_uniformity.h"
#include "vectorize/chunk.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_depth = 8;
/// A prefetcher for streams follows shorter steps.
constexpr unsigned least_step_bytes = 4 * costs::cache_line_bytes;
/// Each holds a vector register for the whole loop.
constexpr unsigned max_loads = 2;

/// Instructions of a loop, each after those that it uses.
using Slice = SmallSetVector<Instruction *, 8>;

/// Adds the loop's instructions that compute `value` from the header's phis. False if that takes more than arithmetic.
bool add_slice(Value *value, const Loop &loop, Slice &slice, unsigned depth = 0) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || !loop.contains(instruction) || slice.contains(instruction))
    return true;
  if (isa<PHINode>(instruction)) {
    slice.insert(instruction);
    return instruction->getParent() == loop.getHeader();
  }
  return depth < max_depth && !instruction->mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(instruction) &&
         all_of(
             instruction->operand_values(), [&](Value *part) { return add_slice(part, loop, slice, depth + 1); }) &&
         slice.insert(instruction);
}

bool is_index(const Value &value, unsigned depth = 0) {
  return depth < max_depth && any_of(
                                  value.users(),
                                  [&](const User *user) {
                                    return isa<GetElementPtrInst>(user) ||
                                           (isa<CastInst, BinaryOperator>(user) && is_index(*user, depth + 1));
                                  });
}

/// This only chooses the load, so it may take for granted that an index does not wrap.
bool walks_a_column(LoadInst &load, const Loop &loop, ScalarEvolution &evolution) {
  SmallVector<const SCEVPredicate *> assumed;
  const SCEVAddRecExpr *walk =
      evolution.convertSCEVToAddRecWithPredicates(evolution.getSCEV(load.getPointerOperand()), &loop, assumed);
  if (!walk || walk->getLoop() != &loop || !walk->isAffine())
    return false;
  const auto *step = dyn_cast<SCEVConstant>(walk->getOperand(1));
  return !step || step->getAPInt().abs().uge(least_step_bytes);
}

/// By any iteration, so all of the load's object counts.
bool is_unchanged(const LoadInst &load, const Loop &loop, ArrayRef<const Instruction *> writes, AAResults &aliasing) {
  const Value *object = getUnderlyingObject(load.getPointerOperand());
  return (writes.empty() || loop.isLoopInvariant(object)) && none_of(writes, [&](const Instruction *write) {
           return isModSet(aliasing.getModRefInfo(write, MemoryLocation::getBeforeOrAfter(object)));
         });
}

struct Rewrite {
  BasicBlock *preheader, *header, *latch;
  Slice needed_at_top; ///< the exit's test, and the next values of the phis in the addresses
  SmallVector<std::pair<LoadInst *, Slice>, max_loads> loads; ///< with their addresses
};

std::optional<Rewrite> rewrite_for(const Loop &loop, ScalarEvolution &evolution, AAResults &aliasing,
                                   const Uniformity &uniformity) {
  if (!loop.isInnermost() || !loop.isLoopSimplifyForm() || loop.getExitingBlock() != loop.getLoopLatch())
    return std::nullopt;
  Rewrite rewrite{loop.getLoopPreheader(), loop.getHeader(), loop.getLoopLatch()};
  const auto *branch = dyn_cast<BranchInst>(rewrite.latch->getTerminator());
  // A loop that all work-items run straight through is unrolled, which also brings its loads forward.
  if (!branch || (loop.getNumBlocks() == 1 && uniformity.is_uniform(branch->getCondition())) ||
      !add_slice(branch->getCondition(), loop, rewrite.needed_at_top))
    return std::nullopt;
  SmallVector<const Instruction *> writes;
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &instruction : *block) {
      if (primitive_of(instruction) || !isGuaranteedToTransferExecutionToSuccessor(&instruction))
        return std::nullopt;
      if (instruction.mayWriteToMemory())
        writes.push_back(&instruction);
    }

  for (Instruction &instruction : *rewrite.header) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    Slice address, needed = rewrite.needed_at_top;
    const auto has_known_next = [&](const Instruction *part) {
      const auto *phi = dyn_cast<PHINode>(part);
      return !phi || add_slice(phi->getIncomingValueForBlock(rewrite.latch), loop, needed);
    };
    if (load && rewrite.loads.size() < max_loads && load->isSimple() && load->getType()->isIntegerTy() &&
        is_unchanged(*load, loop, writes, aliasing) && uniformity.is_divergent(load) && is_index(*load) &&
        walks_a_column(*load, loop, evolution) && add_slice(load->getPointerOperand(), loop, address) &&
        all_of(address, has_known_next)) {
      rewrite.loads.emplace_back(load, address);
      rewrite.needed_at_top = needed;
    }
  }
  return rewrite.loads.empty() ? std::nullopt : std::optional(rewrite);
}

/// A copy of the load before `place`, for the iteration that begins when the header is entered from `edge`.
Instruction *copy_load(const LoadInst &load, const Slice &address, const BasicBlock *edge, Instruction *place) {
  SmallDenseMap<Value *, Value *> copies;
  const auto copy = [&](const Instruction &original) {
    Instruction *twin = original.clone();
    for (Use &operand : twin->operands())
      if (Value *replacement = copies.lookup(operand))
        operand.set(replacement);
    twin->insertBefore(place->getIterator());
    return twin;
  };
  for (Instruction *part : address) {
    const auto *phi = dyn_cast<PHINode>(part);
    Value *value = phi ? phi->getIncomingValueForBlock(edge) : copy(*part);
    copies[part] = value;
  }
  return copy(load);
}

void apply(const Rewrite &rewrite) {
  auto *branch = cast<BranchInst>(rewrite.latch->getTerminator());
  BasicBlock *rest = SplitBlock(rewrite.header, rewrite.header->getFirstNonPHIIt()), *latch = branch->getParent();
  for (Instruction *instruction : rewrite.needed_at_top)
    if (!isa<PHINode>(instruction))
      instruction->moveBefore(rewrite.header->getTerminator()->getIterator());
  BasicBlock *ahead = BasicBlock::Create(rest->getContext(), "ahead", rest->getParent(), rest);
  Instruction *end = BranchInst::Create(rest, ahead);
  Instruction *jump = rewrite.header->getTerminator();
  IRBuilder<> builder(jump);
  Value *test = branch->getCondition();
  builder.CreateCondBr(branch->getSuccessor(0) == rewrite.header ? test : builder.CreateNot(test), ahead, rest,
                       likely_branch_weights(rest->getContext()));
  jump->eraseFromParent();
  for (const auto &[load, address] : rewrite.loads) {
    PHINode *next = PHINode::Create(load->getType(), 2, "next", rest->begin());
    next->addIncoming(copy_load(*load, address, latch, end), ahead);
    next->addIncoming(PoisonValue::get(load->getType()), rewrite.header);
    PHINode *current = PHINode::Create(load->getType(), 2, "current", rewrite.header->begin());
    current->addIncoming(copy_load(*load, address, rewrite.preheader, rewrite.preheader->getTerminator()),
                         rewrite.preheader);
    current->addIncoming(next, latch);
    load->replaceAllUsesWith(current);
    load->eraseFromParent();
  }
}

} // namespace

bool load_ahead(Function &function, FunctionAnalysisManager &analyses) {
  const Uniformity uniformity = guess_uniformity(function);
  std::vector<Rewrite> rewrites;
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (auto rewrite = rewrite_for(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function),
                                   analyses.getResult<AAManager>(function), uniformity))
      rewrites.push_back(std::move(*rewrite));
  for_each(rewrites, apply);
  return !rewrites.empty();
}

} // namespace rvx::compiler::lanes
