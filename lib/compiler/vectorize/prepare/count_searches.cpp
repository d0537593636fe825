// Follows a loop through every way that its selects can go. Its exit may look as if it depended on the data, and yet be
// taken in the same iteration on all of those ways. Lanes then need no mask, and the first steps are the same for all.
//
// Legal when: the loop is one block, and on every way its exit test folds to a constant, from constant starting values
// and the sides that the selects take. The ways include all that can happen, so what holds on each of them is true.
#include "vectorize/prepare/count_searches.h"

#include "vectorize/chunk.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>

#include <set>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_trips = 10, max_ways = 2048, max_loop_instructions = 40;

class Explorer {
public:
  explicit Explorer(const Loop &loop) : loop_(loop), block_(*loop.getHeader()) {}

  /// 0 unless it is the same on every way.
  unsigned trips() {
    next_ = {state_from(loop_.getLoopPreheader(), Known())};
    for (unsigned trips = 1; trips <= max_trips; ++trips) {
      for (const State &state : std::exchange(next_, {})) {
        Known known;
        for (const auto &[phi, value] : zip(block_.phis(), state))
          known[&phi] = value;
        if (!follow(block_.getFirstNonPHIIt(), known))
          return 0;
      }
      if (leaves_)
        return next_.empty() && has_choices_ ? trips : 0;
    }
    return 0;
  }

  bool has_negative_operand(const Instruction &instruction) const { return may_be_negative_.contains(&instruction); }

private:
  using State = std::vector<ConstantInt *>; ///< of the phis; null for one that depends on the data
  using Known = SmallDenseMap<const Value *, ConstantInt *, 32>;

  static ConstantInt *value_of(Value *value, const Known &known) {
    return isa<ConstantInt>(value) ? cast<ConstantInt>(value) : known.lookup(value);
  }

  State state_from(const BasicBlock *from, const Known &known) const {
    State state;
    for (const PHINode &phi : block_.phis())
      state.push_back(value_of(phi.getIncomingValueForBlock(from), known));
    return state;
  }

  ConstantInt *evaluate(Instruction &instruction, const Known &known) {
    if (!isa<BinaryOperator, ICmpInst, CastInst, SelectInst>(instruction))
      return nullptr;
    SmallVector<Constant *, 3> operands;
    for (Value *operand : instruction.operands())
      operands.push_back(value_of(operand, known));
    if (any_of(operands, [](Constant *operand) { return !operand || cast<ConstantInt>(operand)->isNegative(); }))
      may_be_negative_.insert(&instruction);
    if (is_contained(operands, nullptr))
      return nullptr;
    return dyn_cast_or_null<ConstantInt>(ConstantFoldInstOperands(&instruction, operands, block_.getDataLayout()));
  }

  /// Runs the rest of an iteration. False if a way has no known outcome, or there are too many.
  bool follow(BasicBlock::iterator at, Known known) {
    for (; !at->isTerminator(); ++at) {
      auto *select = dyn_cast<SelectInst>(at);
      if (select && select->getType()->isIntegerTy() && !value_of(select->getCondition(), known) &&
          value_of(select->getTrueValue(), known) && value_of(select->getFalseValue(), known)) {
        has_choices_ = true;
        Known other = known;
        other[select->getCondition()] = ConstantInt::getFalse(block_.getContext());
        known[select->getCondition()] = ConstantInt::getTrue(block_.getContext());
        if (++ways_ > max_ways || !follow(at, other))
          return false;
      }
      known[&*at] = evaluate(*at, known);
    }
    const auto &branch = cast<BranchInst>(*at);
    const ConstantInt *outcome = value_of(branch.getCondition(), known);
    if (outcome && branch.getSuccessor(outcome->isOne() ? 0 : 1) == &block_)
      next_.insert(state_from(&block_, known));
    else
      leaves_ = true;
    return outcome;
  }

  const Loop &loop_;
  BasicBlock &block_;
  std::set<State> next_;
  SmallPtrSet<const Instruction *, 16> may_be_negative_;
  unsigned ways_ = 0;
  bool leaves_ = false, has_choices_ = false;
};

bool add_counter(const Loop &loop) {
  BasicBlock &block = *loop.getHeader();
  auto *branch = dyn_cast<BranchInst>(block.getTerminator());
  if (loop.getNumBlocks() != 1 || block.size() > max_loop_instructions || !loop.getLoopPreheader() || !branch ||
      !loop.getExitBlock())
    return false;
  Explorer explorer(loop);
  const unsigned trips = explorer.trips();
  if (trips == 0)
    return false;
  for (Instruction &division : make_early_inc_range(block))
    if (division.getOpcode() == Instruction::SDiv && !explorer.has_negative_operand(division)) {
      division.replaceAllUsesWith(IRBuilder<>(&division).CreateUDiv(division.getOperand(0), division.getOperand(1)));
      division.eraseFromParent();
    }
  IRBuilder<> builder(branch);
  PHINode *count = PHINode::Create(builder.getInt32Ty(), 2, "count", block.begin());
  Value *next = builder.CreateAdd(count, builder.getInt32(1));
  count->addIncoming(builder.getInt32(0), loop.getLoopPreheader());
  count->addIncoming(next, &block);
  branch->setCondition(builder.CreateICmp(branch->getSuccessor(0) == &block ? ICmpInst::ICMP_NE : ICmpInst::ICMP_EQ,
                                          next, builder.getInt32(trips)));
  add_loop_hint(*branch, "llvm.loop.unroll.full", nullptr);
  return true;
}

} // namespace

bool count_searches(Function &function, FunctionAnalysisManager &analyses) {
  bool changed = false;
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    changed |= add_counter(*loop);
  return changed;
}

} // namespace rvx::compiler::lanes
