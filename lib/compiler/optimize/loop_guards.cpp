// Vector code is full of guards: that all lanes are below a bound, that an address is aligned. Each costs little, but
// ends a block, and no instruction is scheduled across that.
//
// Legal when: the loops are in loop-simplify and LCSSA form, and LLVM says that they may be copied. A comparison is
// replaced by its outcome only behind a test that proves that outcome for every iteration:
// - Its operands, or the bits of them that it looks at, do not change in the loop; or
// - one is a counter with a constant step and a constant most trips. The test rules out a wrap between its first value
//   and its last, and compares both.
// Each part of the test is frozen, since a comparison that the loop never makes may have poison operands.
#include "optimize/loop_guards.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include <numeric>

using namespace llvm;
using namespace PatternMatch;

namespace rvx::compiler {
namespace {

// In instructions that are copied.
constexpr uint64_t max_versioned_loop = 600, max_versioned_in_all = 1500;
constexpr uint64_t max_unrolled_loop = 800, max_unrolled_in_all = 5000;
constexpr uint64_t max_overlapped = 120;
constexpr unsigned max_unrolled_trips = 16, max_copies = 4;
constexpr uint64_t likely_odds = 10;
constexpr unsigned max_condition_depth = 6;
constexpr unsigned max_span_bits = 30;

uint64_t size_of(const Loop &loop) {
  uint64_t size = 0;
  for (const BasicBlock *block : loop.blocks())
    size += block->sizeWithoutDebug();
  return size;
}

SmallVector<Loop *> innermost_loops(LoopInfo &loops, const DominatorTree &dominators) {
  return filter_to_vector(loops.getLoopsInPreorder(), [&](const Loop *loop) {
    return loop->isInnermost() && loop->isLoopSimplifyForm() && loop->isSafeToClone() && loop->isLCSSAForm(dominators);
  });
}

/// A counter of the loop with a constant step, if `value` is one.
const SCEVAddRecExpr *as_counter(const SCEV *value, const Loop &loop) {
  const auto *counter = dyn_cast<SCEVAddRecExpr>(value);
  return counter && counter->getLoop() == &loop && counter->isAffine() && isa<SCEVConstant>(counter->getOperand(1))
             ? counter
             : nullptr;
}

/// Whether it is computed from constants and the loop's counters alone, and so is a constant in each unrolled copy.
bool follows_from_counters(const Value *value, const Loop &loop, unsigned depth = 0) {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || !loop.contains(instruction) || depth == max_condition_depth)
    return isa<ConstantInt>(value);
  if (const auto *phi = dyn_cast<PHINode>(instruction))
    return phi->getParent() == loop.getHeader() &&
           isa<ConstantInt>(phi->getIncomingValueForBlock(loop.getLoopPreheader()));
  return isa<BinaryOperator, CastInst, ICmpInst>(instruction) &&
         all_of(instruction->operand_values(),
                [&](const Value *operand) { return follows_from_counters(operand, loop, depth + 1); });
}

bool has_branch_on_counters(const Loop &loop) {
  return any_of(loop.blocks(), [&](const BasicBlock *block) {
    const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    return branch && branch->isConditional() && !loop.isLoopExiting(block) &&
           follows_from_counters(branch->getCondition(), loop);
  });
}

/// The conditions that a loop's usual path depends on, each with the outcome that keeps to that path.
using Guards = MapVector<Value *, bool>;

void add_guards(Value *condition, bool outcome, const Loop &loop, Guards &guards, unsigned depth = 0) {
  Value *left = nullptr, *right = nullptr;
  const bool has_parts = !loop.isLoopInvariant(condition) && depth < max_condition_depth;
  if (has_parts && (outcome ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                            : match(condition, m_LogicalOr(m_Value(left), m_Value(right))))) {
    add_guards(left, outcome, loop, guards, depth + 1);
    add_guards(right, outcome, loop, guards, depth + 1);
  } else if (has_parts && match(condition, m_Not(m_Value(left)))) {
    add_guards(left, !outcome, loop, guards, depth + 1);
  } else if (has_parts && match(condition, m_Freeze(m_Value(left)))) {
    add_guards(left, outcome, loop, guards, depth + 1);
  } else if (!isa<Constant>(condition)) {
    guards.try_emplace(condition, outcome);
  }
}

Guards guards_of(const Loop &loop) {
  Guards guards;
  SetVector<BasicBlock *> usual;
  usual.insert(loop.getHeader());
  for (size_t next = 0; next < usual.size(); ++next) {
    auto *branch = dyn_cast<BranchInst>(usual[next]->getTerminator());
    uint64_t taken = 1, not_taken = 1;
    if (branch && branch->isConditional() && !loop.isLoopExiting(usual[next]) &&
        extractBranchWeights(*branch, taken, not_taken) &&
        std::max(taken, not_taken) > likely_odds * std::min(taken, not_taken)) {
      add_guards(branch->getCondition(), taken > not_taken, loop, guards);
      usual.insert(branch->getSuccessor(taken > not_taken ? 0 : 1));
      continue;
    }
    for (BasicBlock *successor : successors(usual[next]))
      if (loop.contains(successor))
        usual.insert(successor);
  }
  return guards;
}

/// Makes tests in a loop's preheader.
class Prover {
public:
  Prover(const Loop &loop, ScalarEvolution &evolution)
      : loop_(loop), evolution_(evolution), expander_(evolution, "guard"),
        builder_(loop.getLoopPreheader()->getTerminator()) {}

  /// True if the condition has this outcome in every iteration. Null if there is no such test.
  Value *always(Value *condition, bool outcome) {
    if (loop_.isLoopInvariant(condition))
      return builder_.CreateFreeze(outcome ? condition : builder_.CreateNot(condition));
    auto *test = dyn_cast<ICmpInst>(condition);
    if (!test || !test->getOperand(0)->getType()->isIntegerTy())
      return nullptr;
    const CmpInst::Predicate predicate = outcome ? test->getPredicate() : test->getInversePredicate();
    Value *left = test->getOperand(0), *right = test->getOperand(1), *address = nullptr;
    const APInt *mask = nullptr;
    if (predicate == CmpInst::ICMP_EQ && match(left, m_And(m_Value(address), m_LowBitMask(mask))) &&
        match(right, m_Zero()))
      return is_aligned(address, builder_.getIntNTy(mask->countr_one()));
    Value *proof = compare(predicate, left, right);
    return proof ? proof : compare(CmpInst::getSwappedPredicate(predicate), right, left);
  }

  Value *both(Value *one, Value *other) { return one && other ? builder_.CreateAnd(one, other) : nullptr; }

private:
  Value *before_loop(const SCEV *value) {
    if (!evolution_.isLoopInvariant(value, &loop_) || !expander_.isSafeToExpandAt(value, &*builder_.GetInsertPoint()))
      return nullptr;
    return builder_.CreateFreeze(expander_.expandCodeFor(value, value->getType(), builder_.GetInsertPoint()));
  }

  /// Sums, products and extensions keep their low bits, whatever wraps above them.
  const SCEV *low_bits(const SCEV *value, Type *bits) {
    if (const auto *cast = dyn_cast<SCEVIntegralCastExpr>(value);
        cast && cast->getOperand()->getType()->getIntegerBitWidth() >= bits->getIntegerBitWidth())
      return low_bits(cast->getOperand(), bits);
    if (!isa<SCEVAddExpr, SCEVMulExpr>(value))
      return evolution_.getTruncateOrNoop(value, bits);
    auto parts = to_vector(map_range(value->operands(), [&](const SCEV *part) { return low_bits(part, bits); }));
    return isa<SCEVAddExpr>(value) ? evolution_.getAddExpr(parts) : evolution_.getMulExpr(parts);
  }

  Value *is_aligned(Value *address, Type *bits) {
    if (Value *one = nullptr, *other = nullptr;
        !loop_.isLoopInvariant(address) && match(address, m_Or(m_Value(one), m_Value(other)))) {
      Value *first = is_aligned(one, bits);
      return both(first, is_aligned(other, bits));
    }
    Value *low = before_loop(low_bits(evolution_.getSCEV(address), bits));
    return low ? builder_.CreateIsNull(low) : nullptr;
  }

  Value *compare(CmpInst::Predicate predicate, Value *stepping, Value *fixed) {
    const SCEVAddRecExpr *counter = as_counter(evolution_.getSCEV(stepping), loop_);
    const unsigned trips = evolution_.getSmallConstantMaxTripCount(&loop_);
    if (!counter || trips == 0 || predicate == CmpInst::ICMP_EQ || stepping->getType()->getIntegerBitWidth() < 32)
      return nullptr;
    const APInt &step = cast<SCEVConstant>(counter->getOperand(1))->getAPInt();
    if (step.getSignificantBits() + bit_width(trips) > max_span_bits)
      return nullptr;
    Value *first = before_loop(counter->getStart()), *bound = before_loop(evolution_.getSCEV(fixed));
    if (!first || !bound)
      return nullptr;
    const APInt span = step * (trips - 1);
    Value *last = builder_.CreateAdd(first, builder_.getInt(span));
    const auto [least, most] = step.isNegative() ? std::pair(last, first) : std::pair(first, last);
    if (predicate == CmpInst::ICMP_NE)
      return builder_.CreateICmpUGT(builder_.CreateSub(bound, least), builder_.getInt(span.abs()));
    Value *rises =
        builder_.CreateICmp(CmpInst::isSigned(predicate) ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, least, most);
    const bool is_below = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
    return both(rises, builder_.CreateICmp(predicate, is_below ? most : least, bound));
  }

  const Loop &loop_;
  ScalarEvolution &evolution_;
  SCEVExpander expander_;
  IRBuilder<> builder_;
};

struct Version {
  Loop *loop;
  Value *test = nullptr;
  Guards proved;
};

void add_version(const Version &version) {
  const Loop &loop = *version.loop;
  BasicBlock *preheader = loop.getLoopPreheader();
  ValueToValueMapTy map;
  SmallVector<BasicBlock *> copies;
  for (BasicBlock *block : loop.blocks())
    map[block] = copies.emplace_back(CloneBasicBlock(block, map, ".sure", block->getParent()));
  for (const auto &[condition, outcome] : version.proved)
    map[condition] = ConstantInt::getBool(condition->getType(), outcome);
  remapInstructionsInBlocks(copies, map);
  for (const auto &[block, copy] : zip(loop.blocks(), copies))
    for (BasicBlock *after : successors(block))
      if (!loop.contains(after))
        for (PHINode &phi : after->phis()) {
          Value *value = phi.getIncomingValueForBlock(block);
          phi.addIncoming(map.count(value) ? static_cast<Value *>(map[value]) : value, copy);
        }
  preheader->getTerminator()->eraseFromParent();
  BranchInst *choice = BranchInst::Create(copies.front(), loop.getHeader(), version.test, preheader);
  setBranchWeights(*choice, {likely_odds, 1}, false);
  // It now runs less often, and its branches would keep its copies apart anyway.
  version.loop->setLoopAlreadyUnrolled();
}

} // namespace

bool unroll_decided_loops(Function &function, FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  OptimizationRemarkEmitter remarks(&function);
  uint64_t budget = max_unrolled_in_all;
  for (Loop *loop : innermost_loops(loops, dominators)) {
    UnrollLoopOptions options{};
    options.Count = evolution.getSmallConstantTripCount(loop);
    const uint64_t size = options.Count * size_of(*loop);
    if (options.Count == 0 || options.Count > max_unrolled_trips || size > std::min(budget, max_unrolled_loop) ||
        !loop->isLoopSimplifyForm() || !has_branch_on_counters(*loop))
      continue;
    budget -= size;
    UnrollLoop(loop, options, &loops, &evolution, &dominators, &analyses.getResult<AssumptionAnalysis>(function),
               &analyses.getResult<TargetIRAnalysis>(function), &remarks, true);
  }
  return budget != max_unrolled_in_all;
}

bool hoist_guards(Function &function, FunctionAnalysisManager &analyses) {
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  uint64_t budget = max_versioned_in_all;
  bool changed = false;
  // All tests come first, while the analyses are still true.
  SmallVector<Version, 2> versions;
  for (Loop *loop : innermost_loops(analyses.getResult<LoopAnalysis>(function),
                                    analyses.getResult<DominatorTreeAnalysis>(function))) {
    const uint64_t size = size_of(*loop);
    if (size > std::min(budget, max_versioned_loop))
      continue;
    Prover prover(*loop, evolution);
    Version version{loop};
    for (const auto &[condition, outcome] : guards_of(*loop)) {
      changed = true;
      if (Value *proof = prover.always(condition, outcome)) {
        version.test = version.test ? prover.both(version.test, proof) : proof;
        version.proved[condition] = outcome;
      }
    }
    if (version.test) {
      budget -= size;
      versions.push_back(std::move(version));
    }
  }
  for_each(versions, add_version);
  return changed;
}

bool overlap_iterations(Function &function, FunctionAnalysisManager &analyses) {
  // Without a model of the core, nothing would be scheduled.
  if (!function.hasFnAttribute("tune-cpu"))
    return false;
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  const auto loads_vector = [](const Instruction &each) {
    return each.mayReadFromMemory() && !each.getType()->isVoidTy() && !each.getType()->isIntOrPtrTy() &&
           !each.getType()->isFloatingPointTy();
  };
  bool changed = false;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (loop->getNumBlocks() != 1 || hasUnrollTransformation(loop) != TM_Unspecified ||
        none_of(*loop->getHeader(), loads_vector))
      continue;
    const unsigned copies = std::gcd(evolution.getSmallConstantTripMultiple(loop),
                                     std::min<uint64_t>(bit_floor(max_overlapped / size_of(*loop)), max_copies));
    if (copies > 1 && copies * size_of(*loop) <= max_overlapped) {
      addStringMetadataToLoop(loop, "llvm.loop.unroll.count", copies);
      changed = true;
    }
  }
  return changed;
}

} // namespace rvx::compiler
